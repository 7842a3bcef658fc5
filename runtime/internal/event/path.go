package event

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/wasmpipe/wasmpipe/abi"
)

// Path leads to a field. A key that meets an array is read as an index. The
// empty Path is the whole event, less its metadata.
type Path []string

// ParsePath reads a field reference: name, [name] or [name][inner].
func ParsePath(reference string) (Path, error) {
	path, ok := AppendPath(nil, reference)
	if !ok {
		return nil, fmt.Errorf("%q is not a field reference: write name or [name][inner]", reference)
	}
	return path, nil
}

// AppendPath appends the keys of a reference, which alias it. As in Logstash, a
// pair of brackets may hold another reference: [[a][b]][c] is [a][b][c]. If the
// reference is malformed, it appends it as one literal key and reports false.
func AppendPath(dst Path, reference string) (Path, bool) {
	if reference == "" || reference[0] != '[' {
		return append(dst, reference), reference != "" && !hasBracket(reference)
	}
	path := dst
	// open counts the brackets around the current key, apart from its own.
	open := 0
	for rest := reference; rest != ""; {
		switch {
		case strings.HasPrefix(rest, "[["):
			open++
			rest = rest[1:]
		case rest[0] == ']' && open > 0:
			open--
			rest = rest[1:]
		default:
			end := strings.IndexByte(rest, ']')
			if rest[0] != '[' || end < 2 || hasBracket(rest[1:end]) || len(path)-len(dst) == MaxDepth {
				return append(dst, reference), false
			}
			path = append(path, rest[1:end])
			rest = rest[end+1:]
		}
	}
	if open > 0 {
		return append(dst, reference), false
	}
	return path, true
}

func hasBracket(text string) bool {
	for i := range len(text) {
		if text[i] == '[' || text[i] == ']' {
			return true
		}
	}
	return false
}

// String returns the path as a reference.
func (p Path) String() string { return "[" + strings.Join(p, "][") + "]" }

// At follows path from v.
func (v Value) At(path Path) Value {
	for _, key := range path {
		i := v.locate(key)
		if i < 0 {
			return Value{}
		}
		v = v.node().fields[i].value
	}
	return v
}

// locate returns the position of a member or element, or -1.
func (v Value) locate(key string) int {
	switch v.kind {
	case abi.Object:
		return v.node().find(NewKey(key))
	case abi.Array:
		if index, err := strconv.Atoi(key); err == nil {
			if i, ok := v.node().position(index); ok {
				return i
			}
		}
	}
	return -1
}

// with returns parent with v at path, creating objects on the way. It reports
// false, having changed nothing, if a scalar or the end of an array is in the way.
func (a *Arena) with(parent Value, path Path, v Value) (Value, bool) {
	if len(path) == 0 {
		return v, true
	}
	if !parent.Exists() {
		parent = a.Object()
	}
	i := parent.locate(path[0])
	var child Value
	switch {
	case i >= 0:
		child = parent.node().fields[i].value
	case parent.kind == abi.Object:
	case parent.kind != abi.Array || path[0] != strconv.Itoa(parent.Len()):
		return parent, false
	}
	child, ok := a.with(child, path[1:], v)
	if !ok {
		return parent, false
	}
	if parent.kind == abi.Object {
		return a.Put(parent, path[0], child), true
	}
	if i < 0 {
		return a.Append(parent, child), true
	}
	n := a.own(parent.node(), 0)
	n.fields[i].value = child
	return container(abi.Array, n), true
}

// without returns parent less the field at path, which must be there.
func (a *Arena) without(parent Value, path Path) Value {
	parent = container(parent.kind, a.own(parent.node(), spareFields))
	n, i := parent.node(), parent.locate(path[0])
	switch {
	case len(path) > 1:
		n.fields[i].set(a.without(n.fields[i].value, path[1:]))
	case parent.kind == abi.Object:
		n.removeMember(i)
	default:
		n.removeElement(i)
	}
	return parent
}
