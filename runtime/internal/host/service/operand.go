package service

import (
	"strings"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event/sprintf"
	"github.com/wasmpipe/wasmpipe/runtime/internal/host/wire"
	"github.com/wasmpipe/wasmpipe/runtime/internal/plugin"
)

// place is a field as a guest names it: a compiled one, steps, or both.
type place struct {
	base  *sprintf.Field
	steps event.Path
}

// placeOf appends any steps, which alias v, to buffer.
func (s *Session) placeOf(v abi.Value, buffer *event.Path) place {
	if v.Kind == abi.Handle {
		return place{base: lookupAs[*sprintf.Field](s, v, "a field")}
	}
	if v.Kind != abi.Path {
		violate("a field was expected, not a value of kind %d", v.Kind)
	}
	p := place{steps: (*buffer)[:0]}
	for steps := request(v.Data); steps.more(); {
		switch step := steps.next(); {
		case step.Kind == abi.Handle && p.base == nil && len(p.steps) == 0:
			p.base = lookupAs[*sprintf.Field](s, step, "a field")
		case step.Kind == abi.String:
			p.steps = append(p.steps, wire.Text(step.Data))
		case step.Kind == abi.Bytes:
			p.steps, _ = event.AppendPath(p.steps, wire.Text(step.Data))
		default:
			violate("a path cannot have a step of kind %d there", step.Kind)
		}
		if len(p.steps) > 2*event.MaxDepth {
			violate("a path has too many steps")
		}
	}
	*buffer = p.steps
	return p
}

// key returns the key of a plain top-level field, which edits and reads have a fast path for.
func (p *place) key() (event.Key, bool) {
	if p.base == nil {
		return p.steps.Key()
	}
	key, ok := p.base.Key()
	return key, ok && len(p.steps) == 0
}

func (s *Session) get(p *place, e *event.Event) event.Value {
	if key, ok := p.key(); ok {
		return e.GetKey(key)
	}
	return e.Get(s.path(p, e, &s.joined[1]))
}

// lastingPlace is like placeOf, but copies v, so that the place can outlive the request.
func (s *Session) lastingPlace(v abi.Value) place {
	s.retained += len(v.Data) + handleOverhead
	s.checkBudget()
	return s.placeOf(abi.Value{Kind: v.Kind, Data: []byte(string(v.Data))}, new(event.Path))
}

// path returns where p is in e. It may be in buffer, and so last until that is used again.
func (s *Session) path(p *place, e *event.Event, buffer *event.Path) event.Path {
	path := p.steps
	if p.base != nil {
		path = p.base.Path(e, s.plugin.Now)
		if len(p.steps) > 0 {
			*buffer = append(append((*buffer)[:0], path...), p.steps...)
			path = *buffer
		}
	}
	if len(path) > 1 {
		s.work += nestedWork
	}
	return path
}

// target is like path, for a field that is about to be set. It charges for the keys that the event gains.
func (s *Session) target(p *place, e *event.Event) event.Path {
	path := s.path(p, e, &s.joined[0])
	for _, key := range path {
		s.charged += len(key)
		s.work += len(key)
	}
	return path
}

// template is a compiled template and what to do about missing fields.
type template struct {
	*sprintf.Template
	strict bool
	size   int // roughly, in bytes; also charged as work for each expansion, however short its result
}

// operand is a value as a guest gives it: a literal, a field's value, a template's text or an expression's result.
type operand struct {
	isField    bool
	place      place
	template   *template
	expression plugin.Evaluator
	literal    event.Value
}

// operandOf returns an operand that aliases v and buffer, with any container in arena.
func (s *Session) operandOf(v abi.Value, arena *event.Arena, buffer *event.Path) operand {
	switch v.Kind {
	case abi.Handle:
		switch source := s.lookup(v).(type) {
		case *template:
			return operand{template: source}
		case plugin.Evaluator:
			return operand{expression: source}
		}
		fallthrough
	case abi.Path:
		return operand{isField: true, place: s.placeOf(v, buffer)}
	}
	return operand{literal: s.literalOf(v, arena)}
}

func (s *Session) literalOf(v abi.Value, arena *event.Arena) event.Value {
	s.checkExpansion(v.Kind, event.View(v.Data))
	literal, err := wire.Decode(arena, v)
	if err != nil {
		violate("%v", err)
	}
	return literal
}

func (s *Session) evaluate(o *operand, e *event.Event) event.Value {
	switch {
	case o.isField:
		return s.get(&o.place, e)
	case o.expression != nil:
		v, _ := s.compute(o.expression, e, s.call.Arena)
		return v
	case o.template != nil:
		text, complete := o.template.Render(e, s.plugin.Now)
		s.spend(o.template.size + len(text))
		if o.template.strict && !complete {
			return event.Value{}
		}
		return event.String(text)
	}
	return o.literal
}

func compileField(s *Session, r request) error {
	reference := r.text()
	size := s.affordable(32*len(reference) + handleOverhead*strings.Count(reference, "%{"))
	field, err := sprintf.CompileField(reference)
	if err == nil {
		field.Limit(s.plugin.Budget)
		s.reply.Handle(s.keep(&field, size))
	}
	return refused(err)
}

func compileTemplate(s *Session, r request) error {
	text := r.text()
	use := r.view()
	var escape sprintf.Escape
	switch use {
	case "text", "name":
	case "path":
		escape = sprintf.PathSegment
	case "url":
		escape = sprintf.URLPart
	default:
		violate("a template cannot be for %q", use)
	}
	size := s.affordable(len(text) + handleOverhead*strings.Count(text, "%{"))
	compiled, err := sprintf.CompileEscaped(text, escape)
	if err == nil {
		compiled.Limit(s.plugin.Budget)
		s.reply.Handle(s.keep(&template{compiled, use != "text", size}, size))
	}
	return refused(err)
}
