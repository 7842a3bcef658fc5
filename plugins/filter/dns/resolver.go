package dns

import (
	"errors"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/wasmpipe/wasmpipe/plugins/internal/values"
	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

// direction is the first byte of a cache's key.
type direction string

const (
	forward direction = "f"
	reverse direction = "r"
)

// question is a name or an address, and what became of it.
type question struct {
	subject  string
	answer   string
	timedOut bool
}

func (q *question) isSettled() bool { return q.answer != "" || q.timedOut }

// resolver answers from hosts files, then its caches, then the servers.
type resolver struct {
	*options
	hosts          []*hostsFile
	hits, failures sdk.Cache
}

func newResolver(o *options) (r *resolver, err error) {
	r = &resolver{options: o}
	for _, path := range o.HostsFiles {
		file, err := openHosts(path)
		if err != nil {
			return nil, errors.New("hostsfile: " + err.Error())
		}
		r.hosts = append(r.hosts, file)
	}
	if r.hits, err = sdk.OpenCache("hits", o.HitSize); err != nil {
		return nil, err
	}
	r.failures, err = sdk.OpenCache("failures", o.FailedSize)
	return r, err
}

func (r *resolver) refresh() {
	for _, hosts := range r.hosts {
		hosts.file.Refresh()
	}
}

// answer fills in the questions, and reorders them.
func (r *resolver) answer(open []*question, way direction) {
	open = slices.DeleteFunc(open, func(q *question) bool { return r.answerLocally(q, way) })
	if len(r.NameServers) == 0 {
		return
	}
	if r.HitSize > 0 {
		open = recall(r.hits, open, way)
	}
	if r.FailedSize > 0 {
		open = recall(r.failures, open, way)
	}
	if way == reverse {
		r.ask("PTR", open, 0)
	} else {
		for _, recordType := range [...]string{"A", "AAAA"} {
			for attempt := range 1 + len(r.Search) {
				r.ask(recordType, open, attempt)
			}
		}
	}
	if r.HitSize > 0 {
		remember(r.hits, open, way, true, r.HitSeconds)
	}
	if r.FailedSize > 0 {
		remember(r.failures, open, way, false, r.FailedSeconds)
	}
}

// answerLocally reports whether no server need be asked.
func (r *resolver) answerLocally(q *question, way direction) bool {
	address, err := netip.ParseAddr(q.subject)
	isAddress := err == nil
	if way == forward && isAddress {
		q.answer = q.subject
		return true
	}
	if way == reverse && !isAddress {
		return true
	}
	for i := 0; i < len(r.hosts) && q.answer == ""; i++ {
		if way == forward {
			q.answer = r.hosts[i].addresses[strings.ToLower(q.subject)]
		} else {
			q.answer = r.hosts[i].names[address]
		}
	}
	return q.answer != ""
}

// ask puts the questions that are not settled to the servers, each in the spelling for that attempt.
func (r *resolver) ask(recordType string, questions []*question, attempt int) {
	var asked []*question
	var names [][]byte
	for _, q := range questions {
		if q.isSettled() || attempt > 0 && strings.HasSuffix(q.subject, ".") {
			continue
		}
		name := q.subject
		if recordType != "PTR" {
			name = r.spelling(name, attempt)
		}
		asked = append(asked, q)
		names = append(names, sdk.TextOf(name).Data)
	}
	if len(asked) == 0 {
		return
	}
	answers, err := sdk.DNSQuery{Type: recordType, Timeout: duration(r.Timeout), Rounds: 1 + r.MaxRetries}.Lookup(names)
	if err != nil {
		sdk.Log(sdk.LevelWarn, "Cannot ask the name servers: "+err.Error())
	}
	for i, q := range asked {
		q.timedOut = err != nil || answers[i].Status == sdk.StatusTimeout
		if !q.timedOut {
			q.answer = values.First(answers[i].Records).String()
		}
	}
}

// spelling returns the name as it is for one attempt, and with a domain of search for each of the others.
func (r *resolver) spelling(name string, attempt int) string {
	if strings.Count(name, ".") >= r.Dots || strings.HasSuffix(name, ".") {
		attempt--
	}
	if attempt < 0 || attempt == len(r.Search) {
		return name
	}
	return name + "." + r.Search[attempt]
}

func keyOf(q *question, way direction) []byte { return append([]byte(way), q.subject...) }

// recall answers the questions that a cache has, and returns the others.
func recall(cache sdk.Cache, questions []*question, way direction) (unknown []*question) {
	keys := make([][]byte, len(questions))
	for i, q := range questions {
		keys[i] = keyOf(q, way)
	}
	for i, answer := range cache.Get(make([]sdk.Value, 0, len(keys)), keys) {
		if answer.Kind == sdk.Missing {
			unknown = append(unknown, questions[i])
		}
		questions[i].answer = answer.String()
	}
	return unknown
}

// remember puts in a cache the questions that have an answer, or else those that have none.
func remember(cache sdk.Cache, questions []*question, way direction, answered bool, seconds float64) {
	var keys [][]byte
	var answers []sdk.Value
	for _, q := range questions {
		if (q.answer != "") == answered {
			keys = append(keys, keyOf(q, way))
			answers = append(answers, sdk.TextOf(q.answer))
		}
	}
	if len(keys) > 0 && seconds > 0 {
		cache.Put(keys, answers, duration(seconds))
	}
}

func duration(seconds float64) time.Duration {
	const decade = 10 * 365 * 24 * 3600
	return time.Duration(min(seconds, decade) * float64(time.Second))
}
