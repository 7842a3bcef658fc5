package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
)

func itemError(status int, kind, reason string) string {
	return fmt.Sprintf(`%d,"error":{"type":%q,"reason":%q}`, status, kind, reason)
}

// failEvents gives a result to the events with these names, and 201 to the others.
func failEvents(names, result string) func(http.ResponseWriter, bulk) {
	return func(w http.ResponseWriter, b bulk) {
		results := slices.Repeat([]string{"201"}, len(b.names()))
		for i, name := range b.names() {
			if strings.ContainsRune(names, name) {
				results[i] = result
			}
		}
		b.answer(w, results...)
	}
}

func TestElasticsearchParksAnEventThatItCannotTakeNow(t *testing.T) {
	t.Parallel()
	for _, result := range []string{
		itemError(400, "index_closed_exception", "closed"),
		itemError(403, "cluster_block_exception", "index [old] blocked by: [FORBIDDEN/8/index write (api)];"),
		itemError(500, "exception", "a processor broke"),
	} {
		s := newBulkServer(t, failEvents("BD", result))
		p := outputPipeline(t, "elasticsearch", fmt.Sprintf("hosts = [%q]", s.URL))
		p.Run(bulkEvents("ABCD"), append(asOneBatch(), "-b", "3")...).Want(0)
		wantParked(t, p, 2, "status "+result[:3])
		s.want(t, "ABC D")
	}
}

func TestElasticsearchParksAllThatADatedIndexRefuses(t *testing.T) {
	t.Parallel()
	for _, result := range []string{itemError(400, "invalid_index_name_exception", "must be lowercase"), itemError(404, "index_not_found_exception", "no such index")} {
		s := newBulkServer(t, failEvents("AB", result))
		p := outputPipeline(t, "elasticsearch", fmt.Sprintf(`hosts = [%q]; index = "Logs-%%{+yyyy.MM.dd}"`, s.URL))
		p.Run(bulkEvents("AB"), asOneBatch()...).Want(0)
		wantParked(t, p, 2, "status "+result[:3])
	}
}

func TestElasticsearchStallsOnWhatNoEventCaused(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		options, logged string
		refuse          func(http.ResponseWriter, bulk)
	}{
		"read-only cluster": {"", "cluster read-only", failEvents("AB", itemError(403, "cluster_block_exception", "blocked by: [FORBIDDEN/6/cluster read-only (api)];"))},
		"constant index":    {`index = "Logs"`, "lowercase", failEvents("AB", itemError(400, "invalid_index_name_exception", "must be lowercase"))},
		"missing handler": {"", "/my-search-2/_bulk", func(w http.ResponseWriter, b bulk) {
			http.Error(w, `{"error":"no handler found for uri [`+b.RequestURI+`] and method [POST]"}`, http.StatusBadRequest)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var isMended atomic.Bool
			s := newBulkServer(t, func(w http.ResponseWriter, b bulk) {
				if isMended.Load() {
					b.answer(w)
				} else {
					c.refuse(w, b)
				}
			})
			p := outputPipeline(t, "elasticsearch", fmt.Sprintf(`hosts = ["%s/my-search-2"]; retry { max_backoff = "50ms" }; %s`, s.URL, c.options))
			process := p.Start(append(asOneBatch(), "-b", "2")...)
			process.Send(bulkEvents("AB"))
			process.WaitUntil("several attempts", func() bool { return len(s.seen()) > 5 })
			isMended.Store(true)
			process.Finish("").Want(0, c.logged, `"delivered":2`)
			wantParked(t, p, 0, "")
		})
	}
}

func TestElasticsearchTriesOtherHostsBeforeBlamingEvents(t *testing.T) {
	t.Parallel()
	refuseB := func(w http.ResponseWriter, b bulk) {
		if strings.Contains(b.names(), "B") {
			w.WriteHeader(http.StatusBadRequest)
		} else {
			b.answer(w)
		}
	}
	wrong := newBulkServer(t, refuseB)
	good := newBulkServer(t, acceptBulk)
	runBulks(t, []string{wrong.URL, good.Listener.Addr().String()}, "", bulkEvents("AB"))
	wrong.want(t, "AB")
	good.want(t, "AB")

	// A host that is down must not hide another's refusal.
	strict := newBulkServer(t, refuseB)
	down := newBulkServer(t, func(w http.ResponseWriter, _ bulk) { w.WriteHeader(http.StatusServiceUnavailable) })
	runBulks(t, []string{strict.URL, down.URL}, "", bulkEvents("AB"), `"n":"B"`)
	strict.want(t, "AB A B")
	down.want(t, "AB")
}

func TestElasticsearchDocumentsMatchTheirDataStream(t *testing.T) {
	t.Parallel()
	const at = `"@timestamp":"2021-06-01T00:00:00.000Z"`
	const whole = `{"data_stream":{"namespace":"n","type":"t","dataset":"d"},` + at + `}`
	const events = `{` + at + "}\n" + `{"data_stream":{"dataset":"own","x":1},"a":[1.50,"é\""],` + at + "}\n" + `{"data_stream":"text",` + at + "}\n" + whole + "\n"
	document := func(start, dataset, extra string) string {
		return fmt.Sprintf(`{"create":{"_index":"logs-%s-default"}}|{%s%s,"data_stream":{"type":"logs","dataset":%[1]q,"namespace":"default"%[4]s}}|`, dataset, start, at, extra)
	}
	plain := document("", "app", "")
	for routes, want := range map[bool]string{
		true:  plain + document(`"a":[1.50,"é\""],`, "own", `,"x":1`) + plain + `{"create":{"_index":"t-d-n"}}|` + whole + "|",
		false: plain + document(`"a":[1.50,"é\""],`, "app", `,"x":1`) + plain + plain,
	} {
		s := newBulkServer(t, acceptBulk)
		runBulks(t, []string{s.URL}, fmt.Sprintf(`data_stream_dataset = "app"; data_stream_auto_routing = %v`, routes), events)
		if got := strings.ReplaceAll(s.seen()[0].body, "\n", "|"); got != want {
			t.Errorf("with auto routing %v:\n got %s\nwant %s", routes, got, want)
		}
	}
}
