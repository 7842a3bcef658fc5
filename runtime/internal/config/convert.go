package config

import (
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/config/syntax"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event/sprintf"
)

// rule says what one option may hold.
type rule struct {
	name    string
	kind    abi.Type
	choices []string
	// needsUnit refuses a duration that is a bare number. It would be ambiguous: Logstash
	// reads a plugin's option as seconds, but its own batch delay as milliseconds.
	needsUnit bool
}

// settingRule is for a setting of wasmpipe's own.
func settingRule(name string, kind abi.Type, choices []string) rule {
	return rule{name: name, kind: kind, choices: choices, needsUnit: true}
}

// ruleFor is for a plugin's option.
func ruleFor(option *abi.Option) rule {
	return rule{name: option.Name, kind: option.Type, choices: option.Choices}
}

// apply converts a written value to the type of the rule. The value is missing if there are errors.
func (r rule) apply(arena *event.Arena, written syntax.Value) (event.Value, []syntax.Error) {
	c := converter{rule: r, arena: arena}
	v := c.convert(written, r.kind)
	if len(c.errors) > 0 {
		return event.Value{}, c.errors
	}
	return v, nil
}

type converter struct {
	rule
	arena  *event.Arena
	errors []syntax.Error
}

func (c *converter) fail(written syntax.Value, err error) event.Value {
	c.errors = append(c.errors, syntax.Error{Range: written.Range, Message: c.name + ": " + err.Error()})
	return event.Null()
}

func (c *converter) convert(written syntax.Value, t abi.Type) event.Value {
	if element, ok := t.List(); ok {
		if written.Kind != abi.Array {
			return c.arena.Array(c.convert(written, element))
		}
		return c.list(written, element)
	}
	if t == abi.TypeExpression {
		return c.anything(written)
	}
	// As in Logstash, a list of one stands for its element.
	if t != abi.TypeAny && written.Kind == abi.Array && len(written.Items) == 1 {
		written = written.Items[0]
	}
	if element, ok := t.Map(); ok {
		if written.Kind == abi.Array {
			written = c.mapFromPairs(written, element)
		}
		return c.object(written, element)
	}
	if t == abi.TypeAny {
		return c.anything(written)
	}
	if !written.IsScalar() {
		return c.fail(written, fmt.Errorf("expected %s, not %s", expectation(t), describeKind(written.Kind)))
	}
	v, err := c.scalar(written.Text, t)
	if err != nil {
		return c.fail(written, err)
	}
	if len(c.choices) > 0 && t != abi.TypeSecret && !slices.Contains(c.choices, v.Text()) {
		return c.fail(written, fmt.Errorf("%q is not a choice%s", written.Text, suggest(written.Text, c.choices)))
	}
	return v
}

func (c *converter) list(written syntax.Value, element abi.Type) event.Value {
	items := make([]event.Value, len(written.Items))
	for i, item := range written.Items {
		items[i] = c.convert(item, element)
	}
	return c.arena.Array(items...)
}

// mapFromPairs reads Logstash's flat form of a map, ["key", "value", ...], where a key that repeats gathers its values.
func (c *converter) mapFromPairs(list syntax.Value, element abi.Type) syntax.Value {
	object := syntax.Value{Kind: abi.Object, Range: list.Range}
	if len(list.Items)%2 != 0 {
		c.fail(list, errors.New(`expected a map such as { key = "value" }, or a list with a value after each key`))
		return object
	}
	_, takesList := element.List()
	places := map[string]int{}
	for pair := range slices.Chunk(list.Items, 2) {
		key, value := pair[0], pair[1]
		switch i, repeats := places[key.Text]; {
		case !key.IsScalar():
			c.fail(key, fmt.Errorf("expected a key, not %s", describeKind(key.Kind)))
		case !repeats:
			places[key.Text] = len(object.Keys)
			object.Keys = append(object.Keys, key)
			object.Items = append(object.Items, value)
		case takesList || element == abi.TypeAny:
			object.Items[i] = syntax.Value{Kind: abi.Array, Items: slices.Concat(itemsOf(object.Items[i]), itemsOf(value)), Range: list.Range}
		default:
			c.fail(key, fmt.Errorf("the key %q is repeated, and takes only one value", key.Text))
		}
	}
	return object
}

// itemsOf takes a single value for a list of one.
func itemsOf(written syntax.Value) []syntax.Value {
	if written.Kind == abi.Array {
		return written.Items
	}
	return []syntax.Value{written}
}

func (c *converter) object(written syntax.Value, element abi.Type) event.Value {
	if written.Kind != abi.Object {
		return c.fail(written, fmt.Errorf(`expected a map such as { key = "value" }, not %s`, describeKind(written.Kind)))
	}
	object := c.arena.Object()
	for i, item := range written.Items {
		if item.Kind != abi.Null || element == abi.TypeAny {
			object = c.arena.Put(object, written.Keys[i].Text, c.convert(item, element))
		}
	}
	return object
}

func (c *converter) anything(written syntax.Value) event.Value {
	switch written.Kind {
	case abi.Array:
		return c.list(written, abi.TypeAny)
	case abi.Object:
		return c.object(written, abi.TypeAny)
	case abi.String:
		return event.String(written.Text)
	case abi.Number:
		return event.Number(written.Text)
	case abi.True, abi.False:
		return event.Bool(written.Kind == abi.True)
	}
	return event.Null()
}

func (c *converter) scalar(text string, t abi.Type) (v event.Value, err error) {
	switch t {
	case abi.TypeString, abi.TypeSecret:
		return event.String(text), nil
	case abi.TypeField:
		_, err = sprintf.CompileField(text)
		return event.String(flattenField(text)), err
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

// flattenField spells [[a][b]] as [a][b], since a plugin may compare or split a field's name as text.
func flattenField(reference string) string {
	path, ok := event.AppendPath(nil, reference)
	if !ok || !strings.Contains(reference, "[[") || strings.Contains(reference, "%{") {
		return reference
	}
	return path.String()
}

func parseBool(text string) (truth, ok bool) {
	text = strings.ToLower(strings.TrimSpace(text))
	return text == "true", text == "true" || text == "false"
}

func parseNumber(text string) (*big.Rat, bool) {
	text = strings.TrimSpace(text)
	if len(text) > syntax.MaxDigits || !numberPattern.MatchString(text) {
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
	case abi.TypeExpression:
		return "an expression"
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
