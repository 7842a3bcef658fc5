// Package throttle is the filter that picks out events by how often their key occurs.
package throttle

import (
	"errors"
	"strconv"

	"github.com/wasmpipe/wasmpipe/plugins/internal/logstash"
	"github.com/wasmpipe/wasmpipe/plugins/internal/number"
	"github.com/wasmpipe/wasmpipe/plugins/internal/recent"
	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

type options struct {
	Key         sdk.Template `option:"key,required" help:"Events with the same key are counted together."`
	Before      int64        `option:"before_count" default:"-1" help:"An event whose count is below this is throttled; -1 is never."`
	After       int64        `option:"after_count" default:"-1" help:"An event whose count is above this is throttled; -1 is never."`
	Period      sdk.Template `option:"period" default:"60" help:"The seconds of event time after which a count starts again. It may hold %{field}."`
	MaxAge      int64        `option:"max_age" default:"3600" help:"The seconds of event time for which a key's periods are kept, for events that come late. One below period counts as period."`
	MaxCounters int          `option:"max_counters" default:"100000" help:"The most periods to keep; those unused for longest go first. -1 means 500,000."`
	ECS         string       `option:"ecs_compatibility" choices:"disabled,v1,v8" help:"Accepted for Logstash's sake. It changes nothing in this filter."`
}

// Register adds the filter to the module.
func Register() {
	sdk.RegisterFilter(sdk.Info{
		Name: "throttle", Version: "1.0.0",
		Summary:     "Applies add_tag and the like to events whose key is too rare or too frequent.",
		Unsupported: logstash.FilterAdvice(),
	}, configure)
}

const defaultPeriod = 60

type filter struct {
	*options
	key, period, epoch sdk.Column
	keys               *recent.Map[history]
	counts             *recent.Map[int64]
}

// history is a key's times, in seconds. Its periods are counted from first.
type history struct{ first, latest int64 }

func configure(s *sdk.Setup, o *options) (sdk.Filter, error) {
	if o.MaxCounters == -1 {
		o.MaxCounters = recent.MaxEntries / 2
	}
	if o.MaxCounters < 1 || o.MaxAge < 1 {
		return nil, errors.New("max_counters and max_age must be above 0")
	}
	if _, err := strconv.ParseFloat(o.Period.String(), 64); err != nil && o.Period.IsConstant() {
		return nil, errors.New("period must be a number of seconds")
	}
	epoch, err := sdk.NewTemplate("%{+%s}", sdk.ForText)
	f := &filter{
		options: o, key: s.Read(o.Key), period: s.Read(o.Period), epoch: s.Read(epoch),
		keys: recent.New[history](o.MaxCounters), counts: recent.New[int64](o.MaxCounters),
	}
	return func(b *sdk.Batch) {
		for i := range b.Len() {
			e := b.Event(i)
			if count := f.count(e); (o.Before == -1 || count >= o.Before) && (o.After == -1 || count <= o.After) {
				e.Unmatched()
			}
		}
		b.Holding(f.counts.Len())
	}, err
}

// count returns an event's number within its key's period.
func (f *filter) count(e sdk.Event) int64 {
	key, epoch, period := recent.KeyOf(e.Get(f.key).Data), number.Leading(e.Get(f.epoch).Data), number.Leading(e.Get(f.period).Data)
	if period <= 0 {
		period = defaultPeriod
	}
	maxAge := max(f.MaxAge, period)
	h, isKnown := f.keys.Use(key)
	if !isKnown || epoch-h.latest > maxAge {
		*h = history{epoch, epoch}
	}
	h.latest = max(h.latest, epoch)
	into := (epoch - h.first) % period
	if into < 0 {
		into += period
	}
	count, _ := f.counts.Use(recent.Key{key[0] + uint64(epoch-into), key[1] + uint64(h.first)})
	if h.latest-(epoch-into) > maxAge+period {
		*count = 0 // the period has been forgotten
	}
	*count++
	return *count
}
