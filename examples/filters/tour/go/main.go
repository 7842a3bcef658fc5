// Command tour has five plugins that use most of the SDK. ../README.md says what each must do.
package main

import (
	"encoding/hex"
	"errors"
	"fmt"
	"time"

	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

type options struct {
	Target   sdk.Field      `option:"target,required"`
	Greeting sdk.Template   `option:"greeting" default:"hello %{name}"`
	Formula  sdk.Expression `option:"formula" default:"7"`
	Mode     string         `option:"mode" default:"fast" choices:"fast,slow"`
	Count    int64          `option:"count" default:"3"`
	Ratio    float64        `option:"ratio" default:"0.5"`
	Flag     bool           `option:"flag" default:"true"`
	Wait     time.Duration  `option:"wait" default:"1s"`
	Limit    sdk.Size       `option:"limit" default:"1KiB"`
	Names    []string       `option:"names" default:"[\"a\"]"`
	Key      sdk.Secret     `option:"key"`
}

func init() {
	sdk.RegisterFilter(sdk.Info{Name: "tour", Version: "1.0.0", Summary: "Does what each event's action says.", Threadsafe: true, Features: []string{"filter.retry", "option.expression"}}, newTour)
	sdk.RegisterFilter(sdk.Info{Name: "tally", Version: "1.0.0", Summary: "Numbers events, and emits their total at the end."}, newTally)
	sdk.RegisterOutput(sdk.Info{Name: "policy", Version: "1.0.0", Summary: "Prints the retry policy before each batch.", Stdout: true}, newPolicy)
	sdk.RegisterOutput(sdk.Info{Name: "judged", Version: "1.0.0", Summary: "Posts events to a server whose statuses have meanings of their own."}, newJudged)
	sdk.RegisterOutput(sdk.Info{
		Name: "stored", Version: "1.0.0", Summary: "Stores each batch as an object.",
		Features: []string{"batch.id", "loss.report", "form.quoted", "http.compression", "grant.s3"},
		Buffer:   sdk.Map[string]{{Key: "batch_events", Value: "2"}},
	}, newStored)
}

func field(name string) sdk.Field { return sdk.Root().Key([]byte(name)) }

type tour struct {
	*options
	action, value   sdk.Column
	grok            sdk.Extractor
	times, instants sdk.TimeParser
	pair            *sdk.Pattern
}

func newTour(s *sdk.Setup, o *options) (sdk.Filter, error) {
	if o.Count < 0 {
		return nil, errors.New("count must not be negative")
	}
	t := &tour{options: o, action: s.Read(field("action")), value: s.Read(field("value"))}
	grok, err := sdk.Grok{Pattern: "%{WORD:verb} %{INT:[took][ms]:int}"}.Compile()
	if err != nil {
		return nil, err
	}
	var captures []sdk.Capture
	for i, group := range grok.Groups {
		if group.Name != "" {
			captures = append(captures, sdk.Capture{Group: i, Field: sdk.Root().Ref([]byte(group.Name)), Type: group.Type})
		}
	}
	t.grok = grok.Bind(captures)
	zone, err := sdk.NewTemplate("UTC", sdk.ForText)
	if err != nil {
		return nil, err
	}
	if t.times, err = sdk.NewTimeParser([]string{"dd.MM.yyyy"}, "", zone); err != nil {
		return nil, err
	}
	if t.instants, err = sdk.NewPreciseTimeParser([]string{"UNIX_NS"}, "", zone, 9); err != nil {
		return nil, err
	}
	t.pair, err = sdk.NewPattern(`(\w+)=(\d+)`)
	return t.filter, err
}

func (t *tour) filter(b *sdk.Batch) {
	sdk.ParseJSON(sdk.AllOf(field("json")), t.Target)
	t.times.Parse(sdk.AllOf(field("day")), t.Target)
	t.instants.Parse(sdk.AllOf(field("instant")), t.Target)
	for i, status := range sdk.Extract(sdk.AllOf(field("line")), t.grok) {
		if status == sdk.StatusNoMatch {
			b.Event(i).Tag("no_match")
		}
		t.act(b.Event(i))
	}
}

func (t *tour) act(e sdk.Event) {
	switch value := e.Get(t.value); e.Get(t.action).String() {
	case "options":
		t.showOptions(e)
	case "compute":
		e.SetFrom(t.Target, t.Formula)
	case "copy":
		e.Set(t.Target, value)
	case "sum":
		e.Set(t.Target, sdk.Value{Kind: sdk.Object})
		for key, list := range value.Members() {
			sum := 0.0
			for item := range list.Items() {
				n, _ := item.Float()
				sum += n
			}
			e.SetFloat(t.Target.Key(key), sum)
		}
	case "edit":
		e.Rename(field("value"), t.Target)
		e.Add(t.Target, sdk.TextOf("more"))
		e.Remove(field("action"))
		e.Tag("new")
		e.Untag("old")
	case "split":
		for item := range value.Items() {
			e.Clone().Set(field("value"), item)
		}
		e.Emit().SetString(t.Target, "end")
		e.Drop()
	case "find":
		matches, digits := t.pair.FindIn([][]byte{value.Data}, 1), sdk.Value{Kind: sdk.Null}
		if spans := matches.Spans(0); len(spans) > 0 {
			digits = sdk.Text(value.Data[spans[4]:spans[5]])
		}
		e.Set(t.Target, digits)
	case "digest":
		digester := sdk.Digester{Algorithm: "sha256", Secret: t.Key}
		e.SetString(t.Target, hex.EncodeToString(digester.Sum([][]byte{value.Data})))
	case "clock":
		e.SetInt(t.Target, sdk.Now().Unix())
	case "read":
		text, err := sdk.ReadFile(value.String())
		if err != nil {
			e.Fail(err.Error())
		}
		e.Set(t.Target, sdk.Text(text))
	case "log":
		sdk.Log(sdk.LevelWarn, value.String())
		sdk.Count("logged", 2)
	case "retry":
		sdk.Count("attempts", 1)
		e.Retry(fmt.Sprintf("not yet, %d ms", sdk.Retry.Delay(0).Milliseconds()))
	case "panic":
		explode(value.String())
	default:
		e.Unmatched()
	}
}

func (t *tour) showOptions(e sdk.Event) {
	member := func(name string) sdk.Field { return t.Target.Key([]byte(name)) }
	e.SetFrom(member("greeting"), t.Greeting)
	e.SetString(member("mode"), t.Mode)
	e.SetInt(member("count"), t.Count)
	e.SetFloat(member("ratio"), t.Ratio)
	e.SetBool(member("flag"), t.Flag)
	e.SetInt(member("wait"), t.Wait.Milliseconds())
	e.SetInt(member("limit"), int64(t.Limit))
	var names sdk.Builder
	for _, name := range t.Names {
		names.String(name)
	}
	e.Set(member("names"), sdk.Value{Kind: sdk.Array, Data: names})
}

func explode(message string) { panic(message) }

func newTally(s *sdk.Setup, _ *struct{}) (sdk.Filter, error) {
	var seen int64
	s.OnFlush(func(b *sdk.Batch, final bool) {
		if final {
			b.Emit().SetInt(field("total"), seen)
		}
	})
	return sdk.EachEvent(func(e sdk.Event) {
		seen++
		e.SetInt(field("n"), seen)
	}), nil
}

func newPolicy(*sdk.Setup, *struct{}) (sdk.Output, error) {
	return func(events sdk.Events) {
		if len(events) == 0 {
			return
		}
		var body sdk.Body
		for n := range 8 {
			body.Text(fmt.Sprint(sdk.Retry.Delay(n).Milliseconds(), " "))
		}
		body.Text(fmt.Sprintln(sdk.Retry.Retryable(503), sdk.Retry.Retryable(400)))
		body.Events(events, sdk.ByCodec)
		body.Events(events[:1], sdk.AsJSON|sdk.Unclosed)
		body.Text(",\"first\":true}\n")
		events.Report(sdk.WriteStdout(&body))
	}, nil
}

type judgedOptions struct {
	URL string `option:"url,required" grant:"http"`
}

func newJudged(_ *sdk.Setup, o *judgedOptions) (sdk.Output, error) {
	sender := &sdk.Sender{Judge: judge, Send: func(events sdk.Events) (sdk.Response, error) {
		var body sdk.Body
		body.Array(events)
		return sdk.HTTP(sdk.Request{Method: "POST", URL: o.URL, Body: &body})
	}}
	return sender.Deliver, nil
}

func judge(r sdk.Response) sdk.Verdict {
	switch r.Status {
	case 409:
		return sdk.Delivered
	case 423:
		return sdk.Parked
	}
	return r.Verdict()
}

type storedOptions struct {
	Bucket   string `option:"bucket,required" grant:"s3_bucket"`
	Endpoint string `option:"endpoint" grant:"s3_endpoint"`
}

func newStored(_ *sdk.Setup, o *storedOptions) (sdk.Output, error) {
	return func(events sdk.Events) {
		id, err := events.ID()
		if err != nil {
			events.Report(err)
			return
		}
		var body sdk.Body
		for i := range events {
			body.Events(events[i:i+1], sdk.ByCodec|sdk.Quoted|sdk.NoNewline)
			body.Events(events[i:i+1], sdk.AsValue)
		}
		response, _ := sdk.HTTP(sdk.Request{Method: "PUT", URL: "s3://" + o.Bucket + "/" + id, Body: &body, Compression: sdk.Zstd})
		if response.OK() {
			events.Delivered()
			sdk.ReportLoss(1, "one went astray")
		}
	}, nil
}

func main() {}
