package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/config/syntax"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
)

// CheckSchema says what is wrong with the options of a manifest's entry.
func CheckSchema(p *abi.Plugin) error {
	var errs []error
	arena := event.NewArena()
	seen := map[string]bool{}
	for i := range p.Options {
		option := &p.Options[i]
		err := checkOption(arena, option)
		if seen[option.Name] {
			err = errors.New("it is listed twice")
		} else if _, ok := p.Unsupported[option.Name]; ok {
			err = errors.New("it is also listed as unsupported")
		}
		seen[option.Name] = true
		if err != nil {
			errs = append(errs, fmt.Errorf("plugin %q, option %q: %w", p.Name, option.Name, err))
		}
	}
	if _, err := defaultBuffer(p); err != nil {
		errs = append(errs, fmt.Errorf("plugin %q, buffer: %w", p.Name, err))
	}
	return errors.Join(errs...)
}

func checkOption(arena *event.Arena, option *abi.Option) error {
	const longestType = 200
	switch {
	case !syntax.IsIdentifier(option.Name):
		return errors.New("its name must start with a letter, and go on with letters, digits, _ and -")
	case abi.IsReserved(option.Name):
		return errors.New("the host owns that name")
	case len(option.Type) > longestType || expectation(elementType(option.Type)) == "":
		return fmt.Errorf("unknown type %.200q", option.Type)
	case len(option.Choices) > 0 && slices.Contains([]abi.Type{abi.TypeAny, abi.TypeSecret, abi.TypeExpression}, elementType(option.Type)):
		return fmt.Errorf("the type %s cannot have choices", option.Type)
	}
	if option.Grant != "" {
		grants := []abi.Grant{abi.GrantHTTP, abi.GrantTCP, abi.GrantKafka, abi.GrantDNS, abi.GrantFileRead, abi.GrantFileWrite, abi.GrantS3Bucket, abi.GrantS3Region, abi.GrantS3Endpoint}
		if !slices.Contains(grants, option.Grant) {
			return fmt.Errorf("unknown grant %q", option.Grant)
		}
		t := option.Type
		if element, ok := t.List(); ok {
			t = element
		}
		if t != abi.TypeString && t != abi.TypeTemplate {
			return fmt.Errorf("a grant needs a string, a template or a list of them, not %s", option.Type)
		}
	}
	_, err := defaultOf(arena, option)
	return err
}

// defaultOf returns a missing value for an option without a default.
func defaultOf(arena *event.Arena, option *abi.Option) (event.Value, error) {
	if option.Default == nil {
		return event.Value{}, nil
	}
	text, err := json.Marshal(option.Default)
	if err != nil {
		return event.Value{}, fmt.Errorf("its default is not JSON: %w", err)
	}
	parsed, ok := arena.ParseJSON(string(text))
	if !ok {
		return event.Value{}, errors.New("its default nests too deeply")
	}
	if !parsed.Exists() {
		return event.Value{}, nil
	}
	rule := ruleFor(option)
	rule.name = "its default does not fit"
	v, errs := rule.apply(arena, fromEvent(parsed))
	if len(errs) > 0 {
		return v, errors.New(errs[0].Message)
	}
	return v, nil
}

// Options checks an object of options that come from no file, and adds the defaults.
func Options(arena *event.Arena, schema *abi.Plugin, given event.Value) (event.Value, error) {
	options := arena.Object()
	for i := range schema.Options {
		option := &schema.Options[i]
		v, err := defaultOf(arena, option)
		if written := given.Get(option.Name); written.Exists() {
			var errs []syntax.Error
			v, errs = ruleFor(option).apply(arena, fromEvent(written))
			if len(errs) > 0 {
				err = errors.New(errs[0].Message)
			}
		}
		if err != nil {
			return v, err
		}
		if v.Exists() {
			options = arena.Put(options, option.Name, v)
		}
	}
	return options, nil
}

func fromEvent(v event.Value) syntax.Value {
	d := syntax.Value{Kind: v.Kind(), Text: v.Text()}
	for key, item := range v.All() {
		d.Items = append(d.Items, fromEvent(item))
		if d.Kind == abi.Object {
			d.Keys = append(d.Keys, syntax.Value{Kind: abi.String, Text: key})
		}
	}
	return d
}

// options reads what a schema lists into block: what was written, in source order, then the defaults.
func (b *body) options(schema *abi.Plugin, block *Block) {
	written := map[string]event.Value{}
	var defaults []*abi.Option
	for i := range schema.Options {
		option := &schema.Options[i]
		switch v, ok := b.option(option, block); {
		case !ok:
		case v.Exists():
			written[option.Name] = v
		case option.Required:
			b.lacking = append(b.lacking, lack{option.Name, syntax.Error{Range: block.Range, Message: b.needs(option)}})
		default:
			defaults = append(defaults, option)
		}
	}
	block.Options = b.arena.Object()
	for _, attribute := range b.tree.Attributes {
		if v, ok := written[attribute.Name]; ok {
			block.Options = b.arena.Put(block.Options, attribute.Name, v)
			block.Written[attribute.Name] = attribute.Range
		}
	}
	for _, option := range defaults {
		if v, err := defaultOf(b.arena, option); err != nil {
			b.errorf(block.Range, "%s, option %q: %v", b.owner, option.Name, err)
		} else if v.Exists() {
			block.Options = b.arena.Put(block.Options, option.Name, v)
		}
	}
	for name, advice := range schema.Unsupported {
		b.refuseName(name, advice)
	}
}

// option is value for a plugin's option.
func (b *body) option(option *abi.Option, block *Block) (event.Value, bool) {
	if elementType(option.Type) == abi.TypeExpression {
		return b.expressions(option, block)
	}
	return b.value(ruleFor(option))
}

func (b *body) needs(option *abi.Option) string {
	message := fmt.Sprintf("%s needs the option %q", b.owner, option.Name)
	if option.Description != "" {
		message += ": " + option.Description
	}
	return message
}

// refuseName sets the advice for a name that users may expect here.
func (b *body) refuseName(name, advice string) {
	if b.advice == nil {
		b.advice = map[string]string{}
	}
	b.advice[name] = advice
}
