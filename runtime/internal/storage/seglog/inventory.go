package seglog

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
)

// The inventory lists the segments that hold records, so that Open can tell a
// segment that has gone missing from one that was deleted because it was spent.
// It is only evidence: without it, or with one that is behind, every record is
// still read. It must never claim too much, so a segment is listed only once it is
// durable, and is durably taken off the list before it is deleted.
const (
	inventoryName    = "inventory"
	inventoryMagic   = "WPSEGINV"
	inventoryVersion = 1
	// rowBytes is the size of the inventory's header and of each row. It divides a sector, so a row is never torn.
	rowBytes = 32
)

// inventoryRow is what the inventory says of a segment.
type inventoryRow struct {
	count           uint32 // index past the last synced record
	records, weight int64  // of the unreleased records
}

// appendRow encodes a segment's row. The caller holds mu.
func appendRow(dst []byte, s *segment) []byte {
	row, le := make([]byte, rowBytes), binary.LittleEndian
	le.PutUint64(row, s.id)
	le.PutUint64(row[8:], uint64(s.live.Weight))
	le.PutUint32(row[16:], uint32(s.live.Records))
	le.PutUint32(row[20:], s.count)
	seal(row)
	return append(dst, row...)
}

// readInventory returns the intact rows by segment id. A log need not have an inventory.
func readInventory(dir FS) (map[uint64]inventoryRow, error) {
	const maxBytes = 1 << 30
	data, err := io.ReadAll(io.NewSectionReader(byName{dir, inventoryName}, 0, maxBytes))
	if err != nil {
		return nil, err
	}
	le := binary.LittleEndian
	if len(data) < rowBytes || string(data[:8]) != inventoryMagic || !sealed(data[:rowBytes]) {
		return nil, nil
	}
	if version := le.Uint32(data[8:]); version > inventoryVersion {
		return nil, fmt.Errorf("%w: its inventory has format %d, and this one reads up to %d", ErrNewerFormat, version, inventoryVersion)
	}
	rows := map[uint64]inventoryRow{}
	for row := range slices.Chunk(data[rowBytes:], rowBytes) {
		if len(row) == rowBytes && sealed(row) {
			rows[le.Uint64(row)] = inventoryRow{weight: int64(le.Uint64(row[8:])), records: int64(le.Uint32(row[16:])), count: le.Uint32(row[20:])}
		}
	}
	return rows, nil
}

// updateInventory records a segment's new totals, without a sync. A failure
// only leaves the inventory behind. The caller holds io.
func (l *Log) updateInventory(s *segment) {
	if s.rowOffset > 0 {
		l.mu.Lock()
		row := appendRow(nil, s)
		l.mu.Unlock()
		if f, err := l.fs.Open(inventoryName, os.O_RDWR); err == nil {
			_, _ = f.WriteAt(row, s.rowOffset)
			_ = f.Close()
			return
		}
	}
	s.listed = true
	_ = l.writeInventory(false)
}

// unlist durably takes segments off the inventory. It needs no free space. The caller holds io.
func (l *Log) unlist(spent []*segment) error {
	for _, s := range spent {
		s.listed = false
	}
	if l.writeInventory(true) == nil {
		return nil
	}
	// Having no inventory is safe, and the next update makes a new one.
	if err := remove(l.fs, inventoryName); err != nil {
		return err
	}
	return l.fs.Sync()
}

// writeInventory rewrites the whole inventory in place. The caller holds io.
func (l *Log) writeInventory(durably bool) error {
	// A segment is listed only once its name is durable.
	if err := l.syncDir(); err != nil {
		l.forgetRowOffsets()
		return err
	}
	data := l.encodeInventory()
	f, err := l.fs.Open(inventoryName, os.O_RDWR)
	if errors.Is(err, fs.ErrNotExist) {
		// An inventory that was removed must not come back after a power cut.
		if err := l.fs.Sync(); err != nil || len(data) == rowBytes {
			l.forgetRowOffsets()
			return err
		}
		f, err = l.fs.Open(inventoryName, os.O_RDWR|os.O_CREATE)
	}
	if err == nil {
		err = errors.Join(overwrite(f, data, durably), f.Close())
	}
	if err != nil {
		l.forgetRowOffsets()
	}
	return err
}

func overwrite(f File, data []byte, durably bool) error {
	if _, err := f.WriteAt(data, 0); err != nil {
		return err
	}
	if err := f.Truncate(int64(len(data))); err != nil || !durably {
		return err
	}
	return f.Sync()
}

// encodeInventory also notes where each segment's row is.
func (l *Log) encodeInventory() []byte {
	data := make([]byte, rowBytes)
	copy(data, inventoryMagic)
	binary.LittleEndian.PutUint32(data[8:], inventoryVersion)
	seal(data)
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, s := range l.segments {
		s.rowOffset = 0
		if s.listed {
			s.rowOffset = int64(len(data))
			data = appendRow(data, s)
		}
	}
	return data
}

// forgetRowOffsets makes the next update rewrite the whole inventory.
func (l *Log) forgetRowOffsets() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, s := range l.segments {
		s.rowOffset = 0
	}
}

// reportShortfall reports the records that the inventory lists for a segment and that were not found in it.
func (l *Log) reportShortfall(s *segment, listed inventoryRow) (reported bool) {
	missing := listed.records - s.live.Records
	if s.count >= listed.count || missing <= 0 {
		return false
	}
	l.report(Damage{Segment: s.name(), Offset: s.end, Missing: true, Records: int(missing), Weight: max(listed.weight-s.live.Weight, 0)})
	return true
}
