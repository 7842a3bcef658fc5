package host

import (
	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/host/service"
	"github.com/wasmpipe/wasmpipe/runtime/internal/host/wire"
	"github.com/wasmpipe/wasmpipe/runtime/internal/plugin"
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
		switch {
		case holdsSecret(types[name]):
			appendHidden(&b, value, session)
		case holds(types[name], abi.TypeExpression):
			compiled := spec.Expressions[name]
			appendExpressions(&b, value, types[name], &compiled, session)
		default:
			wire.Append(&b, value)
		}
	}
	b.End(mark)
	return b
}

func holdsSecret(t abi.Type) bool { return holds(t, abi.TypeSecret) }

// holds reports whether t is a simple type, or lists and maps of it.
func holds(t, simple abi.Type) bool {
	if element, ok := elementOf(t); ok {
		return holds(element, simple)
	}
	return t == simple
}

func elementOf(t abi.Type) (abi.Type, bool) {
	if element, ok := t.List(); ok {
		return element, true
	}
	return t.Map()
}

// appendExpressions encodes v, of type t, with a handle for each expression. It takes them from the front of compiled.
func appendExpressions(b *abi.Buffer, v event.Value, t abi.Type, compiled *[]plugin.Expression, session *service.Session) {
	element, isCollection := elementOf(t)
	switch {
	case isCollection:
		mark := b.Begin(v.Kind())
		for key, member := range v.All() {
			if v.Kind() == abi.Object {
				b.String(key)
			}
			appendExpressions(b, member, element, compiled, session)
		}
		b.End(mark)
	case len(*compiled) == 0:
		b.Handle(session.KeepExpression(constant{v}))
	default:
		b.Handle(session.KeepExpression((*compiled)[0]))
		*compiled = (*compiled)[1:]
	}
}

// constant is an expression that comes from no file, such as a default.
type constant struct{ value event.Value }

func (c constant) NewEvaluator(plugin.Allowance) plugin.Evaluator {
	return func(*event.Event, *event.Arena) (event.Value, error) { return c.value, nil }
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
