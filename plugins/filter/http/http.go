// Package http is the filter that asks a web server about each event.
package http

import (
	"bytes"
	"errors"
	"slices"
	"strings"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/plugins/internal/logstash"
	"github.com/wasmpipe/wasmpipe/plugins/internal/lookup"
	"github.com/wasmpipe/wasmpipe/plugins/internal/reference"
	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

type options struct {
	URL             sdk.Template          `option:"url,required" grant:"http" help:"Where to ask. Fields in its path and query are percent-encoded."`
	Verb            string                `option:"verb" default:"GET" choices:"GET,HEAD,PATCH,DELETE,POST,PUT" help:"The request's method."`
	Headers         sdk.Map[sdk.Template] `option:"headers" help:"Headers to send."`
	Query           sdk.Map[[]string]     `option:"query" help:"Parameters to add to the URL. Their names and values may hold sprintf."`
	Body            sdk.Value             `option:"body" help:"Text to send or, as JSON, an object or array. Its strings may hold sprintf."`
	BodyFormat      string                `option:"body_format" default:"text" choices:"text,json" help:"Whether the body is text/plain or application/json, unless headers say."`
	TargetBody      sdk.Field             `option:"target_body" help:"Where the response's body goes. By default body; with ECS it must be set."`
	TargetHeaders   sdk.Field             `option:"target_headers" help:"Where its headers go. By default headers; with ECS, [@metadata][filter][http][response][headers]."`
	Retries         int                   `option:"automatic_retries" default:"1" help:"How often to try again at once when a request gets no answer."`
	RetriesAny      bool                  `option:"retry_non_idempotent" default:"false" help:"Whether that holds for POST and PATCH too."`
	RequestTags     []string              `option:"tag_on_request_failure" default:"[\"_httprequestfailure\"]" help:"Tags for an event that gets no answer, or a status other than 2xx."`
	JSONTags        []string              `option:"tag_on_json_failure" default:"[\"_jsonparsefailure\"]" help:"Tags for an event whose answer is not the JSON that it says it is."`
	ECS             logstash.ECS          `option:"ecs_compatibility" default:"disabled" choices:"disabled,v1,v8" help:"With v1 or v8, the targets have other defaults."`
	KeepAlive       bool                  `option:"keepalive" help:"Accepted for Logstash's sake. Each worker keeps a connection alive."`
	PoolMax         int                   `option:"pool_max" help:"Accepted for Logstash's sake. Each worker keeps a connection alive."`
	PoolMaxPerRoute int                   `option:"pool_max_per_route" help:"Accepted for Logstash's sake. Each worker keeps a connection alive."`
	ValidateAfter   float64               `option:"validate_after_inactivity" help:"Accepted for Logstash's sake. Each worker keeps a connection alive."`
}

// Register adds the filter to the module.
func Register() {
	sdk.RegisterFilter(sdk.Info{
		Name: "http", Version: "1.0.0", Threadsafe: true,
		Summary:  "Makes an HTTP request for each event, and adds the response to it.",
		Features: []string{abi.ServiceHTTPRequest},
		Unsupported: lookup.Advice(slices.Concat(
			logstash.SameAdvice("request_timeout socket_timeout connect_timeout", "Set request_timeout in a retry block."),
			logstash.SameAdvice("cacert client_cert client_key", "Set ca, cert and key in a tls block."),
			logstash.SameAdvice("follow_redirects", "Remove it: redirects are followed within the origin of url."),
			logstash.SameAdvice("cookies", "Remove it: no cookies are kept."),
		)...),
	}, configure)
}

type filter struct {
	*options
	request  *request
	failures lookup.Failures
}

func configure(s *sdk.Setup, o *options) (sdk.Filter, error) {
	if !o.TargetBody.IsSet() && o.ECS.IsOn() {
		return nil, errors.New("with ecs_compatibility, target_body must be set")
	}
	if !o.TargetBody.IsSet() {
		o.TargetBody = reference.CompileBeneath(sdk.Field{}, "body")
	}
	switch {
	case o.TargetHeaders.IsSet():
	case o.ECS.IsOn():
		o.TargetHeaders = reference.CompileBeneath(sdk.Field{}, "[@metadata][filter][http][response][headers]")
	default:
		o.TargetHeaders = reference.CompileBeneath(sdk.Field{}, "headers")
	}
	if (o.Verb == "POST" || o.Verb == "PATCH") && !o.RetriesAny {
		o.Retries = 0
	}
	r, err := newRequest(s, o)
	f := &filter{options: o, request: r, failures: lookup.Failures{Tags: o.RequestTags}}
	return f.run, err
}

func (f *filter) run(b *sdk.Batch) {
	for i := range b.Len() {
		e := b.Event(i)
		if response, err := f.ask(e); err != nil {
			f.failures.Add(e, err)
		} else {
			f.store(e, response)
		}
	}
	f.failures.Report()
}

func (f *filter) ask(e sdk.Event) (response sdk.Response, err error) {
	request, err := f.request.of(e)
	if err != nil {
		return response, err
	}
	response, err = sdk.HTTP(request)
	for retry := 0; retry < f.Retries && err != nil && !sdk.IsTimeout(err); retry++ {
		response, err = sdk.HTTP(request)
	}
	return response, lookup.Check(response, err)
}

func (f *filter) store(e sdk.Event, response sdk.Response) {
	const noContent = 204
	e.Set(f.TargetHeaders, response.Headers())
	if f.Verb == "HEAD" || response.Status == noContent {
		return
	}
	mediaType, _, _ := strings.Cut(response.Header("content-type"), ";")
	if !strings.EqualFold(strings.TrimSpace(mediaType), "application/json") {
		e.Set(f.TargetBody, sdk.Text(bytes.TrimSpace(response.Body)))
		return
	}
	parsed, err := sdk.ParseDocument("json", response.Body)
	if err != nil {
		for _, tag := range f.JSONTags {
			e.Tag(tag)
		}
		return
	}
	e.Set(f.TargetBody, parsed)
}
