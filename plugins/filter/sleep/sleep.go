// Package sleep is the filter that slows a pipeline down.
package sleep

import (
	"errors"
	"strconv"
	"time"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/plugins/internal/logstash"
	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

// maxSeconds keeps a batch's pause within a time.Duration.
const maxSeconds = 1e9

type options struct {
	Time   sdk.Template `option:"time" help:"The pause for each event: seconds, or a duration such as 20ms. With replay, how many times faster than real time to go. An event whose fields give no such value is tagged _sleepfailure."`
	Every  int          `option:"every" default:"1" help:"Pause for one event in this many. Above 1, the filter is not threadsafe."`
	Replay bool         `option:"replay" default:"false" help:"Pause for the gap between each event's timestamp and the one before. The filter is then not threadsafe."`
	ECS    string       `option:"ecs_compatibility" choices:"disabled,v1,v8" help:"Accepted for Logstash's sake. It changes nothing in this filter."`
}

// Register adds the filter to the module.
func Register() {
	sdk.RegisterFilter(sdk.Info{
		Name: "sleep", Version: "1.0.0", Threadsafe: true,
		Summary:     "Holds each batch for the sum of its events' pauses.",
		Features:    []string{abi.ServiceSleep},
		Unsupported: logstash.FilterAdvice(),
	}, configure)
}

type filter struct {
	*options
	constant              float64 // the time option, unless it holds sprintf
	timeColumn, timestamp sdk.Column

	count    int
	previous time.Time
}

func configure(s *sdk.Setup, o *options) (sdk.Filter, error) {
	f := &filter{options: o, constant: 1}
	var err error
	switch {
	case o.Every < 1:
		err = errors.New("every must be at least 1")
	case o.Replay && o.Every > 1:
		err = errors.New("every cannot be used with replay, which pauses for each event")
	case !o.Time.IsSet() && !o.Replay:
		err = errors.New("time is required, unless replay is true")
	case !o.Time.IsConstant():
		f.timeColumn = s.Read(o.Time)
	case o.Time.IsSet():
		f.constant, err = f.parseTime(o.Time.String())
	}
	if err != nil {
		return nil, err
	}
	if o.Replay {
		f.timestamp = s.Read(sdk.Root().Key([]byte("@timestamp")))
	}
	if o.Replay || o.Every > 1 {
		s.Stateful()
	}
	s.TagFailures("_sleepfailure")
	return f.run, nil
}

func (f *filter) parseTime(text string) (float64, error) {
	value, err := strconv.ParseFloat(text, 64)
	if f.Replay {
		if err != nil || !(value > 0) {
			return 0, errors.New("time must be a speed above 0 with replay, not " + strconv.Quote(text))
		}
		return value, nil
	}
	if err != nil {
		var pause time.Duration
		pause, err = time.ParseDuration(text)
		value = pause.Seconds()
	}
	if err != nil || !(value >= 0 && value <= maxSeconds) {
		return 0, errors.New("time must be a number of seconds or a duration such as 20ms, not " + strconv.Quote(text))
	}
	return value, nil
}

func (f *filter) run(b *sdk.Batch) {
	seconds := 0.0
	for i := range b.Len() {
		f.count++
		if f.count == f.Every {
			f.count = 0
			seconds += f.pause(b.Event(i))
		}
	}
	if seconds > 0 {
		sdk.Sleep(time.Duration(min(seconds, maxSeconds) * float64(time.Second)))
	}
}

// pause returns an event's pause in seconds.
func (f *filter) pause(e sdk.Event) float64 {
	value := f.constant
	if !f.Time.IsConstant() {
		var err error
		if value, err = f.parseTime(string(e.Get(f.timeColumn).Data)); err != nil {
			e.Fail(err.Error())
			return 0
		}
	}
	if !f.Replay {
		return value
	}
	var now time.Time
	if now.UnmarshalText(e.Get(f.timestamp).Data) != nil {
		e.Fail("the event has no @timestamp to replay")
		return 0
	}
	previous := f.previous
	f.previous = now
	if previous.IsZero() {
		return 0
	}
	return max(now.Sub(previous).Seconds(), 0) / value
}
