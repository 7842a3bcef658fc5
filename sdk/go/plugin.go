package sdk

import (
	"errors"
	"reflect"
	"unsafe"

	"github.com/wasmpipe/wasmpipe/abi"
)

// Info is what the manifest says of a plugin, besides its options.
type Info struct {
	Name, Version, Summary string
	// Threadsafe says that the plugin keeps nothing from one event to the next,
	// so that every worker may have an instance of its own.
	Threadsafe bool
	// Shares lets it live in one instance with other plugins of the module even if it has grants, which saves memory.
	// It still has only its own grants, but they have one limit on memory between them.
	Shares bool
	// Stdout lets an output call WriteStdout.
	Stdout bool
	// Buffer, if it has any, gives an output a buffer with these settings unless the operator
	// writes others. Each is written as in a buffer block, such as "persisted" or "64MiB".
	Buffer Map[string]
	// Features names the host services that the plugin cannot work without, and "filter.retry" for a filter that retries.
	Features []string
	// Unsupported lists options that users may expect, each with advice on what to do instead.
	Unsupported Map[string]
}

type registration struct {
	info      Info
	kind      abi.PluginKind
	options   reflect.Type
	configure func(*Setup, Value) error
}

var (
	registered []registration
	configured []*Setup // by handle
)

// RegisterFilter adds a filter to the module. O is a struct of its options; see Map for the tags.
func RegisterFilter[O any](info Info, configure func(*Setup, *O) (Filter, error)) {
	register(info, abi.Filter, func(s *Setup, options *O) (err error) {
		s.filter, err = configure(s, options)
		return err
	})
}

// RegisterOutput adds an output to the module. O is a struct of its options; see Map for the tags.
func RegisterOutput[O any](info Info, configure func(*Setup, *O) (Output, error)) {
	register(info, abi.Output, func(s *Setup, options *O) (err error) {
		s.output, err = configure(s, options)
		return err
	})
}

func register[O any](info Info, kind abi.PluginKind, configure func(*Setup, *O) error) {
	registered = append(registered, registration{info, kind, reflect.TypeFor[O](), func(s *Setup, given Value) error {
		options := new(O)
		if err := decodeOptions(given, reflect.ValueOf(options).Elem()); err != nil {
			return err
		}
		return configure(s, options)
	}})
}

// Setup collects what a plugin tells the host while it is configured.
type Setup struct {
	filter      Filter
	output      Output
	reads       abi.Buffer
	columns     int
	failureTags []string
	tagFailures bool
	dropsAll    bool
	stateful    bool
	shares      bool
	onFlush     func(b *Batch, final bool)
	onClose     func()
}

// Column names a value that the plugin receives with every event.
type Column int

// Read asks for a field, the Root or a template's text with every event.
func (s *Setup) Read(source Source) Column {
	source.appendTo(&s.reads)
	s.columns++
	return Column(s.columns - 1)
}

// TagFailures makes a failed event get these tags and go on, where it would
// otherwise meet the filter's on_error.
func (s *Setup) TagFailures(tags ...string) { s.failureTags, s.tagFailures = tags, true }

// DropsAll says that with these options the filter drops every event and emits none, so that the graph ends there.
func (s *Setup) DropsAll() { s.dropsAll = true }

// Stateful says that with these options the plugin is not threadsafe after all.
func (s *Setup) Stateful() { s.stateful = true }

// Share does what Info.Shares does, but only with these options.
func (s *Setup) Share() { s.shares = true }

// OnFlush sets a function to call each second, and a final time before the exit or a
// reload that replaces the instance. Its batch is empty; a filter may emit events into it.
func (s *Setup) OnFlush(flush func(b *Batch, final bool)) { s.onFlush = flush }

// OnClose sets a function to call when the plugin is no longer needed.
func (s *Setup) OnClose(closed func()) { s.onClose = closed }

func configure(size uint32) int32 {
	beginCall()
	// A plugin may keep whatever it receives while configuring, so later calls get another buffer.
	defer func() { received = nil }()
	given := results(receiveOwned(int(size)))
	kind, name, options := given.next().String(), given.next().String(), given.next()
	setup, err := new(Setup), errors.New("the module has no "+kind+" named "+name)
	for i := range registered {
		if r := &registered[i]; r.info.Name == name && string(r.kind) == kind {
			err = r.configure(setup, options)
		}
	}
	if err != nil {
		newRequest().String(err.Error())
		answerRequest()
		return -1
	}
	setup.appendTo(newRequest())
	answerRequest()
	configured = append(configured, setup)
	return int32(len(configured) - 1)
}

func answerRequest() { importAnswer(unsafe.Pointer(&request[0]), uint32(len(request))) }

func (s *Setup) appendTo(b *abi.Buffer) {
	answer := b.Begin(abi.Object)
	b.String("reads")
	b.Value(Value{Kind: abi.Array, Data: s.reads})
	b.String("flush")
	b.Bool(s.onFlush != nil)
	b.String("threadsafe")
	b.Bool(!s.stateful)
	if s.shares {
		b.String("shares")
		b.Bool(true)
	}
	if s.dropsAll {
		b.String("drops_all")
		b.Bool(true)
	}
	if s.tagFailures {
		b.String("failure_tags")
		appendStrings(b, s.failureTags)
	}
	b.End(answer)
}

func appendStrings(b *abi.Buffer, texts []string) {
	mark := b.Begin(abi.Array)
	for _, text := range texts {
		b.String(text)
	}
	b.End(mark)
}

func process(handle, count, size uint32) {
	beginCall()
	setup := configured[handle]
	batch.begin(count)
	batch.table.index(receive(int(size)), setup.columns)
	if setup.filter != nil {
		setup.filter(&batch)
	} else {
		setup.output(beginDelivery(count))
	}
	sendEdits()
}

func flush(handle uint32, final bool) {
	beginCall()
	batch.begin(0)
	configured[handle].onFlush(&batch, final)
	sendEdits()
}

func closePlugin(handle uint32) {
	beginCall()
	if closed := configured[handle].onClose; closed != nil {
		closed()
	}
	configured[handle] = nil
}
