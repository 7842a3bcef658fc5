//go:build integration && unix

package integration

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/test/internal/apptest"
)

func TestOpenSearch(t *testing.T) {
	s := startOpenSearch(t)
	t.Run("MappingConflict", s.testMappingConflict)
	t.Run("Actions", s.testActions)
	t.Run("DataStream", s.testDataStream)
	t.Run("IngestPipeline", s.testIngestPipeline)
	t.Run("LargeBulks", s.testLargeBulks)
	t.Run("Templates", s.testTemplates)
	t.Run("Restart", s.testRestart)
}

// pipeline sends JSON lines to the server. Its options are separated by "; ".
func (s *openSearch) pipeline(t *testing.T, options string) *apptest.Pipeline {
	return app.Pipeline(t, fmt.Sprintf("pipeline \"main\" {\nworkers = 1\ninput \"stdin\" { codec = \"json_lines\" }\noutput \"elasticsearch\" {\nhosts = [%q]\n%s\n}\n}\n",
		s.url, strings.ReplaceAll(options, "; ", "\n")))
}

func (s *openSearch) wantCount(t *testing.T, index string, want int) {
	t.Helper()
	if got := s.count(t, index); got != want {
		t.Errorf("%s has %d documents, want %d", index, got, want)
	}
}

func wantLetters(t *testing.T, p *apptest.Pipeline, reasons ...string) {
	t.Helper()
	letters := p.DeadLetters()
	if len(letters) != len(reasons) {
		t.Fatalf("%d dead letters, want %d", len(letters), len(reasons))
	}
	for i, letter := range letters {
		if !strings.Contains(letter.Reason, reasons[i]) || letter.Exhausted {
			t.Errorf("the reason is %q, want a rejection for %q", letter.Reason, reasons[i])
		}
	}
}

const accessLogPipeline = `
pipeline "main" {
  batch_size = 1000
  input "file" {
    path = ["access.log"]
    mode = "read"
  }
  filter "grok" {
    match        = { message = "^%%{COMBINEDAPACHELOG}" }
    remove_field = ["message"]
  }
  filter "date" { match = ["timestamp", "dd/MMM/yyyy:HH:mm:ss Z"] }
  filter "mutate" { convert = { response = "integer", bytes = "integer" } }
  output "elasticsearch" {
    hosts            = [%q]
    index            = %q
    document_id      = "%%{request}"
    http_compression = true
    template         = "template.json"
    template_name    = %[2]q
    buffer { batch_events = 2000 }
    retry { max_backoff = "1s" }
  }
}`

func (s *openSearch) wantMapping(t *testing.T, index, field, want string) {
	t.Helper()
	if got := s.call(t, http.MethodGet, "/"+index+"/_mapping/field/"+field, ""); !strings.Contains(string(got), want) {
		t.Errorf("%s is mapped as %s, want %s", field, got, want)
	}
}

func (s *openSearch) testTemplates(t *testing.T) {
	const event = `{"client":"192.0.2.1","geoip":{"location":{"lat":1.5,"lon":2.5}}}`
	for route, template := range map[string]string{
		"/_template/":       `{"index_patterns":["NAME*"],"mappings":{"properties":{"client":{"type":"TYPE"}}}}`,
		"/_index_template/": `{"index_patterns":["NAME*"],"template":{"mappings":{"properties":{"client":{"type":"TYPE"}}}}}`,
	} {
		name := s.name(t, route)
		for i, run := range []struct {
			written, want string
			overwrites    bool
		}{{"ip", "ip", false}, {"keyword", "ip", false}, {"keyword", "keyword", true}} {
			index := fmt.Sprint(name, "-", i)
			s.deleteLater(t, "/"+index)
			p := s.pipeline(t, fmt.Sprintf(`index = %q; template = "t.json"; template_name = %q; template_overwrite = %t`, index, name, run.overwrites))
			p.WriteFile("t.json", strings.NewReplacer("NAME", name, "TYPE", run.written).Replace(template))
			p.Run(event).Want(0)
			s.wantMapping(t, index, "client", `{"type":"`+run.want+`"}`)
		}
	}

	name := s.name(t, "/_index_template/")
	s.deleteLater(t, "/"+name+"-*")
	s.pipeline(t, fmt.Sprintf(`index = "%s-%%{+yyyy}"; manage_template = true; template_name = %[1]q; ilm_enabled = "auto"; ilm_rollover_alias = "unused"`, name)).Run(event).Want(0)
	s.wantMapping(t, name+"-*", "geoip.location", "geo_point")
	s.wantMapping(t, name+"-*", "client.keyword", "ignore_above")

	p := s.pipeline(t, `ilm_enabled = true; retry { on_exhausted = "dead_letter" }`)
	p.Run(event).Want(0)
	if letters := p.DeadLetters(); len(letters) != 1 || !strings.Contains(letters[0].Reason, "need ilm_enabled = false") {
		t.Errorf("asking for ILM left %+v", letters)
	}
}

func (s *openSearch) testRestart(t *testing.T) {
	const total = 200_000
	index := s.name(t, "/")
	s.deleteLater(t, "/_index_template/"+index)
	var log strings.Builder
	for n := range total {
		fmt.Fprintf(&log, "192.0.2.%d - - [01/Jun/2021:10:%02d:%02d +0000] \"GET /item/%d HTTP/1.1\" 200 %d \"-\" \"curl/8.5.0\"\n", n%250, n/60%60, n%60, n, n)
	}
	p := app.Pipeline(t, fmt.Sprintf(accessLogPipeline, s.url, index))
	p.WriteFile("access.log", log.String())
	p.WriteFile("template.json", fmt.Sprintf(`{"index_patterns":[%q],"template":{"settings":{"number_of_replicas":0},"mappings":{"properties":{"clientip":{"type":"ip"}}}}}`, index))

	began, run, stored := time.Now(), p.Start(), 0
	waitFor := func(count int) {
		for stored < count {
			before := stored
			run.WaitUntil("more documents", func() bool {
				time.Sleep(time.Second) // each count refreshes the index, so counting often would slow the server
				// A search fails while the index recovers.
				_, err := s.request(http.MethodGet, "/"+index+"/_count", "")
				if err == nil {
					stored = s.count(t, index)
				}
				return stored > before
			})
		}
	}
	waitFor(total / 10)
	interruptedAt, logged := stored, len(run.Stderr())
	// It could not complain had it finished, so this also shows that the restart came in mid-run.
	s.interrupt(t, index, func() {
		run.WaitUntil("a complaint in the log", func() bool { return strings.Contains(run.Stderr()[logged:], `"plugin":"elasticsearch"`) })
	})
	waitFor(total)
	result := run.Wait().Want(0)
	t.Logf("interrupted at %d documents; %v in all, with %v of CPU in wasmpipe", interruptedAt, time.Since(began), result.State.UserTime()+result.State.SystemTime())

	wantLetters(t, p)
	s.wantMapping(t, index, "clientip", `"type":"ip"`)
	all := s.search(t, index, `{"size":0,"query":{"range":{"@timestamp":{"lt":"2021-06-02"}}},"aggs":{"bytes":{"sum":{"field":"bytes"}}}}`)
	if count, sum := all.Hits.Total.Value, all.Aggregations["bytes"].Value; count != total || sum != total*(total-1)/2 {
		t.Errorf("%d documents, whose bytes add up to %.0f", count, sum)
	}
	s.wantCount(t, index, total)
}

func (s *openSearch) testMappingConflict(t *testing.T) {
	index := s.name(t, "/")
	s.call(t, http.MethodPut, "/"+index, `{"mappings":{"properties":{"bytes":{"type":"long"}}}}`)
	p := s.pipeline(t, fmt.Sprintf("index = %q", index))
	p.Run(`{"bytes":1}` + "\n" + `{"bytes":"many"}` + "\n" + `{"bytes":3}`).Want(0)
	s.wantCount(t, index, 2)
	dlq := func(command string) apptest.Result {
		return app.Command(t, "dlq", command, p.File, "--data-dir", p.DataDir)
	}
	const reason = "mapper_parsing_exception: failed to parse field [bytes] of type [long]"
	if listed := dlq("list").Events(); len(listed) != 1 || !strings.Contains(fmt.Sprint(listed[0]["reason"]), reason) {
		t.Fatalf("the dead letters are %v", listed)
	}
	dlq("replay").Want(1)
	wantLetters(t, p, reason)

	s.call(t, http.MethodPut, "/"+index+"/_mapping", `{"properties":{"bytes":{"type":"long","ignore_malformed":true}}}`)
	dlq("replay").Want(0)
	wantLetters(t, p)
	s.wantCount(t, index, 3)
}

func (s *openSearch) testActions(t *testing.T) {
	index := s.name(t, "/")
	options := fmt.Sprintf(`index = %q; action = "%%{do}"; document_id = "%%{id}"; routing = "r"`, index)
	p := s.pipeline(t, options)
	p.Run(`{"do":"create","id":"a\"}\n","v":"first"}
{"do":"create","id":"a\"}\n","v":"second"}
{"do":"update","id":"a\"}\n","w":"added"}
{"do":"index","id":"b"}
{"do":"delete","id":"b"}
{"do":"delete","id":"b"}
{"do":"update","id":"c"}`).Want(0)
	wantLetters(t, p, "document_missing_exception")
	hits := s.search(t, index, "").Hits.Hits
	if len(hits) != 1 || hits[0].ID != "a\"}\n" || hits[0].Routing != "r" || hits[0].Source["v"] != "first" || hits[0].Source["w"] != "added" {
		t.Errorf("the index holds %+v", hits)
	}
	s.pipeline(t, options+"; doc_as_upsert = true").Run(`{"do":"update","id":"c"}`).Want(0)
	s.wantCount(t, index, 2)
}

func (s *openSearch) testDataStream(t *testing.T) {
	name := s.name(t, "/_index_template/")
	s.call(t, http.MethodPut, "/_index_template/"+name, `{"index_patterns":["logs-`+name+`-*"],"data_stream":{},"priority":500}`)
	s.deleteLater(t, "/_data_stream/logs-"+name+"-*")
	p := s.pipeline(t, fmt.Sprintf("data_stream = true; data_stream_dataset = %q", name))
	p.Run("{}\n{}\n" + `{"data_stream":{"namespace":"own"}}` + "\n" + `{"data_stream":{"namespace":"Upper"}}`).Want(0)
	wantLetters(t, p, "lowercase")
	for namespace, want := range map[string]int{"default": 2, "own": 1} {
		s.call(t, http.MethodGet, "/_data_stream/logs-"+name+"-"+namespace, "")
		s.wantCount(t, "logs-"+name+"-"+namespace, want)
	}
}

func (s *openSearch) testIngestPipeline(t *testing.T) {
	index, ingest := s.name(t, "/"), s.name(t, "/_ingest/pipeline/")
	p := s.pipeline(t, fmt.Sprintf("index = %q; pipeline = %q", index, ingest))
	run := p.Start()
	run.Send(`{"v":"kept"}` + "\n" + `{"v":"bad"}` + "\n" + `{"v":"dropped"}` + "\n")
	// That is no fault of the events, so they wait.
	run.WaitForLog("does not exist")
	s.call(t, http.MethodPut, "/_ingest/pipeline/"+ingest, `{"processors":[{"fail":{"if":"ctx.v == 'bad'","message":"not wanted"}},
		{"drop":{"if":"ctx.v == 'dropped'"}},{"uppercase":{"field":"v"}}]}`)
	run.Finish("").Want(0)
	wantLetters(t, p, "not wanted")
	if hits := s.search(t, index, "").Hits.Hits; len(hits) != 1 || hits[0].Source["v"] != "KEPT" {
		t.Errorf("the index holds %+v", hits)
	}
}

func (s *openSearch) testLargeBulks(t *testing.T) {
	index := s.name(t, "/")
	event := func(size int) string { return `{"x":"` + strings.Repeat("x ", size/2) + "\"}\n" }
	p := s.pipeline(t, fmt.Sprintf("index = %q", index))
	events, reasons := strings.Repeat(event(100_000), 30), []string(nil)
	// Only the test's own server is known to take no more than 1 MiB.
	if s.own != nil {
		events, reasons = event(2<<20)+events, []string{"413"}
	}
	// Only beside others that succeed is the large event blamed.
	p.Run(events, "--batch-delay", "1m").Want(0)
	wantLetters(t, p, reasons...)
	s.wantCount(t, index, 30)
}
