// Package date is the filter that reads a time from a field.
package date

import (
	"errors"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/plugins/internal/logstash"
	"github.com/wasmpipe/wasmpipe/plugins/internal/reference"
	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

type options struct {
	Match        []string     `option:"match,required" help:"The field, then the formats to try in order: Joda patterns, ISO8601, UNIX, UNIX_MS, UNIX_US, UNIX_NS or TAI64N."`
	Timezone     sdk.Template `option:"timezone" help:"The zone of times that name none, such as Europe/Paris. The default is the machine's."`
	Locale       string       `option:"locale" help:"The language of month and weekday names, such as fr-FR. The default is English."`
	Target       sdk.Field    `option:"target" default:"@timestamp" help:"The field that gets the time, in UTC."`
	Precision    string       `option:"precision" default:"ms" choices:"ms,us,ns" help:"What times are cut to: milliseconds, as in Logstash, microseconds or nanoseconds."`
	TagOnFailure []string     `option:"tag_on_failure" default:"[\"_dateparsefailure\"]" help:"Tags for an event whose time fits no format."`
	ECS          string       `option:"ecs_compatibility" choices:"disabled,v1,v8" help:"Accepted for Logstash's sake. It changes nothing in this filter."`
}

// Register adds the filter to the module.
func Register() {
	sdk.RegisterFilter(sdk.Info{
		Name: "date", Version: "1.0.0", Threadsafe: true,
		Summary:     "Reads a time from a field and makes it the event's timestamp.",
		Features:    []string{abi.ServiceTimeCompile, abi.ServiceTimeParse},
		Unsupported: logstash.FilterAdvice(),
	}, configure)
}

func configure(s *sdk.Setup, o *options) (sdk.Filter, error) {
	if len(o.Match) < 2 {
		return nil, errors.New(`match needs a field and at least one format, such as ["time", "ISO8601"]`)
	}
	source, err := reference.Compile("match", o.Match[0])
	if err != nil {
		return nil, err
	}
	decimals := map[string]int{"ms": 3, "us": 6, "ns": 9}[o.Precision]
	parser, err := sdk.NewPreciseTimeParser(o.Match[1:], o.Locale, o.Timezone, decimals)
	if err != nil {
		return nil, err
	}
	s.TagFailures(o.TagOnFailure...)
	jobs := sdk.AllOf(source)
	unreadable, unassignable := o.Match[0]+" fits none of the formats", "cannot set "+o.Target.String()
	return func(b *sdk.Batch) {
		for i, status := range parser.Parse(jobs, o.Target) {
			if status == sdk.StatusOK {
				continue
			}
			switch e := b.Event(i); status {
			case sdk.StatusMissing:
				e.Unmatched()
			case sdk.StatusUnassignable:
				e.Fail(unassignable)
			default:
				e.Fail(unreadable)
			}
		}
	}, nil
}
