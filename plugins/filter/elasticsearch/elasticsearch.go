// Package elasticsearch is the filter that searches Elasticsearch for each event.
package elasticsearch

import (
	"slices"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/plugins/internal/logstash"
	"github.com/wasmpipe/wasmpipe/plugins/internal/lookup"
	"github.com/wasmpipe/wasmpipe/plugins/internal/reference"
	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

type options struct {
	Hosts         []string        `option:"hosts,required" grant:"http" help:"The servers' URLs. One is used until it fails."`
	Index         string          `option:"index" help:"The indexes to search, which may hold sprintf; by default all."`
	Query         string          `option:"query" help:"A query string, with sprintf."`
	QueryTemplate string          `option:"query_template" grant:"file_read" help:"In place of query, a file with a search's JSON body, with sprintf."`
	ResultSize    int             `option:"result_size" default:"1" help:"The most hits for query."`
	Sort          string          `option:"sort" default:"@timestamp:desc" help:"The order of the hits for query."`
	EnableSort    bool            `option:"enable_sort" default:"true" help:"Whether sort applies."`
	Fields        sdk.Map[string] `option:"fields" help:"For each field of a hit's document, the event's field to copy it to."`
	DocInfo       sdk.Map[string] `option:"docinfo_fields" help:"The same for _id, _index and the hit's other fields."`
	Aggregations  sdk.Map[string] `option:"aggregation_fields" help:"The same for aggregations, by name."`
	Target        sdk.Field       `option:"target" help:"The field to put all of those under."`
	Headers       sdk.Map[string] `option:"custom_headers" help:"Headers to send."`
	Retries       int             `option:"retry_on_failure" default:"0" help:"How often to try a failed search again at once, on the next host."`
	RetryStatuses []int           `option:"retry_on_status" default:"[500,502,503,504]" help:"The statuses that count as such a failure, as no answer does."`
	TagOnFailure  []string        `option:"tag_on_failure" default:"[\"_elasticsearch_lookup_failure\"]" help:"Tags for an event whose search failed."`
	QueryType     string          `option:"query_type" choices:"dsl" help:"Accepted for Logstash's sake. There are no ES|QL queries."`
	ECS           string          `option:"ecs_compatibility" choices:"disabled,v1,v8" help:"Accepted for Logstash's sake. It changes nothing in this filter."`
}

// Register adds the filter to the module.
func Register() {
	sdk.RegisterFilter(sdk.Info{
		Name: "elasticsearch", Version: "1.0.0", Threadsafe: true,
		Summary:  "Searches Elasticsearch or OpenSearch for each event, and copies fields from the hits.",
		Features: []string{abi.ServiceHTTPRequest},
		Unsupported: lookup.Advice(slices.Concat(
			logstash.SameAdvice("api_key cloud_auth", "Put the credentials in an auth block."),
			logstash.SameAdvice("cloud_id", "Put the deployment's Elasticsearch URL in hosts."),
			logstash.SameAdvice("ssl ca_file ca_trusted_fingerprint", "Start hosts with https://, and use a tls block with PEM files."),
			logstash.SameAdvice("query_params", "Write the search as query or query_template."),
		)...),
	}, configure)
}

// copying is where a value of the answer goes.
type copying struct {
	from string
	to   sdk.Field
}

type filter struct {
	search *search
	// ofHits starts at each hit.
	ofHits, ofAggregations []copying
	totalHits              sdk.Field
	failures               lookup.Failures
}

func configure(s *sdk.Setup, o *options) (_ sdk.Filter, err error) {
	f := &filter{totalHits: reference.CompileBeneath(sdk.Field{}, "[@metadata][total_hits]"), failures: lookup.Failures{Tags: o.TagOnFailure}}
	for _, field := range o.Fields {
		f.ofHits = append(f.ofHits, copying{"[_source]" + reference.Bracketed(field.Key), reference.CompileBeneath(o.Target, field.Value)})
	}
	for _, field := range o.DocInfo {
		f.ofHits = append(f.ofHits, copying{field.Key, reference.CompileBeneath(o.Target, field.Value)})
	}
	for _, field := range o.Aggregations {
		f.ofAggregations = append(f.ofAggregations, copying{field.Key, reference.CompileBeneath(o.Target, field.Value)})
	}
	s.TagFailures(o.TagOnFailure...)
	f.search, err = newSearch(s, o)
	return f.run, err
}

func (f *filter) run(b *sdk.Batch) {
	for i := range b.Len() {
		e := b.Event(i)
		if answer, err := f.search.run(e); err != nil {
			f.failures.Add(e, err)
		} else {
			f.store(e, answer)
		}
	}
	f.failures.Report()
}

func (f *filter) store(e sdk.Event, answer sdk.Value) {
	total := answer.Get("hits").Get("total")
	if total.Kind == sdk.Object {
		total = total.Get("value")
	}
	e.Set(f.totalHits, total)
	hits := slices.Collect(answer.Get("hits").Get("hits").Items())
	if len(hits) > 0 {
		for _, c := range f.ofHits {
			e.Set(c.to, gather(hits, c.from))
		}
	}
	aggregations := answer.Get("aggregations")
	if len(aggregations.Data) > 0 {
		for _, c := range f.ofAggregations {
			e.Set(c.to, orNull(aggregations.Get(c.from)))
		}
	} else if len(hits) == 0 {
		e.Unmatched()
	}
}

// gather returns a field of the only hit, or an array with that of each.
func gather(hits []sdk.Value, field string) sdk.Value {
	if len(hits) == 1 {
		return orNull(reference.Follow(hits[0], field))
	}
	var all sdk.Builder
	for _, hit := range hits {
		all.Value(orNull(reference.Follow(hit, field)))
	}
	return sdk.Value{Kind: sdk.Array, Data: all}
}

func orNull(v sdk.Value) sdk.Value {
	v.Kind = max(v.Kind, sdk.Null)
	return v
}
