package mmdb

import (
	"net/netip"
	"sync/atomic"

	"github.com/wasmpipe/wasmpipe/abi"
)

const (
	rememberedBits = 14
	// maxRememberedBytes is the size of the largest result that is remembered, which bounds a View at 16 MiB.
	maxRememberedBytes = 1 << 10
	// MaxShapeBytes is the size of the largest shape.
	MaxShapeBytes = 16 << 10
)

// View is a database with a shape to put its records in. Many networks have the same
// record, and decoding one costs more than finding it, so a View remembers its results.
type View struct {
	Database *Database

	shape      part
	wanted     selection
	paths      int
	remembered [1 << rememberedBits]atomic.Pointer[result]
}

type result struct {
	edition uint64
	offset  uintptr
	encoded string
}

// NewView compiles a shape, which it does not alias. abi/SPEC.md describes shapes.
func NewView(d *Database, shape abi.Value) (*View, error) {
	v := &View{Database: d}
	var err error
	v.shape, err = v.compile(shape, maxDepth)
	return v, err
}

// Cursor looks up addresses for one goroutine.
type Cursor struct {
	view   *View
	record record
}

// NewCursor returns a cursor. The database must have been loaded.
func (v *View) NewCursor() *Cursor {
	return &Cursor{view: v, record: record{wanted: &v.wanted, found: make([]abi.Value, v.paths)}}
}

// Database returns the database that c looks in.
func (c *Cursor) Database() *Database { return c.view.Database }

// Append appends the record of an address in the view's shape, and returns the prefix length of its network.
// Without a record, or with a damaged one, it appends Null.
func (c *Cursor) Append(b *abi.Buffer, address netip.Addr) (bits int, err error) {
	edition := c.view.Database.current.Load()
	if address.Is6() && edition.Metadata.IPVersion == 4 {
		b.Null()
		return 0, nil
	}
	found := edition.Lookup(address)
	if !found.Found() {
		b.Null()
		return 0, found.Err()
	}
	const spreader = 0x9E3779B97F4A7C15
	slot := &c.view.remembered[uint64(found.Offset())*spreader>>(64-rememberedBits)]
	if known := slot.Load(); known != nil && known.offset == found.Offset() && known.edition == edition.number {
		*b = append(*b, known.encoded...)
		return found.Prefix().Bits(), nil
	}
	if err := found.Decode(&c.record); err != nil {
		b.Null()
		return 0, err
	}
	start := len(*b)
	if !c.view.shape.fill(b, c.record.found) {
		b.Null()
	}
	if encoded := (*b)[start:]; len(encoded) <= maxRememberedBytes {
		slot.Store(&result{edition.number, found.Offset(), string(encoded)})
	}
	return found.Prefix().Bits(), nil
}
