package verify

import (
	"cmp"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/config"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
)

// setOptions takes the given options, and makes up those that the plugin cannot do without.
func (t *trial) setOptions(given map[string]string) (err error) {
	arena := event.NewArena()
	t.written = arena.Object()
	for i := range t.schema.Options {
		option := &t.schema.Options[i]
		text, isGiven := given[option.Name]
		switch {
		case isGiven:
			t.written = arena.Put(t.written, option.Name, parseOption(arena, option.Type, text))
		// A default grants nothing, so one that names a destination needs the mock too.
		case option.Required || option.Grant != "" && option.Default != nil || option.Grant == abi.GrantS3Endpoint:
			t.written = arena.Put(t.written, option.Name, t.makeUp(arena, option, option.Type))
			t.madeUp = append(t.madeUp, option.Name+"="+string(t.written.Get(option.Name).AppendJSON(nil)))
		}
	}
	t.options, err = config.Options(arena, t.schema, t.written)
	return err
}

func parseOption(arena *event.Arena, kind abi.Type, text string) event.Value {
	_, isList := kind.List()
	_, isMap := kind.Map()
	if v, ok := arena.ParseJSON(text); ok && (isList || isMap || kind == abi.TypeAny) {
		return v
	}
	return event.String(text)
}

func (t *trial) makeUp(arena *event.Arena, option *abi.Option, kind abi.Type) event.Value {
	if element, ok := kind.List(); ok {
		return arena.Array(t.makeUp(arena, option, element))
	}
	if element, ok := kind.Map(); ok {
		return arena.Put(arena.Object(), "message", t.makeUp(arena, option, element))
	}
	if len(option.Choices) > 0 {
		return event.String(option.Choices[0])
	}
	byType := map[abi.Type]string{abi.TypeInt: "1", abi.TypeNumber: "1", abi.TypeBool: "true", abi.TypeDuration: "1ms", abi.TypeSize: "1KiB"}
	return event.String(cmp.Or(t.mocks.valueFor(option.Grant), byType[kind], "message"))
}
