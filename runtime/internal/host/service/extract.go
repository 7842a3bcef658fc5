package service

import (
	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/text/grok"
	"github.com/wasmpipe/wasmpipe/runtime/internal/text/regex"
)

// extractor is a pattern and the fields that its groups go to.
type extractor struct {
	regexp   *regex.Regexp
	captures []capture
	keyBytes int // what the captures' names add to an event
}

type capture struct {
	group             int
	target            place
	convert           func(*event.Arena, string) event.Value // nil for text
	gather, keepEmpty bool
	key               event.Key
	hasKey            bool
}

func bindPattern(s *Session, r request) error {
	p := lookupAs[*pattern](s, r.next(), "a pattern")
	x := &extractor{regexp: p.regexp}
	for r.more() {
		c := capture{group: int(r.int()), target: s.lastingPlace(r.next())}
		if c.group < 0 || c.group >= len(p.groups) {
			violate("the pattern has no group %d", c.group)
		}
		switch conversion := r.view(); conversion {
		case "":
		case "int":
			c.convert = grok.Int.Convert
		case "float":
			c.convert = grok.Float.Convert
		default:
			violate("a capture cannot become %q", conversion)
		}
		c.gather = r.bool()
		c.keepEmpty = r.bool()
		c.key, c.hasKey = c.target.key()
		x.captures = append(x.captures, c)
		x.keyBytes += 1 + len(c.key.String())
	}
	s.reply.Handle(s.keep(x, 0))
	return nil
}

func extract(s *Session, r request) error {
	jobs := s.jobsOf(&r, s.call.Arena, false)
	var few [8]*extractor
	extractors := few[:0]
	for r.more() {
		extractors = append(extractors, lookupAs[*extractor](s, r.next(), "an extractor"))
	}
	jobs.assignEach(func() abi.Status {
		subject := jobs.value.Text()
		budget := regex.DefaultBudget(len(subject))
		for _, x := range extractors {
			result := s.matcher.Find(x.regexp, subject, 0, budget)
			s.spend(editWork + s.matcher.Steps())
			switch result {
			case regex.Match:
				return s.assignCaptures(x, jobs.event, subject)
			case regex.OutOfSteps:
				return abi.StatusTimeout
			}
		}
		return abi.StatusNoMatch
	})
	return nil
}

func (s *Session) assignCaptures(x *extractor, e *event.Event, subject string) abi.Status {
	spans := s.matcher.Spans()
	status := abi.StatusOK
	size := x.keyBytes
	e.Reserve(len(x.captures))
	for i := range x.captures {
		c := &x.captures[i]
		start, end := spans[2*c.group], spans[2*c.group+1]
		var v event.Value
		switch {
		case start >= 0 && c.convert != nil:
			v = c.convert(e.Arena(), subject[start:end])
		case start < end || start >= 0 && c.keepEmpty:
			v = event.String(subject[start:end])
		case c.keepEmpty:
			v = event.Null()
		default:
			continue
		}
		size += int(end - start)
		switch {
		case c.hasKey && !c.gather:
			e.SetKey(c.key, v)
		case c.hasKey && e.SetNewKey(c.key, v):
		case c.assign(e, s.target(&c.target, e), v) != nil:
			status = abi.StatusUnassignable
		}
	}
	s.charge(size)
	return status
}

func (c *capture) assign(e *event.Event, path event.Path, v event.Value) error {
	if c.gather {
		switch e.Get(path).Kind() {
		case abi.Missing, abi.Null:
		case abi.String, abi.Array:
			return e.Add(path, v)
		default:
			return nil
		}
	}
	return e.Set(path, v)
}
