package seglog

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"
)

// load reads and repairs the log in o.FS.
func load(o Options) (*Log, error) {
	if o.SegmentBytes <= 0 {
		o.SegmentBytes = defaultSegmentBytes
	}
	l := &Log{opts: o, fs: o.FS, nextID: 1, dirDirty: true}
	l.flushed.L = &l.mu
	names, err := l.fs.List()
	if err != nil {
		return nil, err
	}
	// Nothing is changed until every segment is known to be of this format.
	var found []*stored
	err = eachSegment(l.fs, names, func(s *stored, _ File) error {
		found = append(found, s)
		return nil
	})
	if err != nil {
		return nil, err
	}
	inventory, err := readInventory(l.fs)
	if err != nil {
		return nil, err
	}
	_ = remove(l.fs, compactName) // or else the next compaction overwrites it
	l.hasReserve = slices.Contains(names, reserveName)
	for i, s := range found {
		// A file that ends within its header is an interrupted creation, unless the next one got further.
		s.wasEmptied = s.size < headerBytes && i+1 < len(found) && found[i+1].count > 0
		if err := l.adopt(s, inventory[s.id]); err != nil {
			return nil, fmt.Errorf("segment %s: %w", segmentName(s.id), err)
		}
		delete(inventory, s.id)
		l.nextID = s.id + 1
	}
	for _, id := range slices.Sorted(maps.Keys(inventory)) {
		l.reportShortfall(&segment{id: id}, inventory[id])
		l.nextID = max(l.nextID, id+1)
	}
	l.appended = position(l.nextID, 0)
	l.settled = l.appended
	l.idsSafe = l.checkpoint() == nil        // a full or failing disk must not keep the backlog from being read
	_ = l.writeInventory(len(inventory) > 0) // so that what is missing is reported once
	return l, nil
}

// stored is a segment as found in the folder.
type stored struct {
	header
	id   uint64
	size int64
	// wasEmptied says that the file is too short to be a segment, and that no crash explains it.
	wasEmptied bool
}

// eachSegment opens the segments among names in turn, for reading.
func eachSegment(dir FS, names []string, fn func(*stored, File) error) error {
	buf := make([]byte, headerBytes)
	for _, name := range names {
		id, ok := parseSegmentName(name)
		if !ok {
			continue
		}
		f, err := dir.Open(name, os.O_RDONLY)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return err
		}
		s := &stored{id: id}
		if err = s.read(f, buf); err != nil {
			err = fmt.Errorf("segment %s: %w", name, err)
		} else {
			err = fn(s, f)
		}
		_ = f.Close()
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *stored) read(f File, buf []byte) error {
	n, err := f.ReadAt(buf, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	clear(buf[n:])
	if s.header, err = decodeHeader(buf); err != nil {
		return err
	}
	s.size, err = f.Seek(0, io.SeekEnd)
	return err
}

// adopt adds a stored segment to the log.
func (l *Log) adopt(found *stored, listed inventoryRow) error {
	s := &segment{id: found.id, state: found.state, generation: found.generation, inherited: true}
	s.listed = s.count > 0 // a slot describes only synced records
	if found.damaged && found.size > headerBytes {
		l.setAside(s.id, Damage{Bytes: headerBytes})
		l.mend(s, func(f File) error {
			_, err := f.WriteAt(encodeHeader(&s.state)[:pageBytes], 0)
			return err
		})
		s.dirty = true
	}
	if found.size > s.end {
		if err := l.adoptTail(s, found.size, listed); err != nil {
			return err
		}
	}
	isReported := l.reportShortfall(s, listed)
	if found.wasEmptied && !isReported && s.count == 0 {
		l.report(Damage{Segment: s.name(), Missing: true})
	}
	l.segments = append(l.segments, s)
	l.totals.add(s.live)
	if found.size < s.end {
		return l.repair(s)
	}
	return nil
}

// adoptTail takes in the records written after the newest slot.
func (l *Log) adoptTail(s *segment, size int64, listed inventoryRow) error {
	sc := l.scan(s.id, size)
	sc.offset, sc.index = s.end, s.count
	err := sc.each(func(r scanned) error {
		if lost := s.released.setRange(s.count, r.index); r.offset > s.end {
			l.setAside(s.id, Damage{Offset: s.end, Bytes: r.offset - s.end, Records: lost})
		}
		s.live.add(r.totals())
		s.end, s.count, s.dirty = sc.offset, sc.index, true
		return nil
	})
	if err == nil && s.end < size {
		l.setAside(s.id, Damage{Offset: s.end, Bytes: size - s.end, Torn: s.count >= listed.count})
		l.mend(s, func(f File) error { return f.Truncate(s.end) })
	}
	return err
}

// mend tries a fix whose failure means only that the next Open meets the same damage.
func (l *Log) mend(s *segment, fix func(File) error) {
	if f, err := l.fs.Open(s.name(), os.O_RDWR); err == nil {
		_ = fix(f)
		_ = f.Close()
	}
}

// Scan calls each with the unreleased records in a folder, oldest first; data is
// valid during the call. It takes no lock and writes nothing, so it is safe
// beside a process that has the log open. A missing folder is empty. If records
// are damaged, it delivers all the others and then returns ErrDamaged.
func Scan(dir FS, each func(data []byte, weight uint32) error) error {
	names, err := dir.List()
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	var damage error
	err = eachSegment(dir, names, func(s *stored, f File) error {
		sc := scanner{src: f, segment: s.id, offset: headerBytes, limit: s.size}
		err := sc.each(func(r scanned) error {
			if s.released.has(r.index) {
				return nil
			}
			s.released.set(r.index)
			return each(r.data, r.weight)
		})
		if !s.released.hasRange(0, max(s.count, sc.index)) {
			damage = errors.Join(damage, fmt.Errorf("segment %s: %w", segmentName(s.id), ErrDamaged))
		}
		return err
	})
	if err != nil {
		return err
	}
	return damage
}
