package seglog

import (
	"encoding/binary"
	"fmt"
	"hash"
	"hash/crc32"
	"strconv"
	"strings"
)

const (
	formatVersion = 1
	segmentMagic  = "WPSEGLOG"
	recordMagic   = "\xffREC" // 0xff is in no UTF-8 text

	// A segment opens with three pages: its identity and two state slots.
	pageBytes     = 4096
	headerBytes   = 3 * pageBytes
	identityBytes = 16
	bitmapOffset  = 48
	bitmapBytes   = 4000
	maxRecords    = 8 * bitmapBytes

	reserveName = "reserve"
	compactName = "compact.tmp"
)

func segmentName(id uint64) string { return fmt.Sprintf("%012x.seg", id) }

func parseSegmentName(name string) (uint64, bool) {
	id, err := strconv.ParseUint(strings.TrimSuffix(name, ".seg"), 16, 47)
	return id, err == nil && name == segmentName(id)
}

func checksum(b []byte) uint32 { return crc32.Checksum(b, crc32.MakeTable(crc32.Castagnoli)) }

func newChecksum() hash.Hash32 { return crc32.New(crc32.MakeTable(crc32.Castagnoli)) }

// seal puts the checksum of the rest of b in its last four bytes.
func seal(b []byte) { binary.LittleEndian.PutUint32(b[len(b)-4:], checksum(b[:len(b)-4])) }

func sealed(b []byte) bool {
	return binary.LittleEndian.Uint32(b[len(b)-4:]) == checksum(b[:len(b)-4])
}

// bitmap has one bit for each record index.
type bitmap [bitmapBytes]byte

func (b *bitmap) has(i uint32) bool { return b[i/8]&(1<<(i%8)) != 0 }
func (b *bitmap) set(i uint32)      { b[i/8] |= 1 << (i % 8) }

// setRange sets the bits in [from, to) and returns how many were clear.
func (b *bitmap) setRange(from, to uint32) (n int) {
	for i := from; i < to; i++ {
		if !b.has(i) {
			b.set(i)
			n++
		}
	}
	return n
}

func (b *bitmap) hasRange(from, to uint32) bool {
	for i := from; i < to; i++ {
		if !b.has(i) {
			return false
		}
	}
	return true
}

// state describes the synced records of a segment, and is what a slot stores.
type state struct {
	end      int64  // offset past the last record
	count    uint32 // index past the last record
	live     Totals
	released bitmap
}

func slotOffset(generation uint64) int64 { return pageBytes * int64(1+generation%2) }

func encodeSlot(generation uint64, s *state) []byte {
	b, le := make([]byte, pageBytes), binary.LittleEndian
	le.PutUint64(b, generation)
	le.PutUint64(b[8:], uint64(s.end))
	le.PutUint64(b[16:], uint64(s.count))
	le.PutUint64(b[24:], uint64(s.live.Records))
	le.PutUint64(b[32:], uint64(s.live.Bytes))
	le.PutUint64(b[40:], uint64(s.live.Weight))
	copy(b[bitmapOffset:], s.released[:])
	seal(b)
	return b
}

func decodeSlot(b []byte) (generation uint64, s state, ok bool) {
	field := func(i int) int64 { return int64(binary.LittleEndian.Uint64(b[8*i:])) }
	count := field(2)
	s = state{end: field(1), count: uint32(count), live: Totals{field(3), field(4), field(5)}}
	copy(s.released[:], b[bitmapOffset:])
	if !sealed(b) || count < 0 || count > maxRecords || s.end < headerBytes {
		return 0, s, false
	}
	unreleased := s.released
	ok = s.live.Records == int64(unreleased.setRange(0, s.count)) && unreleased == filled(s.count) &&
		s.live.Bytes >= 0 && s.live.Bytes <= s.end-headerBytes && s.live.Weight >= 0
	return uint64(field(0)), s, ok
}

// filled returns a bitmap with the first n bits set.
func filled(n uint32) (b bitmap) {
	b.setRange(0, n)
	return b
}

// encodeHeader returns the head of a segment whose newest generation is 1.
func encodeHeader(s *state) []byte {
	b := make([]byte, pageBytes, headerBytes)
	copy(b, segmentMagic)
	binary.LittleEndian.PutUint32(b[8:], formatVersion)
	seal(b[:identityBytes])
	return append(append(b, encodeSlot(0, s)...), encodeSlot(1, s)...)
}

// header is the decoded head of a segment.
type header struct {
	state      // empty if neither slot is whole
	generation uint64
	damaged    bool // the identity, or both slots
}

func decodeHeader(b []byte) (header, error) {
	h := header{state: state{end: headerBytes}}
	version := binary.LittleEndian.Uint32(b[8:])
	identified := string(b[:8]) == segmentMagic && sealed(b[:identityBytes])
	if identified && version > formatVersion {
		return h, fmt.Errorf("%w: it has format %d, and this one reads up to %d", ErrNewerFormat, version, formatVersion)
	}
	found := false
	for slot := range uint64(2) {
		generation, s, ok := decodeSlot(b[slotOffset(slot):][:pageBytes])
		if ok && generation%2 == slot && (!found || generation > h.generation) {
			h.state, h.generation, found = s, generation, true
		}
	}
	h.damaged = !identified || version != formatVersion || !found
	return h, nil
}

// frame is the header of a record.
type frame struct {
	index, length, weight, sum uint32
}

func (f frame) totals() Totals {
	return Totals{1, RecordOverhead + int64(f.length), int64(f.weight)}
}

// frameSum ties a frame to its place, so that the search for the next good
// record passes over stale blocks, and over records copied into a payload.
func frameSum(b []byte, segment uint64, offset int64) uint32 {
	return checksum(b[:RecordOverhead-4]) ^ uint32(segment)*0x9e3779b1 ^ uint32(offset)
}

func appendFrame(dst []byte, f frame, segment uint64, offset int64) []byte {
	start := len(dst)
	dst = append(dst, recordMagic...)
	for _, field := range [...]uint32{f.index, f.length, f.weight, f.sum} {
		dst = binary.LittleEndian.AppendUint32(dst, field)
	}
	return binary.LittleEndian.AppendUint32(dst, frameSum(dst[start:], segment, offset))
}

func decodeFrame(b []byte, segment uint64, offset int64) (frame, bool) {
	le := binary.LittleEndian
	f := frame{le.Uint32(b[4:]), le.Uint32(b[8:]), le.Uint32(b[12:]), le.Uint32(b[16:])}
	return f, string(b[:4]) == recordMagic && le.Uint32(b[20:]) == frameSum(b, segment, offset) &&
		f.index < maxRecords && f.length <= MaxRecordBytes
}
