package service

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/shared"
	"github.com/wasmpipe/wasmpipe/runtime/internal/text/grok"
	"github.com/wasmpipe/wasmpipe/runtime/internal/text/regex"
)

const maxCachedPatterns = 1024

// The keys of patterns in the table of shared resources.
type (
	regexKey string
	// libraryKey is the digest of a request's options, with their files and definitions.
	libraryKey [sha256.Size]byte
	grokKey    struct {
		library    libraryKey
		expression string
	}
)

// patternCache is one session's patterns that come from events. They are too many and too
// short-lived to share, and are looked up too often for a lock. It forgets everything when it is full.
type patternCache struct {
	patterns map[string]*pattern
	size     int
}

func (c *patternCache) put(key string, p *pattern, limit int) {
	size := len(key) + p.regexp.Size()
	c.size += size
	if c.patterns == nil || len(c.patterns) >= maxCachedPatterns || c.size > limit {
		c.patterns = map[string]*pattern{}
		c.size = size
	}
	c.patterns[key] = p
}

// pattern is a compiled regular expression. It is immutable.
type pattern struct {
	regexp *regex.Regexp
	groups []group
}

type group struct{ name, conversion string }

func newPattern(expression string) (*pattern, error) {
	re, err := regex.Compile(expression, regex.Options{})
	if err != nil {
		return nil, err
	}
	p := &pattern{regexp: re}
	for _, name := range re.GroupNames() {
		p.groups = append(p.groups, group{name: name})
	}
	return p, nil
}

func newLibrary(options abi.Value) (*grok.Library, error) {
	library := grok.NewLibrary()
	if isECS := options.Get("ecs").Kind == abi.True; options.Get("logstash_names").Kind == abi.True {
		library.UseLogstashNames(isECS)
	} else if isECS {
		library.UseECS()
	}
	names := slices.Collect(options.Get("file_names").Items())
	for i, file := range slices.Collect(options.Get("files").Items()) {
		name := fmt.Sprint("pattern file ", i+1)
		if i < len(names) {
			name = textOf(names[i])
		}
		if err := library.LoadFile(name, textOf(file)); err != nil {
			return nil, err
		}
	}
	for name, definition := range options.Get("definitions").Members() {
		library.Define(string(name), textOf(definition))
	}
	return library, nil
}

func newGrokPattern(library *grok.Library, expression string, options abi.Value) (*pattern, error) {
	compiled, err := library.Compile(expression, grok.Options{CaptureUnnamed: options.Get("capture_unnamed").Kind == abi.True})
	if err != nil {
		return nil, err
	}
	p := &pattern{compiled.Regexp, make([]group, len(compiled.Regexp.GroupNames()))}
	for _, c := range compiled.Captures {
		p.groups[c.Group] = group{c.Field, [...]string{grok.String: "", grok.Int: "int", grok.Float: "float"}[c.Type]}
	}
	return p, nil
}

func (s *Session) temporaryPattern(expression string) (*pattern, error) {
	if p := s.temporary.patterns[expression]; p != nil {
		return p, nil
	}
	expression = strings.Clone(expression)
	p, err := newPattern(expression)
	s.checkLimits()
	if err != nil {
		return nil, refused(err)
	}
	s.temporary.put(expression, p, s.plugin.Budget/16)
	return p, nil
}

func compilePattern(s *Session, r request) error {
	expression := r.view()
	if r.more() && r.bool() {
		p, err := s.temporaryPattern(expression)
		if err == nil {
			s.reply.Null()
			s.appendGroups(p)
		}
		return err
	}
	expression = strings.Clone(expression)
	p, err := shared.Get(s.resources, regexKey(expression), func() (*pattern, error) { return newPattern(expression) })
	return s.replyPattern(p, len(expression), err)
}

func compileGrok(s *Session, r request) error {
	expression := r.text()
	options := r.nextOf(abi.Object, "an object")
	key := libraryKey(sha256.Sum256(options.Data))
	isCharged := s.resources.Holds(key)
	library, err := shared.Get(s.resources, key, func() (*grok.Library, error) { return newLibrary(options) })
	if err != nil {
		return refused(err)
	}
	if !isCharged {
		s.retained += len(options.Data) + handleOverhead
	}
	p, err := shared.Get(s.resources, grokKey{key, expression}, func() (*pattern, error) { return newGrokPattern(library, expression, options) })
	return s.replyPattern(p, len(expression), err)
}

func (s *Session) replyPattern(p *pattern, size int, err error) error {
	s.checkLimits()
	if err == nil {
		s.reply.Handle(s.keep(p, size+p.regexp.Size()))
		s.appendGroups(p)
	}
	return refused(err)
}

func (s *Session) appendGroups(p *pattern) {
	for _, g := range p.groups {
		s.reply.String(g.name)
		s.reply.String(g.conversion)
	}
}

func findPattern(s *Session, r request) error {
	jobs := s.jobsOf(&r, s.scratch, true)
	var p *pattern
	if given := r.next(); given.Kind != abi.String {
		p = lookupAs[*pattern](s, given, "a pattern")
	} else {
		var err error
		if p, err = s.temporaryPattern(textOf(given)); err != nil {
			return err
		}
	}
	limit := int(r.int())
	from := 0
	if r.more() {
		from = int(min(max(r.int(), 0), abi.MaxPayload+1))
	}

	ends, spans := s.words[0][:0], s.words[1][:0]
	mark := s.reply.Begin(abi.Bytes)
	for jobs.next() {
		status := jobs.scalarStatus()
		if status == abi.StatusOK {
			spans, status = s.findAll(spans, p.regexp, jobs.value.Text(), from, limit)
		}
		s.reply = append(s.reply, byte(status))
		ends = binary.LittleEndian.AppendUint32(ends, uint32(len(spans)/4))
	}
	s.reply.End(mark)
	s.reply.Value(abi.Value{Kind: abi.Bytes, Data: ends})
	s.reply.Value(abi.Value{Kind: abi.Bytes, Data: spans})
	s.words = [2][]byte{ends, spans}
	return nil
}

// findAll appends the spans of successive matches, which share one step budget.
func (s *Session) findAll(spans []byte, re *regex.Regexp, subject string, from, limit int) ([]byte, abi.Status) {
	first := len(spans)
	budget := regex.DefaultBudget(len(subject))
	status := abi.StatusNoMatch
	for found := 0; from <= len(subject) && (limit <= 0 || found < limit); found++ {
		result := s.matcher.Find(re, subject, from, budget)
		budget -= s.matcher.Steps()
		s.spend(editWork + s.matcher.Steps())
		if result == regex.OutOfSteps {
			return spans[:first], abi.StatusTimeout
		}
		if result == regex.NoMatch {
			break
		}
		match := s.matcher.Spans()
		for _, offset := range match {
			spans = binary.LittleEndian.AppendUint32(spans, uint32(offset))
		}
		if len(spans) > s.plugin.Budget {
			s.overBudget()
		}
		status = abi.StatusOK
		from = int(match[1])
		if match[0] == match[1] {
			_, width := utf8.DecodeRuneInString(subject[from:])
			from += max(width, 1)
		}
	}
	return spans, status
}
