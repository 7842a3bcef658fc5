package event

import "github.com/wasmpipe/wasmpipe/abi"

// Reader reads one field of many events, with its keys hashed ahead. It is immutable.
type Reader struct {
	path Path
	// keys is nil if the path has rules of its own.
	keys []Key
}

// NewReader returns the reader of a path, which it aliases.
func NewReader(path Path) *Reader {
	r := &Reader{path: path}
	if _, isPlain := path[:min(len(path), 1)].Key(); isPlain {
		for _, name := range path {
			r.keys = append(r.keys, NewKey(name))
		}
	}
	return r
}

// Get is Event.Get.
func (r *Reader) Get(e *Event) Value {
	if len(r.keys) == 0 {
		return e.Get(r.path)
	}
	v := e.GetKey(r.keys[0])
	for depth := 1; depth < len(r.keys); depth++ {
		switch v.kind {
		case abi.Object:
			v = v.node().get(r.keys[depth])
		case abi.Array:
			return v.At(r.path[depth:])
		default:
			return Value{}
		}
	}
	return v
}
