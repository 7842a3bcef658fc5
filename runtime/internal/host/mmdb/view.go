package mmdb

import (
	"encoding/binary"
	"net/netip"
	"runtime"
	"sync/atomic"

	"github.com/wasmpipe/wasmpipe/abi"
)

const (
	rememberedBits = 15
	// maxRememberedBytes is the size of the largest result that is remembered, which bounds a View at about 40 MiB.
	maxRememberedBytes = 512
	// MaxShapeBytes is the size of the largest shape.
	MaxShapeBytes = 16 << 10
)

// View is a database with a shape to put its records in.
type View struct {
	Database *Database

	shape  part
	wanted selection
	paths  int
	// networks spares the search for an address. records spares decoding, since many networks have the same record.
	networks, records remembered
}

// remembered keeps the latest result for each hash.
type remembered [1 << rememberedBits]atomic.Pointer[result]

func (r *remembered) slot(key uint64) *atomic.Pointer[result] {
	const spreader = 0x9E3779B97F4A7C15
	return &r[key*spreader>>(64-rememberedBits)]
}

// result is what one edition has for one network. It is immutable once it is remembered.
type result struct {
	edition uint64
	prefix  netip.Prefix
	offset  uintptr
	// encoded is "" if there is no record.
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
	filled abi.Buffer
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
	slot := c.view.networks.slot(neighbourhoodOf(address))
	known := slot.Load()
	if known == nil || known.edition != edition.number || !known.prefix.Contains(address) {
		if known, err = c.find(edition, address); err != nil {
			b.Null()
			return 0, err
		}
		if len(known.encoded) <= maxRememberedBytes {
			slot.Store(known)
		}
	}
	if known.encoded == "" {
		b.Null()
		return 0, nil
	}
	*b = append(*b, known.encoded...)
	return known.prefix.Bits(), nil
}

// neighbourhoodOf is the same for a /24 of IPv4 or a /48 of IPv6, which are seldom in several networks.
func neighbourhoodOf(address netip.Addr) uint64 {
	raw := address.As16()
	if address.Is4() {
		return uint64(binary.BigEndian.Uint32(raw[12:]) >> 8)
	}
	return binary.BigEndian.Uint64(raw[:]) >> 16
}

func (c *Cursor) find(in *edition, address netip.Addr) (*result, error) {
	defer runtime.KeepAlive(in)
	if address.Is6() && in.Metadata.IPVersion == 4 {
		return new(result), nil
	}
	found := in.Lookup(address)
	r := &result{edition: in.number, prefix: found.Prefix()}
	if !found.Found() {
		return r, found.Err()
	}
	r.offset = found.Offset()
	slot := c.view.records.slot(uint64(r.offset))
	if known := slot.Load(); known != nil && known.offset == r.offset && known.edition == r.edition {
		r.encoded = known.encoded
		return r, nil
	}
	if err := found.Decode(&c.record); err != nil {
		return nil, err
	}
	c.filled = c.filled[:0]
	if !c.view.shape.fill(&c.filled, c.record.found) {
		c.filled.Null()
	}
	r.encoded = string(c.filled)
	if len(r.encoded) <= maxRememberedBytes {
		slot.Store(r)
	}
	return r, nil
}
