package syslog

import (
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/text/grok"
	"github.com/wasmpipe/wasmpipe/runtime/internal/text/regex"
	"github.com/wasmpipe/wasmpipe/runtime/internal/text/timefmt"
)

// PatternSettings say how to read messages with a grok pattern, as Logstash's input does.
type PatternSettings struct {
	Pattern, Field string
	// ECS chooses the names of the Elastic Common Schema.
	ECS, UsesLabels bool
	ServiceType     string
	// Facilities and Severities are nil for the usual labels.
	Facilities, Severities []string
	// NewEvent applies the input's codec to a message.
	NewEvent func(arena *event.Arena, text string, now time.Time) *event.Event
}

// Pattern is safe for concurrent use.
type Pattern struct {
	PatternSettings
	parser   *Parser
	compiled *grok.Pattern
	subject  event.Path
	// targets has the field of each capture.
	targets                                                    []event.Path
	priority, facility, severity, facilityLabel, severityLabel event.Path
	workspaces                                                 sync.Pool
}

type workspace struct {
	arena   *event.Arena
	matcher regex.Matcher
}

// NewPattern compiles a pattern, whose times are in the parser's zone.
func (p *Parser) NewPattern(settings PatternSettings) (*Pattern, error) {
	library := grok.NewLibrary()
	library.UseLogstashNames(settings.ECS)
	compiled, err := library.Compile(settings.Pattern, grok.Options{})
	if err != nil {
		return nil, err
	}
	pathOf := func(reference string) event.Path {
		path, _ := event.AppendPath(nil, reference) // a malformed reference is one key
		return path
	}
	named := func(classic, ecs string) event.Path {
		if settings.ECS {
			return pathOf("[log][syslog]" + ecs)
		}
		return pathOf(classic)
	}
	pattern := &Pattern{
		PatternSettings: settings, parser: p, compiled: compiled, subject: pathOf(settings.Field),
		priority: named("priority", "[priority]"), facility: named("facility", "[facility][code]"), severity: named("severity", "[severity][code]"),
		facilityLabel: named("facility_label", "[facility][name]"), severityLabel: named("severity_label", "[severity][name]"),
	}
	for _, capture := range compiled.Captures {
		pattern.targets = append(pattern.targets, pathOf(capture.Field))
	}
	if pattern.Facilities == nil {
		pattern.Facilities = facilityLabels[:]
	}
	if pattern.Severities == nil {
		pattern.Severities = severityLabels[:]
	}
	pattern.workspaces.New = func() any { return &workspace{arena: event.NewArena()} }
	return pattern, nil
}

// set leaves out a field that a capture or the codec has left no room for.
func set(e *event.Event, path event.Path, v event.Value) { _ = e.Set(path, v) }

// AppendJSON appends the event for a message. One that does not match is kept whole, and tagged.
func (p *Pattern) AppendJSON(data []byte, text string, isCut bool, now time.Time) []byte {
	w := p.workspaces.Get().(*workspace)
	defer p.workspaces.Put(w)
	defer w.arena.Reset()
	e := p.NewEvent(w.arena, text, now)
	subject := e.Get(p.subject)
	if p.ECS {
		set(e, event.Path{"event", "original"}, subject)
		set(e, event.Path{"service", "type"}, event.String(p.ServiceType))
	}
	priority := defaultPriority
	if p.extract(w, e, subject.Text()) {
		// As in Logstash, a pattern that captures no priority gives 0.
		priority, _ = strconv.Atoi(e.Get(p.priority).Text())
		p.setTime(e, now)
	} else {
		e.Tag(TagFailure)
	}
	p.setPriority(e, max(priority, 0))
	if isCut {
		e.Tag(event.TagTruncated)
	}
	return e.AppendStored(data)
}

func (p *Pattern) extract(w *workspace, e *event.Event, subject string) bool {
	if w.matcher.Find(p.compiled.Regexp, subject, 0, regex.DefaultBudget(len(subject))) != regex.Match {
		return false
	}
	spans := w.matcher.Spans()
	for i, capture := range p.compiled.Captures {
		start, end := spans[2*capture.Group], spans[2*capture.Group+1]
		if start == end {
			continue
		}
		v := capture.Type.Convert(w.arena, subject[start:end])
		if slices.Equal(p.targets[i], p.subject) {
			set(e, p.subject, v)
		} else {
			_ = e.Add(p.targets[i], v) // as for set
		}
	}
	return true
}

func (p *Pattern) setTime(e *event.Event, now time.Time) {
	field := event.Path{"timestamp"}
	set(e, field, e.Get(event.Path{"timestamp8601"}))
	written := e.Get(field)
	if !written.Exists() {
		return
	}
	t, ok := timefmt.ParseISO8601(written.Text(), p.parser.zone)
	if !ok {
		var found stamp
		found, _, ok = p.parser.parseStamp(written.Text(), p.parser.zone, now)
		t = found.time
	}
	if ok {
		set(e, event.Path{event.KeyTimestamp}, e.Arena().Time(t))
	} else {
		e.Tag("_dateparsefailure")
	}
	if p.ECS {
		e.Remove(field)
	}
}

func (p *Pattern) setPriority(e *event.Event, priority int) {
	facility, severity := priority>>3, priority&7
	set(e, p.priority, e.Arena().Int(int64(priority)))
	set(e, p.facility, e.Arena().Int(int64(facility)))
	set(e, p.severity, e.Arena().Int(int64(severity)))
	if p.UsesLabels && facility < len(p.Facilities) {
		set(e, p.facilityLabel, event.String(p.Facilities[facility]))
	}
	if p.UsesLabels && severity < len(p.Severities) {
		set(e, p.severityLabel, event.String(p.Severities[severity]))
	}
}
