package pipelinetest

import (
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/config"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/storage/dlq"
)

const timestamp, metadata = "@timestamp", "@metadata"

// diff lists how events differ from what a test expects, field by field.
type diff struct {
	test  *config.Test
	arena *event.Arena
	lines []string
	// subject names the event being compared.
	subject string
}

func newDiff(t *config.Test) *diff { return &diff{test: t, arena: event.NewArena()} }

func (d *diff) notef(format string, args ...any) {
	d.lines = append(d.lines, fmt.Sprintf(format, args...))
}

func (d *diff) events(prefix string, want event.Value, got []string) {
	if want.Len() != len(got) {
		d.notef("%sexpected %d events, got %d", prefix, want.Len(), len(got))
	}
	for i := range max(want.Len(), len(got)) {
		d.subject = fmt.Sprintf("%sevent %d", prefix, i+1)
		switch {
		case i >= len(got):
			d.notef("%s is missing: %s", d.subject, show(want.Index(i)))
		case i >= want.Len():
			d.notef("%s is unexpected: %s", d.subject, show(d.restore(got[i]).Fields()))
		default:
			d.event(want.Index(i), d.restore(got[i]))
		}
	}
}

func (d *diff) restore(stored string) *event.Event {
	e, err := d.arena.Restore(stored)
	if err != nil {
		return d.arena.NewText(stored, event.Null())
	}
	return e
}

func (d *diff) letters(letters []dlq.Letter) {
	var stored []string
	for _, l := range letters {
		stored = append(stored, string(l.Event))
	}
	before := len(d.lines)
	d.events("dead letters: ", d.test.DeadLetters, stored)
	if len(d.lines) > before {
		for i, l := range letters {
			d.notef("dead letters: event %d failed in %q: %s", i+1, l.Plugin, l.Reason)
		}
	}
}

func (d *diff) event(want event.Value, got *event.Event) {
	d.value(nil, want, d.arena.Put(got.Fields(), metadata, got.Metadata()))
}

func (d *diff) value(path event.Path, want, got event.Value) {
	switch {
	case slices.ContainsFunc(d.test.Ignore, func(ignored event.Path) bool { return slices.Equal(ignored, path) }):
	case want.Kind() == abi.Missing:
		if !d.mayBeUnmentioned(path) {
			d.notef("%s: %s: unexpected, got %s", d.subject, reference(path), show(got))
		}
	case got.Kind() == abi.Missing && d.test.Partial && want.Kind() == abi.Object && want.Len() > 0:
		d.value(path, want, d.arena.Object())
	case got.Kind() == abi.Missing:
		// With partial, null is the only way to say that a field must be gone.
		if want.Exists() || !d.test.Partial {
			d.notef("%s: %s: missing, expected %s", d.subject, reference(path), show(want))
		}
	case want.Kind() == abi.Object && got.Kind() == abi.Object:
		for key, member := range want.All() {
			d.value(append(path, key), member, got.Get(key))
		}
		for key, member := range got.All() {
			if want.Get(key).Kind() == abi.Missing {
				d.value(append(path, key), event.Value{}, member)
			}
		}
	case want.Kind() == abi.Array && got.Kind() == abi.Array && want.Len() == got.Len():
		for i := range want.Len() {
			d.value(append(path, strconv.Itoa(i)), want.Index(i), got.Index(i))
		}
	case !isSameScalar(path, want, got):
		d.notef("%s: %s: expected %s, got %s", d.subject, reference(path), show(want), show(got))
	}
}

func (d *diff) mayBeUnmentioned(path event.Path) bool {
	return d.test.Partial || path[0] == timestamp || path[0] == metadata
}

// isSameScalar goes by value, so that 1.50 is 1.5 and a timestamp may have any zone.
func isSameScalar(path event.Path, want, got event.Value) bool {
	switch {
	case want.Kind() != got.Kind() || want.IsContainer():
		return false
	case want.Text() == got.Text():
		return true
	case want.Kind() == abi.Number:
		x, xOK := new(big.Rat).SetString(want.Text())
		y, yOK := new(big.Rat).SetString(got.Text())
		return xOK && yOK && x.Cmp(y) == 0
	case len(path) == 1 && path[0] == timestamp:
		x, xErr := time.Parse(time.RFC3339Nano, want.Text())
		y, yErr := time.Parse(time.RFC3339Nano, got.Text())
		return xErr == nil && yErr == nil && x.Equal(y)
	}
	return false
}

func reference(path event.Path) string { return "[" + strings.Join(path, "][") + "]" }

func show(v event.Value) string { return string(v.AppendJSON(nil)) }
