package codec

import (
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/text/grok"
	"github.com/wasmpipe/wasmpipe/runtime/internal/text/regex"
)

const (
	tagMaxLines = "multiline_codec_max_lines_reached"
	tagMaxBytes = "multiline_codec_max_bytes_reached"
)

type multilineOptions struct {
	pattern            *regex.Regexp
	negate, joinsNext  bool
	maxLines, maxBytes int
	tag                string
	idle               time.Duration
}

func newMultilineOptions(spec Spec) (*multilineOptions, error) {
	o := &multilineOptions{
		negate:    spec.Options.Get("negate").Kind() == abi.True,
		joinsNext: spec.Options.Get("what").Text() == "next",
		tag:       textOption(spec.Options, "multiline_tag", defaultMultilineTag),
	}
	var err error
	if o.maxLines, err = strconv.Atoi(textOption(spec.Options, "max_lines", strconv.Itoa(defaultMaxLines))); err != nil || o.maxLines < 1 {
		return nil, errors.New("max_lines must be 1 or more")
	}
	if o.maxBytes, err = sizeOption(spec.Options, "max_bytes"); err != nil {
		return nil, err
	}
	interval := textOption(spec.Options, "auto_flush_interval", defaultFlushInterval)
	if event.IsNumber(interval) {
		interval += "s"
	}
	if o.idle, err = time.ParseDuration(interval); err != nil || o.idle <= 0 {
		return nil, errors.New(`auto_flush_interval must be a number of seconds above 0, or a duration such as "500ms"`)
	}
	library := grok.NewLibrary()
	for _, path := range spec.Sources() {
		if err := library.LoadPath(path); err != nil {
			return nil, fmt.Errorf("patterns_dir: %w", err)
		}
	}
	compiled, err := library.Compile(spec.Options.Get("pattern").Text(), grok.Options{})
	if err != nil {
		return nil, fmt.Errorf("pattern: %w", err)
	}
	o.pattern = compiled.Regexp
	return o, nil
}

// multiliner joins lines that belong together, such as those of a stack trace.
type multiliner struct {
	*multilineOptions
	next    func(*item)
	matcher regex.Matcher
	groups  [streamCount]group
}

type group struct {
	held
	lines int
}

func (m *multiliner) take(line *item) {
	g := &m.groups[line.stream]
	text := event.View(line.text)
	joins := (m.matcher.Find(m.pattern, text, 0, regex.DefaultBudget(len(text))) == regex.Match) != m.negate
	if !joins && !m.joinsNext {
		m.release(g)
	}
	if g.isOpen {
		g.text = append(g.text, '\n')
	} else {
		g.open(line)
		g.lines = 0
	}
	g.text = append(g.text, line.text...)
	g.isCut = g.isCut || line.isCut
	g.grown = time.Time{}
	g.lines++
	switch {
	case !joins && m.joinsNext:
		m.release(g)
	case g.lines > m.maxLines:
		m.release(g, tagMaxLines)
	case len(g.text) >= m.maxBytes:
		m.release(g, tagMaxBytes)
	}
}

func (m *multiliner) release(g *group, tags ...string) {
	if !g.isOpen {
		return
	}
	if g.lines > 1 && m.tag != "" {
		g.tags = append(g.tags, m.tag)
	}
	g.tags = append(g.tags, tags...)
	g.isOpen = false
	m.next(&g.item)
}

func (m *multiliner) flushIdle(now time.Time) {
	for i := range m.groups {
		if g := &m.groups[i]; g.hasWaited(m.idle, now) {
			m.release(g)
		}
	}
}

func (m *multiliner) flushAll() {
	for i := range m.groups {
		m.release(&m.groups[i])
	}
}
