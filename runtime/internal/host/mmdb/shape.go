package mmdb

import (
	"errors"
	"strconv"

	"github.com/wasmpipe/wasmpipe/abi"
)

// maxDepth bounds the nesting of a shape, of a path, and of a value that a path leads to.
const maxDepth = 32

var errBadShape = errors.New("a shape is made of objects, arrays, strings and paths of strings, at most 32 deep")

// part is a compiled shape, or one inside it.
type part struct {
	kind abi.Kind
	// key is the part's name in an object.
	key  string
	text string
	// path is the place of a path's value in record.found.
	path  int
	parts []part
}

// selection is a tree of the paths that are wanted from a record.
type selection struct {
	key string
	// index is the key as a number, if isIndex.
	index   int
	isIndex bool
	// path is a place in record.found, if isWanted.
	path     int
	isWanted bool
	inner    []*selection
}

func (s *selection) add(key string) *selection {
	for _, inner := range s.inner {
		if inner.key == key {
			return inner
		}
	}
	index, err := strconv.Atoi(key)
	inner := &selection{key: key, index: index, isIndex: err == nil}
	s.inner = append(s.inner, inner)
	return inner
}

func (v *View) compile(shape abi.Value, depth int) (p part, err error) {
	p.kind = shape.Kind
	switch {
	case depth == 0:
		return p, errBadShape
	case shape.Kind == abi.String:
		p.text = string(shape.Data)
		return p, nil
	case shape.Kind == abi.Path:
		p.path, err = v.want(shape)
		return p, err
	case shape.Kind != abi.Array && shape.Kind != abi.Object:
		return p, errBadShape
	}
	for rest := shape.Data; len(rest) > 0; {
		var key, item abi.Value
		if shape.Kind == abi.Object {
			key, rest, _ = abi.Next(rest)
		}
		// A value that is cut short comes out as Missing, which no shape holds.
		item, rest, _ = abi.Next(rest)
		inner, err := v.compile(item, depth-1)
		if err != nil {
			return p, err
		}
		inner.key = string(key.Data)
		p.parts = append(p.parts, inner)
	}
	return p, nil
}

func (v *View) want(path abi.Value) (int, error) {
	at := &v.wanted
	for rest, steps := path.Data, 0; len(rest) > 0; steps++ {
		var step abi.Value
		step, rest, _ = abi.Next(rest)
		if step.Kind != abi.String || steps == maxDepth {
			return 0, errBadShape
		}
		at = at.add(string(step.Data))
	}
	if !at.isWanted {
		at.isWanted = true
		at.path = v.paths
		v.paths++
	}
	return at.path, nil
}

// fill appends the part with a record's values in it. If the record has nothing for it, it appends nothing and reports false.
func (p *part) fill(b *abi.Buffer, found []abi.Value) bool {
	start := len(*b)
	switch p.kind {
	case abi.String:
		b.String(p.text)
	case abi.Path:
		if found[p.path].Kind != abi.Missing {
			b.Value(found[p.path])
		}
	case abi.Array:
		p.join(b, found)
	default:
		p.fillMembers(b, found)
	}
	return len(*b) > start
}

func (p *part) fillMembers(b *abi.Buffer, found []abi.Value) {
	mark := b.Begin(abi.Object)
	for i := range p.parts {
		before := len(*b)
		b.String(p.parts[i].key)
		if !p.parts[i].fill(b, found) {
			*b = (*b)[:before]
		}
	}
	if len(b.End(mark).Data) == 0 {
		*b = (*b)[:mark-abi.HeaderSize]
	}
}

func (p *part) join(b *abi.Buffer, found []abi.Value) {
	mark := b.Begin(abi.String)
	for _, piece := range p.parts {
		switch {
		case piece.kind == abi.String:
			*b = append(*b, piece.text...)
		case piece.kind == abi.Path && (found[piece.path].Kind == abi.String || found[piece.path].Kind == abi.Number):
			*b = append(*b, found[piece.path].Data...)
		default:
			*b = (*b)[:mark-abi.HeaderSize]
			return
		}
	}
	b.End(mark)
}
