package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
)

// Buffer is an output's buffer block, with its manifest's defaults and then the usual ones filled in.
type Buffer struct {
	// Type is "memory", "persisted" or "none".
	Type string
	// WhenFull is "block", "dead_letter" or "drop_oldest".
	WhenFull string
	// The sizes are in bytes, and the delay in nanoseconds.
	MaxBytes, BatchEvents, BatchBytes, BatchDelay, Senders int64
}

// bufferSetting is one setting of a buffer, for a block and for a manifest alike. It has either text or number.
type bufferSetting struct {
	name    string
	kind    abi.Type
	choices []string
	text    *string

	number    *int64
	low, high int64
	// span describes low and high in a message.
	span string
}

func (b *Buffer) settings() []bufferSetting {
	return []bufferSetting{
		{name: "type", kind: abi.TypeString, choices: []string{"memory", "persisted", "none"}, text: &b.Type},
		{name: "when_full", kind: abi.TypeString, choices: []string{"block", "dead_letter", "drop_oldest"}, text: &b.WhenFull},
		{name: "max_bytes", kind: abi.TypeSize, number: &b.MaxBytes, low: 1, high: 1 << 62, span: "above 0"},
		{name: "batch_events", kind: abi.TypeInt, number: &b.BatchEvents, low: 1, high: 1_000_000, span: "from 1 to 1000000"},
		{name: "batch_bytes", kind: abi.TypeSize, number: &b.BatchBytes, low: 1, high: 128 << 20, span: "above 0, and at most 128MiB"},
		{name: "batch_delay", kind: abi.TypeDuration, number: &b.BatchDelay, high: int64(MaxBatchDelay), span: "at most an hour"},
		{name: "senders", kind: abi.TypeInt, number: &b.Senders, low: 1, high: 256, span: "from 1 to 256"},
	}
}

// set stores a value of the setting's kind.
func (s bufferSetting) set(v event.Value) error {
	if s.text != nil {
		*s.text = v.Text()
		return nil
	}
	n, err := strconv.ParseInt(v.Text(), 10, 64)
	if err != nil || n < s.low || n > s.high {
		return fmt.Errorf("%s must be %s", s.name, s.span)
	}
	*s.number = n
	return nil
}

// defaultBuffer returns the settings that a buffer block starts from. MaxBytes may be 0, since it depends on the type.
func defaultBuffer(p *abi.Plugin) (*Buffer, error) {
	b := &Buffer{Type: "memory", WhenFull: "block", BatchEvents: 10_000, BatchBytes: 4 << 20, BatchDelay: int64(200 * time.Millisecond), Senders: 4}
	settings := b.settings()
	arena := event.NewArena()
	for _, name := range slices.Sorted(maps.Keys(p.Buffer)) {
		i := slices.IndexFunc(settings, func(s bufferSetting) bool { return s.name == name })
		if i < 0 {
			continue // a later wasmpipe may have more settings
		}
		text, _ := json.Marshal(p.Buffer[name]) // it was decoded from JSON
		given, _ := arena.ParseJSON(string(text))
		v, errs := settingRule(name, settings[i].kind, settings[i].choices).apply(arena, fromEvent(given))
		if len(errs) > 0 {
			return b, errors.New(errs[0].Message)
		}
		if err := settings[i].set(v); err != nil {
			return b, err
		}
	}
	return b, nil
}

// buffer reads an output's buffer block. It returns nil if the output is to have no buffer.
func (b *body) buffer(schema *abi.Plugin) *Buffer {
	buffer, _ := defaultBuffer(schema) // CheckSchema has seen to errors
	isWanted := schema.Buffer != nil
	b.section("buffer", func(b *body) {
		isWanted = true
		for _, setting := range buffer.settings() {
			v := b.setting(setting.name, setting.kind, setting.choices...)
			if !v.Exists() {
				continue
			}
			if err := setting.set(v); err != nil {
				b.errorf(b.placeOf(setting.name), "%v", err)
			}
		}
	})
	switch {
	case !isWanted || buffer.Type == "none":
		return nil
	case buffer.MaxBytes > 0:
	case buffer.Type == "persisted":
		buffer.MaxBytes = defaultPersistedQueue
	default:
		buffer.MaxBytes = defaultMemoryQueue
	}
	return buffer
}
