// Package dedupe is the filter that drops repeated events.
package dedupe

import (
	"bytes"
	"errors"
	"slices"
	"time"

	"github.com/wasmpipe/wasmpipe/plugins/internal/logstash"
	"github.com/wasmpipe/wasmpipe/plugins/internal/recent"
	"github.com/wasmpipe/wasmpipe/plugins/internal/values"
	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

type options struct {
	Fields  []sdk.Field   `option:"fields" default:"[\"message\"]" help:"Events that are equal in all of these are repeats. One that has none of them always passes."`
	Window  time.Duration `option:"window" default:"1m" help:"For how long after an event has passed its repeats are dropped, by the clock."`
	MaxKeys int           `option:"max_keys" default:"100000" help:"The most events to remember; those unseen for longest go first."`
	ECS     string        `option:"ecs_compatibility" choices:"disabled,v1,v8" help:"Accepted for Logstash's sake. It changes nothing in this filter."`
}

// Register adds the filter to the module.
func Register() {
	sdk.RegisterFilter(sdk.Info{
		Name: "dedupe", Version: "1.0.0",
		Summary:     "Drops events that repeat a recent one.",
		Unsupported: logstash.FilterAdvice(),
	}, configure)
}

func configure(s *sdk.Setup, o *options) (sdk.Filter, error) {
	if len(o.Fields) == 0 || o.Window <= 0 || o.MaxKeys < 1 {
		return nil, errors.New("fields must not be empty, and window and max_keys must be above 0")
	}
	columns, passedAt := values.ReadOrAll(s, o.Fields).Columns, recent.New[int64](o.MaxKeys)
	var identity sdk.Builder
	return func(b *sdk.Batch) {
		now := sdk.Now().UnixNano()
		for i := range b.Len() {
			e, hasAny := b.Event(i), false
			identity = identity[:0]
			for _, column := range columns {
				v := e.Get(column)
				appendSorted(&identity, v)
				hasAny = hasAny || v.Kind != sdk.Missing
			}
			if !hasAny {
				continue
			}
			if at, isKnown := passedAt.Use(recent.KeyOf(identity)); isKnown && now-*at < int64(o.Window) {
				e.Drop()
			} else {
				*at = now
			}
		}
		b.Holding(passedAt.Len())
	}, nil
}

// appendSorted makes objects equal whatever the order of their members.
func appendSorted(b *sdk.Builder, v sdk.Value) {
	if v.Kind != sdk.Object && v.Kind != sdk.Array {
		b.Value(v)
		return
	}
	var members [][2]sdk.Value
	for key, member := range v.Members() {
		members = append(members, [2]sdk.Value{sdk.Text(key), member})
	}
	slices.SortFunc(members, func(x, y [2]sdk.Value) int { return bytes.Compare(x[0].Data, y[0].Data) })
	mark := b.Begin(v.Kind)
	for _, m := range members {
		b.Value(m[0])
		appendSorted(b, m[1])
	}
	for item := range v.Items() {
		appendSorted(b, item)
	}
	b.End(mark)
}
