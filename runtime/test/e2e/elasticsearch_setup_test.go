package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
)

// newEmptyCluster has nothing installed, and fails the first PUT.
func newEmptyCluster(t *testing.T, about string) *receiver {
	hasFailed := false
	return newReceiver(t, func(_ int, h *hit, _ http.Header) (int, string) {
		switch {
		case h.URL.Path == "/":
			return 200, about
		case h.URL.Path == "/_bulk":
			return 200, `{"errors":true,"items":[{"index":{"status":201}},{"index":{"status":400,"error":{"type":"mapper_parsing_exception"}}}]}`
		case h.Method != http.MethodPut:
			return 404, ""
		case !hasFailed:
			hasFailed = true
			return 503, ""
		}
		return 200, "{}"
	})
}

// writes lists the requests that changed something, with the start of their bodies.
func (r *receiver) writes() string {
	var text strings.Builder
	for _, h := range r.requests() {
		if h.status == 200 && h.body != "" {
			line, _, _ := strings.Cut(h.body, "\n")
			fmt.Fprintln(&text, h.URL.Path, line)
		}
	}
	return text.String()
}

func TestElasticsearchSetsUpBeforeTheFirstEvent(t *testing.T) {
	t.Parallel()
	const elastic, other = `{"version":{"build_flavor":"default"}}`, `{"version":{"distribution":"opensearch"}}`
	const bulk = `/_bulk {"index":{"_index":"web"}}` + "\n"
	for _, c := range []struct{ about, options, want string }{
		{elastic, `index = "web"`, bulk},
		{elastic, `index = "web"; template = "legacy.json"; manage_template = false`, bulk},
		{other, `index = "web"; template = "legacy.json"; template_name = "a/b"`, `/_template/a/b {"index_patterns":["web"],"settings":{"n":1}}` + "\n" + bulk},
		{other, `index = "web"; ilm_rollover_alias = "other"`, bulk},
		{elastic, `template = "composable.json"; ilm_rollover_alias = "web"`, `/_ilm/policy/logstash-policy {"policy":{"phases":{"hot":{"actions":{"rollover":{"max_size":"50gb","max_age":"30d"}}}}}}
/_index_template/web {"index_patterns":"web-*","template":{"mappings":{},"settings":{"index.lifecycle.name":"logstash-policy","index.lifecycle.rollover_alias":"web"}}}
/<web-{now/d}-000001> {"aliases":{"web":{"is_write_index":true}}}
` + bulk},
	} {
		server := newEmptyCluster(t, c.about)
		p := sendingTo(t, "elasticsearch", fmt.Sprintf(`hosts = [%q]; %s`, server.URL, c.options))
		p.WriteFile("legacy.json", "\uFEFF{\r\n\"index_patterns\": [\"web\"], \"settings\": {\"n\": 1}}\r\n")
		p.WriteFile("composable.json", `{"index_patterns":["x"],"template":{"mappings":{}}}`)
		p.Run("{}\n{}", asOneBatch()...).Want(0)
		wantSame(t, c.options, server.writes(), c.want)
	}
}

func TestElasticsearchHoldsEventsWhileItsPolicyIsMissing(t *testing.T) {
	t.Parallel()
	server := newEmptyCluster(t, "")
	p := sendingTo(t, "elasticsearch", fmt.Sprintf(`hosts = [%q]; ilm_enabled = true; ilm_policy = "mine"; retry { on_exhausted = "dead_letter" }`, server.URL))
	p.Run("{}").Want(0)
	if letters := p.DeadLetters(); server.writes() != "" || len(letters) != 1 || !strings.Contains(letters[0].Reason, "no lifecycle policy mine") {
		t.Errorf("it wrote %q, and left %+v", server.writes(), letters)
	}
}

func TestElasticsearchCountsAsLogstashDoes(t *testing.T) {
	t.Parallel()
	process := sendingTo(t, "elasticsearch", fmt.Sprintf(`hosts = [%q]`, newEmptyCluster(t, "").URL)).Start("-w", "1", "-b", "2", "--batch-delay", "1m")
	process.Send("{}\n{}\n")
	stat := func(path string) string { return process.Stat("plugins.outputs.elasticsearch." + path) }
	process.WaitUntil("the bulk", func() bool { return stat("events.dead_lettered") == "1" })
	wantSame(t, "counts", []string{stat("documents.successes"), stat("documents.dlq_routed"), stat("bulk_requests.with_errors"), stat("bulk_requests.responses.200")}, "[1 1 1 1]")
	process.Finish("")
}

func TestElasticsearchGivesATemplateEachLifecycleSettingOnce(t *testing.T) {
	t.Parallel()
	server := newEmptyCluster(t, "")
	p := sendingTo(t, "elasticsearch", fmt.Sprintf(`hosts = [%q]; ilm_rollover_alias = "web"; ilm_enabled = true; template = "t.json"`, server.URL))
	p.WriteFile("t.json", `{"settings":{"index":{"lifecycle":{"name":"old"},"lifecycle.rollover_alias":"old","codec":"c"},"lifecycle.name":"old"}}`)
	p.Run("{}\n{}", asOneBatch()...).Want(0)
	const want = `"settings":{"index":{"lifecycle":{},"codec":"c"},"index.lifecycle.name":"logstash-policy","index.lifecycle.rollover_alias":"web"}`
	if got := server.writes(); !strings.Contains(got, want) {
		t.Errorf("it wrote\n%s", got)
	}
}

func TestElasticsearchWarnsOfOptionsWithoutEffect(t *testing.T) {
	t.Parallel()
	for options, warns := range map[string]bool{
		`index = "web"; ilm_enabled = true`: true, `index = "web"; ilm_policy = "mine"`: true, `template_name = "mine"`: true,
		`index = "web"; ilm_enabled = "auto"`: false, `template_name = "mine"; manage_template = false`: false,
	} {
		log := sendingTo(t, "elasticsearch", fmt.Sprintf(`hosts = [%q]; %s`, newEmptyCluster(t, "").URL, options)).Run("").Want(0).Stderr
		wantSame(t, options, strings.Contains(log, "have no effect"), warns)
	}
}
