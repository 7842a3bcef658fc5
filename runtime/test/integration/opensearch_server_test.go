//go:build integration && unix

package integration

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

const openSearchSettings = `
node.name: test
discovery.type: single-node
network.host: 127.0.0.1
http.port: %d
transport.port: %d
http.max_content_length: 1mb
cluster.routing.allocation.disk.threshold_enabled: false
`

// The hosts file keeps Java from asking DNS about the machine's name.
const openSearchJavaOptions = `
-Xms512m
-Xmx512m
-XX:+UseSerialGC
-XX:TieredStopAtLevel=1
-Djava.net.preferIPv4Stack=true
-Djava.io.tmpdir=${OPENSEARCH_TMPDIR}
-Djdk.net.hosts.file=config/hosts
-javaagent:agent/opensearch-agent.jar
`

// openSearch is the server in WASMPIPE_TEST_OPENSEARCH_URL, or else one that the test started.
type openSearch struct {
	url  string
	own  *daemon // nil if the server is not the test's
	java string
}

func startOpenSearch(t *testing.T) *openSearch {
	if url := os.Getenv("WASMPIPE_TEST_OPENSEARCH_URL"); url != "" {
		return &openSearch{url: strings.TrimRight(url, "/")}
	}
	prefix, ports := install(t, "conda", "opensearch=3"), freePorts(t, 2)
	s := &openSearch{url: fmt.Sprint("http://127.0.0.1:", ports[0]), own: newDaemon(t), java: filepath.Join(prefix, "lib/jvm")}
	// The server writes into its home, so it gets a copy. That leaves out every plugin
	// and each module that can call another host, such as reindex and repository-url.
	for _, folder := range []string{"agent", "bin", "config", "lib", "modules/ingest-common", "modules/lang-painless", "modules/transport-netty4"} {
		must(t, os.CopyFS(s.own.path(folder), os.DirFS(filepath.Join(prefix, "libexec/opensearch", folder))))
	}
	for _, folder := range []string{"plugins", "logs", "tmp"} {
		must(t, os.Mkdir(s.own.path(folder), 0o755))
	}
	machine, err := os.Hostname()
	must(t, err)
	s.own.writeFile("config/hosts", "127.0.0.1 localhost "+machine+"\n")
	s.own.writeFile("config/jvm.options", openSearchJavaOptions)
	s.own.writeFile("config/opensearch.yml", fmt.Sprintf(openSearchSettings, ports[0], ports[1]))
	s.start()
	return s
}

func (s *openSearch) start() {
	ready := func() bool {
		_, err := s.request(http.MethodGet, "/_cluster/health?wait_for_status=yellow&timeout=1s", "")
		return err == nil
	}
	s.own.start(ready, []string{"OPENSEARCH_JAVA_HOME=" + s.java, "OPENSEARCH_TMPDIR=" + s.own.path("tmp")}, s.own.path("bin/opensearch"))
}

// interrupt kills and restarts the server, calling whileDown in between. On a
// server that is not the test's, it closes and reopens the index instead.
func (s *openSearch) interrupt(t *testing.T, index string, whileDown func()) {
	if s.own == nil {
		s.call(t, http.MethodPost, "/"+index+"/_close", "")
		whileDown()
		s.call(t, http.MethodPost, "/"+index+"/_open", "")
		return
	}
	s.own.stop(syscall.SIGKILL)
	whileDown()
	s.start()
}

func (s *openSearch) request(method, path, body string) ([]byte, error) {
	request, err := http.NewRequest(method, s.url+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := (&http.Client{Timeout: time.Minute}).Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode >= http.StatusMultipleChoices {
		err = fmt.Errorf("%s %s: %s: %s", method, path, response.Status, answer)
	}
	return answer, err
}

func (s *openSearch) call(t *testing.T, method, path, body string) []byte {
	t.Helper()
	answer, err := s.request(method, path, body)
	must(t, err)
	return answer
}

// name returns a name that nothing on the server has. What is at route + name is deleted after the test.
func (s *openSearch) name(t *testing.T, route string) string {
	name := fmt.Sprint("wasmpipe_test_", time.Now().UnixNano())
	s.deleteLater(t, route+name)
	return name
}

func (s *openSearch) deleteLater(t *testing.T, path string) {
	t.Cleanup(func() { _, _ = s.request(http.MethodDelete, path, "") }) // The test may not have made it.
}

// found is the answer to a search.
type found struct {
	Hits struct {
		Total struct{ Value int }
		Hits  []struct {
			ID      string         `json:"_id"`
			Routing string         `json:"_routing"`
			Source  map[string]any `json:"_source"`
		}
	}
	Aggregations map[string]struct{ Value float64 }
}

// search sees all that has been written so far.
func (s *openSearch) search(t *testing.T, index, query string) (result found) {
	t.Helper()
	s.call(t, http.MethodPost, "/"+index+"/_refresh", "")
	must(t, json.Unmarshal(s.call(t, http.MethodPost, "/"+index+"/_search?track_total_hits=true", query), &result))
	return result
}

func (s *openSearch) count(t *testing.T, index string) int {
	t.Helper()
	return s.search(t, index, `{"size":0}`).Hits.Total.Value
}
