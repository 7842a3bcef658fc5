package mmdb

import (
	"errors"
	"math"
	"math/big"
	"strconv"

	"github.com/oschwald/maxminddb-golang/v2/mmdbdata"

	"github.com/wasmpipe/wasmpipe/abi"
)

// These bound one record, in which pointers can repeat a value without end.
const (
	maxRecordBytes  = 64 << 10
	maxRecordValues = 64 << 10
)

var errTooLarge = errors.New("a record is too large, or nests too deep")

// record takes the wanted values out of a database's record in one pass.
type record struct {
	wanted *selection
	// found has each path's value. They alias encoded, or what it was before it grew.
	found   []abi.Value
	encoded abi.Buffer
	visited int
}

// UnmarshalMaxMindDBCursor implements mmdbdata.CursorUnmarshaler.
func (r *record) UnmarshalMaxMindDBCursor(at mmdbdata.Cursor) (mmdbdata.Cursor, error) {
	clear(r.found)
	r.encoded = r.encoded[:0]
	r.visited = 0
	return r.pick(at, r.wanted)
}

// pick returns the cursor after the value, as all these methods do.
func (r *record) pick(at mmdbdata.Cursor, s *selection) (next mmdbdata.Cursor, err error) {
	if s.isWanted {
		start := len(r.encoded)
		next, err = r.encode(at, maxDepth)
		r.found[s.path], _, _ = abi.Next(r.encoded[start:])
		if err != nil || len(s.inner) == 0 {
			return next, err
		}
	}
	switch kind, _ := at.Kind(); kind {
	case mmdbdata.KindMap:
		return r.eachMember(at, func(key []byte, member mmdbdata.Cursor) (mmdbdata.Cursor, error) {
			for _, inner := range s.inner {
				if inner.key == string(key) {
					return r.pick(member, inner)
				}
			}
			return member.Skip()
		})
	case mmdbdata.KindSlice:
		return r.eachItem(at, func(index, count int, item mmdbdata.Cursor) (mmdbdata.Cursor, error) {
			// One item can be both the first and the last.
			for _, inner := range s.inner {
				if inner.isIndex && (inner.index == index || inner.index == index-count) {
					if _, err := r.pick(item, inner); err != nil {
						return item, err
					}
				}
			}
			return item.Skip()
		})
	}
	return at.Skip()
}

func (r *record) eachMember(at mmdbdata.Cursor, visit func([]byte, mmdbdata.Cursor) (mmdbdata.Cursor, error)) (next mmdbdata.Cursor, err error) {
	members, err := at.MapReader()
	if err != nil {
		return next, err
	}
	r.visited += int(members.Len())
	if r.visited > maxRecordValues {
		return next, errTooLarge
	}
	next = members.First()
	for range members.Len() {
		key, member, err := next.ReadMapKey()
		if err != nil {
			return next, err
		}
		if next, err = visit(key, member); err != nil {
			return next, err
		}
	}
	return members.End(next)
}

func (r *record) eachItem(at mmdbdata.Cursor, visit func(int, int, mmdbdata.Cursor) (mmdbdata.Cursor, error)) (next mmdbdata.Cursor, err error) {
	items, err := at.Slice()
	if err != nil {
		return next, err
	}
	count, err := items.Size()
	if err != nil {
		return next, err
	}
	r.visited += int(count)
	if r.visited > maxRecordValues {
		return next, errTooLarge
	}
	for {
		index, item, ok := items.Next(next)
		if !ok {
			return items.End()
		}
		if next, err = visit(int(index), int(count), item); err != nil {
			return next, err
		}
	}
}

func (r *record) encode(at mmdbdata.Cursor, depth int) (next mmdbdata.Cursor, err error) {
	b := &r.encoded
	kind, err := at.Kind()
	switch {
	case err != nil:
	case depth == 0:
		err = errTooLarge
	case kind == mmdbdata.KindMap:
		mark := b.Begin(abi.Object)
		next, err = r.eachMember(at, func(key []byte, member mmdbdata.Cursor) (mmdbdata.Cursor, error) {
			b.Value(abi.Value{Kind: abi.String, Data: key})
			return r.encode(member, depth-1)
		})
		b.End(mark)
	case kind == mmdbdata.KindSlice:
		mark := b.Begin(abi.Array)
		next, err = r.eachItem(at, func(_, _ int, item mmdbdata.Cursor) (mmdbdata.Cursor, error) { return r.encode(item, depth-1) })
		b.End(mark)
	default:
		next, err = encodeScalar(b, at, kind)
	}
	if err == nil && len(*b) > maxRecordBytes {
		err = errTooLarge
	}
	return next, err
}

// encodeScalar spells numbers out, so that no event that gets a remembered result has to.
func encodeScalar(b *abi.Buffer, at mmdbdata.Cursor, kind mmdbdata.Kind) (mmdbdata.Cursor, error) {
	var room [40]byte
	switch kind {
	case mmdbdata.KindString:
		text, next, err := at.ReadString()
		b.String(text)
		return next, err
	case mmdbdata.KindBytes:
		data, next, err := at.ReadBytes()
		b.Value(abi.Value{Kind: abi.Bytes, Data: data})
		return next, err
	case mmdbdata.KindBool:
		truth, next, err := at.ReadBool()
		b.Bool(truth)
		return next, err
	case mmdbdata.KindFloat32, mmdbdata.KindFloat64:
		f, next, err := at.ReadFloat()
		if kind == mmdbdata.KindFloat32 {
			// The shortest spelling of the 32 bits, without the digits that widening adds.
			f, _ = strconv.ParseFloat(strconv.FormatFloat(f, 'g', -1, 32), 64)
		}
		if math.IsNaN(f) || math.IsInf(f, 0) {
			b.Null()
		} else {
			b.Value(abi.Value{Kind: abi.Number, Data: abi.AppendFloat(room[:0], f)})
		}
		return next, err
	case mmdbdata.KindUint128:
		high, low, next, err := at.ReadUint128()
		n := new(big.Int).SetUint64(high)
		n.Lsh(n, 64).Or(n, new(big.Int).SetUint64(low))
		b.Value(abi.Value{Kind: abi.Number, Data: []byte(n.String())})
		return next, err
	}
	n, isSigned, next, err := at.ReadInteger()
	if isSigned {
		b.Value(abi.Value{Kind: abi.Number, Data: strconv.AppendInt(room[:0], int64(n), 10)})
	} else {
		b.Value(abi.Value{Kind: abi.Number, Data: strconv.AppendUint(room[:0], n, 10)})
	}
	return next, err
}
