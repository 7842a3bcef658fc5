// Package input holds the sources of events. Each reads bytes, has its codec
// frame them, and pushes the records to a sink.
package input

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/rs/zerolog"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/codec"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event/decorate"
	"github.com/wasmpipe/wasmpipe/runtime/internal/limits"
	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/problem"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
	"github.com/wasmpipe/wasmpipe/runtime/internal/security"
)

// Settings is one input as configured, and what the process lends to it.
type Settings struct {
	ID, Name string
	// Dir is where relative paths start.
	Dir string
	// Options is an object that fits the input's schema, with defaults filled in.
	Options event.Value
	// Codecs is empty for the input's default.
	Codecs      []codec.Spec
	Decorations *decorate.Decorations
	// LogstashFields is "classic" or "ecs" if events get the fields that Logstash's input adds.
	LogstashFields string
	// Auth and TLS are nil unless their blocks are written.
	Auth *security.Auth
	TLS  *security.TLS
	// StateDir is the folder for what the input remembers between runs.
	StateDir string
	Stdin    *Stdin
	Log      zerolog.Logger
	// Problems is where losses and lasting problems are reported.
	Problems problem.Reporter
	// Descriptors is shared by the whole process.
	Descriptors limits.Descriptors
	// UnfinishedBytes is the budget for events that have not yet arrived whole. Zero means limits.UnfinishedBudget.
	UnfinishedBytes int
	// Truncated counts the lines that were cut. It may be nil.
	Truncated *atomic.Int64
}

// Progress is implemented by inputs that know how much they have to read.
type Progress interface {
	// Progress counts bytes. Any goroutine may call it once Open has returned.
	Progress() (done, total int64)
}

type definition struct {
	schema abi.Plugin
	build  func(base) (record.Input, error)
	takes  blocks
}

// blocks is a set of the blocks that apply to only some inputs.
type blocks uint8

const (
	takesCodec blocks = 1 << iota
	takesTLS
	takesAuth
)

func definitions() []definition {
	return []definition{
		{beatsSchema(), newBeats, takesTLS},
		{fileSchema(), newFile, takesCodec},
		{generatorSchema(), newGenerator, takesCodec},
		{httpSchema(), newHTTP, takesCodec | takesTLS | takesAuth},
		{journaldSchema(), newJournald, 0},
		{kafkaSchema(), newKafka, takesCodec | takesTLS | takesAuth},
		{kubernetesSchema(), newKubernetes, takesCodec},
		{otlpSchema(), newOTLP, takesTLS | takesAuth},
		{stdinSchema(), newStdin, takesCodec},
		{syslogSchema(), newSyslog, takesTLS},
		{tcpSchema(), newTCP, takesCodec | takesTLS},
		{udpSchema(), newUDP, takesCodec},
	}
}

// Schemas describes every input.
func Schemas() []abi.Plugin {
	var schemas []abi.Plugin
	for _, d := range definitions() {
		d.schema.Kind = "input"
		d.schema.Threadsafe = true
		schemas = append(schemas, d.schema)
	}
	return schemas
}

// New checks an input's settings, and touches no file or socket. The errors of
// New and of the input leave it to the caller to say which input is meant.
func New(s Settings) (record.Input, error) {
	in, _, err := build(s)
	return in, err
}

func build(s Settings) (record.Input, *base, error) {
	s.UnfinishedBytes = cmp.Or(s.UnfinishedBytes, limits.UnfinishedBudget())
	for _, d := range definitions() {
		if d.schema.Name != s.Name {
			continue
		}
		chain := s.Codecs
		switch {
		case s.TLS != nil && d.takes&takesTLS == 0:
			return nil, nil, fmt.Errorf("the %s input takes no tls block", s.Name)
		case s.Auth != nil && s.Auth.AWS != nil:
			return nil, nil, errors.New("aws signs the requests of filters and outputs, and is not for an input")
		case s.Auth != nil && d.takes&takesAuth == 0 && d.takes&takesTLS != 0:
			return nil, nil, fmt.Errorf("the %s input takes no auth block: a tls block with a ca checks its clients", s.Name)
		case s.Auth != nil && d.takes&takesAuth == 0:
			return nil, nil, fmt.Errorf("the %s input takes no auth block", s.Name)
		case len(chain) > 0 && s.Options.Get("grok_pattern").Exists():
			// The syslog input applies the pattern to what its codec gives.
		case len(chain) > 0 && d.takes&takesCodec == 0:
			return nil, nil, fmt.Errorf("the %s input frames its own events, and takes no codec", s.Name)
		case s.Name == "kubernetes":
			// Errors are to name the codecs as they are written.
			if _, err := codec.NewDecoding(chain, s.Log, nil); err != nil {
				return nil, nil, err
			}
			chain = containerChain(chain)
		case s.Name == "journald" && !isEntryLimit(s.number("max_event_bytes")):
			return nil, nil, fmt.Errorf("max_event_bytes must be from 1 byte to %dMiB", maxEntryBytes>>20) // the codec allows more
		case d.takes&takesCodec == 0:
			chain = []codec.Spec{{Name: "line", Options: s.Options}} // for its charset and max_event_bytes
		}
		decoding, err := codec.NewDecoding(chain, s.Log, s.Truncated)
		if err != nil && len(s.Codecs) == 0 {
			return nil, nil, cmp.Or(errors.Unwrap(err), err) // without the name of a codec that nobody wrote
		} else if err != nil {
			return nil, nil, err
		}
		decoding.Problems = s.Problems
		b := base{Settings: s, decoding: decoding}
		b.Decorations = b.Decorations.With(b.arrival())
		in, err := d.build(b)
		return in, &b, err
	}
	return nil, nil, fmt.Errorf("there is no input %q", s.Name)
}

// base is what all inputs have.
type base struct {
	Settings
	decoding *codec.Decoding
	host     string
}

func (b *base) Open() error {
	// Events are worth having even from a machine that cannot say its name.
	b.host, _ = os.Hostname()
	return nil
}

func (b *base) Close() error { return nil }

func (b *base) source(path string, replayable bool) *record.Source {
	return &record.Source{
		Origin:      event.Origin{Host: strings.ToValidUTF8(b.host, "\ufffd"), Path: strings.ToValidUTF8(path, "\ufffd")},
		Decorations: b.Decorations,
		Replayable:  replayable,
	}
}

// number returns an option that is a whole number, a duration or a size.
func (s *Settings) number(option string) int64 {
	n, _ := strconv.ParseInt(s.Options.Get(option).Text(), 10, 64) // its type has been checked
	return n
}

// texts returns a list option, or a single string as a list of one.
func (b *base) texts(option string) (texts []string) {
	list := b.Options.Get(option)
	if list.Kind() == abi.String {
		return []string{list.Text()}
	}
	for _, item := range list.All() {
		texts = append(texts, item.Text())
	}
	return texts
}
