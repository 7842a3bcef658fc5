// Package dns is the filter that looks up names and addresses.
package dns

import (
	"errors"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/plugins/internal/logstash"
	"github.com/wasmpipe/wasmpipe/plugins/internal/values"
	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

type options struct {
	Resolve       []sdk.Field `option:"resolve" help:"Fields with names, to find the address of."`
	Reverse       []sdk.Field `option:"reverse" help:"Fields with addresses, to find the name of."`
	Action        string      `option:"action" default:"append" choices:"append,replace" help:"Whether the answer joins the field's value in an array, or takes its place."`
	NameServers   []string    `option:"nameserver" grant:"dns" help:"The servers to ask, in order. Each is an address, with a port unless that is 53."`
	Search        []string    `option:"search" help:"Up to six domains to try after a name."`
	Dots          int         `option:"ndots" default:"1" help:"A name with this many dots is tried as it is before the domains of search are; otherwise after."`
	HostsFiles    []string    `option:"hostsfile" grant:"file_read" help:"Files like /etc/hosts, which come before the servers. They are read again when they change."`
	Timeout       float64     `option:"timeout" default:"0.5" help:"The seconds to wait for one answer."`
	MaxRetries    int         `option:"max_retries" default:"2" help:"How often to ask again when no server answers, up to 9."`
	HitSize       int         `option:"hit_cache_size" default:"0" help:"How many answers the workers remember together."`
	HitSeconds    float64     `option:"hit_cache_ttl" default:"60" help:"For how many seconds."`
	FailedSize    int         `option:"failed_cache_size" default:"0" help:"How many failures the workers remember together."`
	FailedSeconds float64     `option:"failed_cache_ttl" default:"5" help:"For how many seconds."`
	TagOnTimeout  []string    `option:"tag_on_timeout" default:"[\"_dnstimeout\"]" help:"Tags for an event about which no server answered."`
	ECS           string      `option:"ecs_compatibility" choices:"disabled,v1,v8" help:"Accepted for Logstash's sake. It changes nothing in this filter."`
}

// Register adds the filter to the module.
func Register() {
	sdk.RegisterFilter(sdk.Info{
		Name: "dns", Version: "1.0.0", Threadsafe: true,
		Summary:     "Finds the address of a name, or the name of an address.",
		Features:    []string{abi.ServiceDNSLookup, abi.ServiceCacheOpen},
		Unsupported: logstash.FilterAdvice(),
	}, configure)
}

type filter struct {
	*options
	resolver *resolver
	table    sdk.Table
}

func configure(_ *sdk.Setup, o *options) (sdk.Filter, error) {
	switch {
	case len(o.NameServers) == 0 && len(o.HostsFiles) == 0:
		return nil, errors.New("set nameserver to the servers to ask, such as those in /etc/resolv.conf, or set hostsfile")
	case len(o.Search) > 6:
		return nil, errors.New("search takes six domains at most")
	case o.Dots < 1:
		return nil, errors.New("ndots must be 1 or more")
	case o.Timeout <= 0:
		return nil, errors.New("timeout must be above 0")
	}
	r, err := newResolver(o)
	return (&filter{options: o, resolver: r}).run, err
}

// run takes one field at a time, because an event stops at its first failure, and a later field sees the earlier answers.
func (f *filter) run(b *sdk.Batch) {
	f.resolver.refresh()
	events := make([]sdk.Event, b.Len())
	for i := range events {
		events[i] = b.Event(i)
	}
	for _, field := range f.Resolve {
		events = f.lookUp(events, field, forward)
	}
	for _, field := range f.Reverse {
		events = f.lookUp(events, field, reverse)
	}
}

// lookUp returns the events that go on to the next field.
func (f *filter) lookUp(events []sdk.Event, field sdk.Field, way direction) []sdk.Event {
	if len(events) == 0 {
		return nil
	}
	f.table.ReadEvents(events, field)
	asked := make([]*question, len(events))
	bySubject := map[string]*question{}
	var questions []*question
	for i := range events {
		subject, ok := subjectOf(f.table.Get(i, 0))
		if !ok {
			continue
		}
		if bySubject[subject] == nil {
			bySubject[subject] = &question{subject: subject}
			questions = append(questions, bySubject[subject])
		}
		asked[i] = bySubject[subject]
	}
	f.resolver.answer(questions, way)

	kept := events[:0]
	for i, e := range events {
		if old := f.table.Get(i, 0); !old.Exists() || f.apply(e, field, old, asked[i]) {
			kept = append(kept, e)
		} else {
			e.Unmatched()
		}
	}
	return kept
}

// subjectOf takes a string, or an array of one.
func subjectOf(v sdk.Value) (string, bool) {
	var others []byte
	if v.Kind == sdk.Array {
		v, others, _ = abi.Next(v.Data)
	}
	return values.View(v.Data), v.Kind == sdk.String && len(others) == 0
}

// apply reports whether there was an answer.
func (f *filter) apply(e sdk.Event, field sdk.Field, old sdk.Value, q *question) bool {
	switch {
	case q == nil:
		return false
	case q.timedOut:
		for _, tag := range f.TagOnTimeout {
			e.Tag(tag)
		}
		return false
	case q.answer == "":
		return false
	case f.Action == "append":
		e.Add(field, sdk.TextOf(q.answer))
	case old.Kind == sdk.Array:
		e.SetString(field.Index(0), q.answer)
	default:
		e.SetString(field, q.answer)
	}
	return true
}
