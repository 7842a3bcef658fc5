package sdk

import "github.com/wasmpipe/wasmpipe/abi"

// Pattern is a regular expression in Ruby's syntax, which the host matches.
type Pattern struct {
	handle uint32
	// source stands in for the handle of a pattern that came from an event.
	source []byte
	// Groups describes the groups. The first is the whole match.
	Groups []Group
}

// Group is a pattern's group: its name, or for grok its field, and grok's type for it.
type Group struct {
	Name string
	// Type is "", "int" or "float".
	Type string
}

// NewPattern compiles a regular expression. Call it while configuring.
func NewPattern(expression string) (*Pattern, error) {
	newRequest().String(expression)
	return compilePattern(abi.ServicePatternCompile)
}

// Grok is a grok pattern and what it may refer to besides the bundled patterns.
type Grok struct {
	Pattern string
	// Files are the texts of pattern files. Definitions override them.
	Files       []string
	Definitions Map[string]
	// CaptureUnnamed captures %{NAME} too, under NAME.
	CaptureUnnamed bool
	// ECS makes the bundled patterns give Elastic Common Schema's field names.
	ECS bool
	// FileNames are what errors call the Files, in the same order.
	FileNames []string
	// LogstashNames makes all bundled patterns give the names that Logstash's do, classic or ECS.
	LogstashNames bool
}

// Compile compiles the pattern. Call it while configuring.
func (g Grok) Compile() (*Pattern, error) {
	r := newRequest()
	r.String(g.Pattern)
	options := r.Begin(abi.Object)
	r.String("files")
	appendStrings(r, g.Files)
	r.String("file_names")
	appendStrings(r, g.FileNames)
	r.String("definitions")
	definitions := r.Begin(abi.Object)
	for _, definition := range g.Definitions {
		appendMember(r, definition.Key, definition.Value)
	}
	r.End(definitions)
	r.String("capture_unnamed")
	r.Bool(g.CaptureUnnamed)
	r.String("ecs")
	r.Bool(g.ECS)
	r.String("logstash_names")
	r.Bool(g.LogstashNames)
	r.End(options)
	return compilePattern(abi.ServiceGrokCompile)
}

func compilePattern(service string) (*Pattern, error) {
	reply, err := call(service)
	if err != nil {
		return nil, err
	}
	p := &Pattern{handle: reply.handle()}
	p.readGroups(reply)
	return p, nil
}

func (p *Pattern) readGroups(reply results) {
	for len(reply) > 0 {
		p.Groups = append(p.Groups, Group{reply.next().String(), reply.next().String()})
	}
}

// TemporaryPattern compiles an expression, which it aliases, that came from an
// event. It uses up no handle, and so may be called any number of times.
func TemporaryPattern(expression []byte) (*Pattern, error) {
	r := newRequest()
	r.Value(Text(expression))
	r.Bool(true)
	reply, err := call(abi.ServicePatternCompile)
	if err != nil {
		return nil, err
	}
	reply.next()
	p := &Pattern{source: expression}
	p.readGroups(reply)
	return p, nil
}

// Matches is what Find found for each job.
type Matches struct {
	// Statuses has StatusOK for each job that matched.
	Statuses []Status
	ends     []uint32
	spans    []int32
}

// Spans returns a job's byte offsets: for each match, the start and end of each
// group, or -1 twice for a group that took no part.
func (m *Matches) Spans(job int) []int32 {
	if job == 0 {
		return m.spans[:m.ends[0]]
	}
	return m.spans[m.ends[job-1]:m.ends[job]]
}

// Find looks for up to limit matches, or all if that is 0, in each subject.
func (p *Pattern) Find(jobs *Jobs, limit int) Matches {
	r := newRequest()
	jobs.appendTo(r)
	return p.find(r, limit)
}

// FindIn is Find for texts that belong to no event, with a job for each.
func (p *Pattern) FindIn(texts [][]byte, limit int) Matches {
	r := newRequest()
	r.Value(Value{})
	appendTexts(r, texts)
	return p.find(r, limit)
}

func appendTexts(b *abi.Buffer, texts [][]byte) {
	mark := b.Begin(abi.Array)
	for _, text := range texts {
		b.Value(Text(text))
	}
	b.End(mark)
}

func (p *Pattern) find(r *abi.Buffer, limit int) Matches {
	if p.handle != 0 {
		r.Handle(p.handle)
	} else {
		r.Value(Text(p.source))
	}
	r.Int(int64(limit))
	reply := mustCall(abi.ServicePatternFind)
	return Matches{reply.statuses(), reinterpret[uint32](reply.next().Data), reinterpret[int32](reply.next().Data)}
}

// Capture says where the text of a group goes.
type Capture struct {
	Group int
	Field Field
	// Type is "", "int" or "float". A number is read from the start of the text, and is 0 if there is none.
	Type string
	// Gather adds to a string or array that is already there, and leaves any other value alone.
	Gather bool
	// KeepEmpty stores empty text, and null for a group that took no part.
	KeepEmpty bool
}

// Extractor is a pattern whose captures the host assigns to fields.
type Extractor struct{ handle uint32 }

// Bind makes an Extractor of a pattern that is not temporary. Call it while configuring.
func (p *Pattern) Bind(captures []Capture) Extractor {
	r := newRequest()
	r.Handle(p.handle)
	for _, c := range captures {
		r.Int(int64(c.Group))
		c.Field.appendTo(r)
		r.String(c.Type)
		r.Bool(c.Gather)
		r.Bool(c.KeepEmpty)
	}
	reply := mustCall(abi.ServicePatternBind)
	return Extractor{reply.handle()}
}

// Extract applies the first of the extractors that matches each job's subject.
func Extract(jobs *Jobs, extractors ...Extractor) []Status {
	r := newRequest()
	jobs.appendTo(r)
	for _, extractor := range extractors {
		r.Handle(extractor.handle)
	}
	reply := mustCall(abi.ServicePatternExtract)
	return reply.statuses()
}
