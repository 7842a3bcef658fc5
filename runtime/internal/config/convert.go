package config

import (
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event/sprintf"
)

// rule says what one option may hold.
type rule struct {
	name    string
	kind    abi.Type
	choices []string
	// needsUnit refuses a duration that is a bare number: Logstash reads those of
	// plugins as seconds, but its own batch delay as milliseconds.
	needsUnit bool
}

func ruleFor(option *abi.Option) rule {
	return rule{name: option.Name, kind: option.Type, choices: option.Choices}
}

// apply converts d. The value is missing if there are faults.
func (r rule) apply(arena *event.Arena, d datum) (event.Value, []fault) {
	c := converter{rule: r, arena: arena}
	if v := c.convert(d, r.kind); len(c.faults) == 0 {
		return v, nil
	}
	return event.Value{}, c.faults
}

type converter struct {
	rule
	arena  *event.Arena
	faults []fault
}

func (c *converter) fail(d datum, err error) event.Value {
	c.faults = append(c.faults, fault{d.at, c.name + ": " + err.Error()})
	return event.Null()
}

func (c *converter) convert(d datum, t abi.Type) event.Value {
	if element, ok := t.List(); ok {
		if d.kind != abi.Array {
			return c.arena.Array(c.convert(d, element))
		}
		return c.list(d, element)
	}
	if element, ok := t.Map(); ok {
		if d.kind == abi.Array {
			d = c.paired(d, element)
		}
		return c.object(d, element)
	}
	if t == abi.TypeAny {
		return c.anything(d)
	}
	if !d.isScalar() {
		return c.fail(d, fmt.Errorf("expected %s, not %s", expectation(t), describeKind(d.kind)))
	}
	v, err := c.scalar(d.text, t)
	if err != nil {
		return c.fail(d, err)
	}
	if len(c.choices) > 0 && t != abi.TypeSecret && !slices.Contains(c.choices, v.Text()) {
		return c.fail(d, fmt.Errorf("%q is not a choice%s", d.text, suggest(d.text, c.choices)))
	}
	return v
}

func (c *converter) list(d datum, element abi.Type) event.Value {
	items := make([]event.Value, len(d.items))
	for i, item := range d.items {
		items[i] = c.convert(item, element)
	}
	return c.arena.Array(items...)
}

// paired reads Logstash's flat form of a map, ["key", "value", ...], where a key that repeats gathers its values.
func (c *converter) paired(list datum, element abi.Type) datum {
	object := datum{kind: abi.Object, at: list.at}
	if len(list.items)%2 != 0 {
		c.fail(list, errors.New(`expected a map such as { key = "value" }, or a list with a value after each key`))
		return object
	}
	_, takesList := element.List()
	places := map[string]int{}
	for pair := range slices.Chunk(list.items, 2) {
		key, value := pair[0], pair[1]
		switch i, repeats := places[key.text]; {
		case !key.isScalar():
			c.fail(key, fmt.Errorf("expected a key, not %s", describeKind(key.kind)))
		case !repeats:
			places[key.text] = len(object.keys)
			object.keys, object.items = append(object.keys, key), append(object.items, value)
		case takesList || element == abi.TypeAny:
			object.items[i] = datum{kind: abi.Array, items: slices.Concat(itemsOf(object.items[i]), itemsOf(value)), at: list.at}
		default:
			c.fail(key, fmt.Errorf("the key %q is repeated, and takes only one value", key.text))
		}
	}
	return object
}

// itemsOf takes a single value for a list of one.
func itemsOf(d datum) []datum {
	if d.kind == abi.Array {
		return d.items
	}
	return []datum{d}
}

func (c *converter) object(d datum, element abi.Type) event.Value {
	if d.kind != abi.Object {
		return c.fail(d, fmt.Errorf(`expected a map such as { key = "value" }, not %s`, describeKind(d.kind)))
	}
	object := c.arena.Object()
	for i, item := range d.items {
		if item.kind != abi.Null || element == abi.TypeAny {
			object = c.arena.Put(object, d.keys[i].text, c.convert(item, element))
		}
	}
	return object
}

func (c *converter) anything(d datum) event.Value {
	switch d.kind {
	case abi.Array:
		return c.list(d, abi.TypeAny)
	case abi.Object:
		return c.object(d, abi.TypeAny)
	case abi.String:
		return event.String(d.text)
	case abi.Number:
		return event.Number(d.text)
	case abi.True, abi.False:
		return event.Bool(d.kind == abi.True)
	}
	return event.Null()
}

func (c *converter) scalar(text string, t abi.Type) (v event.Value, err error) {
	switch t {
	case abi.TypeString, abi.TypeSecret:
		return event.String(text), nil
	case abi.TypeField:
		_, err = sprintf.CompileField(text)
		return event.String(text), err
	case abi.TypeTemplate:
		_, err = sprintf.Compile(text)
		return event.String(text), err
	case abi.TypeBool:
		if truth, ok := parseBool(text); ok {
			return event.Bool(truth), nil
		}
	case abi.TypeInt:
		if n, ok := parseNumber(text); ok && n.IsInt() {
			return event.Number(n.Num().String()), nil
		}
	case abi.TypeNumber:
		if event.IsNumber(text) {
			return event.Number(text), nil
		}
		if n, ok := parseNumber(text); ok {
			decimals, _ := n.FloatPrec()
			return event.Number(n.FloatString(decimals)), nil
		}
	case abi.TypeDuration:
		if n, isBare := parseNumber(text); isBare && !c.needsUnit && n.Sign() >= 0 {
			decimals, _ := n.FloatPrec()
			text = n.FloatString(decimals) + "s"
		}
		duration, err := ParseDuration(text)
		return event.Number(strconv.FormatInt(int64(duration), 10)), err
	case abi.TypeSize:
		size, err := ParseSize(text)
		return event.Number(strconv.FormatInt(size, 10)), err
	}
	return v, errors.New("expected " + expectation(t) + ", not " + strconv.Quote(text))
}

func parseBool(text string) (truth, ok bool) {
	text = strings.ToLower(strings.TrimSpace(text))
	return text == "true", text == "true" || text == "false"
}

func parseNumber(text string) (*big.Rat, bool) {
	text = strings.TrimSpace(text)
	if len(text) > maxDigits || !numberPattern.MatchString(text) {
		return nil, false
	}
	return new(big.Rat).SetString(text)
}

// elementType strips all lists and maps from a type.
func elementType(t abi.Type) abi.Type {
	for {
		if inner, ok := t.List(); ok {
			t = inner
		} else if inner, ok := t.Map(); ok {
			t = inner
		} else {
			return t
		}
	}
}

// expectation describes a simple type, and returns "" for an unknown one.
func expectation(t abi.Type) string {
	switch t {
	case abi.TypeString, abi.TypeSecret, abi.TypeTemplate:
		return "text"
	case abi.TypeField:
		return `a field such as "name" or "[name][inner]"`
	case abi.TypeInt:
		return "a whole number"
	case abi.TypeNumber:
		return "a number"
	case abi.TypeBool:
		return "true or false"
	case abi.TypeDuration:
		return `a duration such as "50ms"`
	case abi.TypeSize:
		return `a size such as "64MiB"`
	case abi.TypeAny:
		return "any value"
	}
	return ""
}

func describeKind(kind abi.Kind) string {
	switch kind {
	case abi.Array:
		return "a list"
	case abi.Object:
		return "a map"
	case abi.Null:
		return "null"
	}
	return "a single value"
}
