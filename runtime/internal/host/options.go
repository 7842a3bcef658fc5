package host

import (
	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/host/service"
	"github.com/wasmpipe/wasmpipe/runtime/internal/host/wire"
)

// configureRequest returns what a guest receives to configure a plugin.
func configureRequest(spec *Spec, session *service.Session) []byte {
	var b abi.Buffer
	b.String(string(spec.Schema.Kind))
	b.String(spec.Schema.Name)
	types := map[string]abi.Type{}
	for _, option := range spec.Schema.Options {
		types[option.Name] = option.Type
	}
	mark := b.Begin(abi.Object)
	for name, value := range spec.Options.All() {
		b.String(name)
		if holdsSecret(types[name]) {
			appendHidden(&b, value, session)
		} else {
			wire.Append(&b, value)
		}
	}
	b.End(mark)
	return b
}

func holdsSecret(t abi.Type) bool {
	if element, ok := t.List(); ok {
		return holdsSecret(element)
	}
	if element, ok := t.Map(); ok {
		return holdsSecret(element)
	}
	return t == abi.TypeSecret
}

// appendHidden encodes v with a handle in place of each scalar.
func appendHidden(b *abi.Buffer, v event.Value, session *service.Session) {
	if !v.IsContainer() {
		b.Handle(session.KeepSecret(v.Text()))
		return
	}
	mark := b.Begin(v.Kind())
	for key, member := range v.All() {
		if v.Kind() == abi.Object {
			b.String(key)
		}
		appendHidden(b, member, session)
	}
	b.End(mark)
}
