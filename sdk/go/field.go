package sdk

import (
	"strconv"

	"github.com/wasmpipe/wasmpipe/abi"
)

// Source is something that has a value in each event: a Field, a Template or an Expression.
type Source interface{ appendTo(*abi.Buffer) }

type fieldForm uint8

const (
	unset     fieldForm = iota
	compiled            // handle; data is the reference
	root                // nothing
	oneKey              // handle or 0, then the key in data
	oneRef              // handle or 0, then the reference in data
	manySteps           // data is the payload of a Path
)

// Field is a place in an event. As an option's type, it takes a field reference.
type Field struct {
	handle uint32
	form   fieldForm
	data   []byte
}

// NewField compiles a reference such as name or [outer][inner], which may hold
// sprintf. Call it while configuring; for names that come from events use Key or Ref.
func NewField(reference string) (Field, error) {
	newRequest().String(reference)
	reply, err := call(abi.ServiceFieldCompile)
	if err != nil {
		return Field{}, err
	}
	return Field{reply.handle(), compiled, []byte(reference)}, nil
}

// Root is the whole event, less its metadata.
func Root() Field { return Field{form: root} }

// IsSet reports whether f is a field at all, which an option that was left out is not.
func (f Field) IsSet() bool { return f.form != unset }

// String returns the reference that f was compiled from, if it was.
func (f Field) String() string {
	if f.form != compiled {
		return ""
	}
	return string(f.data)
}

// Key returns the member of f with exactly this name, which it aliases. An unset f is the Root.
func (f Field) Key(name []byte) Field {
	if f.form <= root {
		return Field{f.handle, oneKey, name}
	}
	return f.step(abi.String, name)
}

// Ref returns what a reference, which it aliases, leads to from f. A malformed
// reference is one key. An unset f is the Root.
func (f Field) Ref(reference []byte) Field {
	if f.form <= root {
		return Field{f.handle, oneRef, reference}
	}
	return f.step(abi.Bytes, reference)
}

// Index returns an element of the array at f.
func (f Field) Index(i int) Field { return f.Key(view(strconv.Itoa(i))) }

func (f Field) step(kind abi.Kind, text []byte) Field {
	var path abi.Buffer
	f.appendTo(&path)
	path.Value(Value{Kind: kind, Data: text})
	return Field{0, manySteps, path[abi.HeaderSize:]}
}

func (f Field) appendTo(b *abi.Buffer) {
	if f.form == compiled {
		b.Handle(f.handle)
		return
	}
	mark := b.Begin(abi.Path)
	if f.handle != 0 {
		b.Handle(f.handle)
	}
	switch f.form {
	case oneKey:
		b.Value(Value{Kind: abi.String, Data: f.data})
	case oneRef:
		b.Value(Value{Kind: abi.Bytes, Data: f.data})
	case manySteps:
		*b = append(*b, f.data...)
	}
	b.End(mark)
}
