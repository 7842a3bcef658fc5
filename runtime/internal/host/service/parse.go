package service

import (
	"errors"
	"time"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/shared"
	"github.com/wasmpipe/wasmpipe/runtime/internal/text/timefmt"
)

func parseJSON(s *Session, r request) error {
	arena := s.call.Arena
	jobs := s.jobsOf(&r, arena, false)
	target := s.placeOf(r.next(), &s.steps[0])
	now := arena.Time(s.plugin.Now())
	jobs.assignEach(func() abi.Status {
		if jobs.value.Kind() != abi.String {
			return abi.StatusWrongType
		}
		text := jobs.value.Text()
		s.charge(len(text))
		s.checkExpansion(abi.JSON, text)
		parsed, ok := arena.ParseJSON(text)
		switch path := s.target(&target, jobs.event); {
		case !ok:
			return abi.StatusNoMatch
		case len(path) > 0:
			return statusOf(jobs.event.Set(path, parsed))
		case parsed.Kind() != abi.Object:
			return abi.StatusUnassignable
		}
		jobs.event.Merge(parsed, now)
		return abi.StatusOK
	})
	return nil
}

// timeParser is a list of formats and the zone of times that name none.
type timeParser struct {
	formats []*timefmt.Parser
	zone    *time.Location
	// zoneOf, if set, gives each event's zone instead.
	zoneOf   *template
	decimals int
}

type timeFormatKey struct{ format, locale string }

func compileTime(s *Session, r request) (err error) {
	const bytesPerFormat = 16 << 10
	p := &timeParser{zone: time.Local, decimals: 3}
	formats := r.array()
	locale := r.text()
	var unusable []error
	for formats.more() {
		key := timeFormatKey{formats.text(), locale}
		format, err := shared.Get(s.resources, key, func() (*timefmt.Parser, error) { return timefmt.NewParser(key.format, locale) })
		s.retained += bytesPerFormat
		s.checkLimits()
		if strftime := (*timefmt.StrftimeError)(nil); errors.As(err, &strftime) {
			unusable = append(unusable, err)
			continue
		} else if err != nil {
			return refused(err)
		}
		p.formats = append(p.formats, format)
	}
	if len(p.formats) == 0 && len(unusable) > 0 {
		return refused(unusable[0])
	}
	for _, err := range unusable {
		s.plugin.warnOnce("Ignoring a format: " + err.Error())
	}
	if zone := r.next(); zone.Kind == abi.Handle {
		p.zoneOf = lookupAs[*template](s, zone, "a template")
	} else if name := textOf(zone); name != "" {
		if p.zone, err = timefmt.LoadZone(name); err != nil {
			return refused(err)
		}
	}
	if r.more() {
		p.decimals = min(max(int(r.int()), 0), 9)
	}
	s.reply.Handle(s.keep(p, 0))
	return nil
}

func parseTime(s *Session, r request) error {
	jobs := s.jobsOf(&r, s.call.Arena, false)
	target := s.placeOf(r.next(), &s.steps[0])
	p := lookupAs[*timeParser](s, r.next(), "a time parser")
	now := s.plugin.Now()
	jobs.assignEach(func() abi.Status {
		zone := s.zoneFor(p, jobs.event)
		text := jobs.value.Text()
		if zone == nil {
			return abi.StatusNoMatch
		}
		for _, format := range p.formats {
			s.spend(editWork + len(text))
			if t, ok := format.ParseDecimals(text, jobs.value.Kind() == abi.Number, zone, now, p.decimals); ok {
				return statusOf(jobs.event.SetTime(s.target(&target, jobs.event), t))
			}
		}
		return abi.StatusNoMatch
	})
	return nil
}

func (s *Session) zoneFor(p *timeParser, e *event.Event) *time.Location {
	if p.zoneOf == nil {
		return p.zone
	}
	name, _ := p.zoneOf.Render(e, s.plugin.Now)
	zone, err := timefmt.LoadZone(name)
	if err != nil {
		return nil
	}
	return zone
}
