package e2e

import (
	"bufio"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/cli/reference"
	"github.com/wasmpipe/wasmpipe/runtime/test/internal/apptest"
)

func examplesOf(t *testing.T, kind abi.PluginKind) []reference.Example {
	examples, err := reference.Examples(app.Path("."), kind)
	if err != nil {
		t.Fatal(err)
	}
	return examples
}

func TestReferencePagesAreCurrent(t *testing.T) {
	t.Parallel()
	pages, err := reference.Pages(app.Path("."))
	if err != nil {
		t.Fatal(err)
	}
	if files, _ := os.ReadDir(app.Path(reference.Folder)); len(files) != len(pages) {
		t.Errorf("there are %d pages, and should be %d: run make docs", len(files), len(pages))
	}
	for name, want := range pages {
		if got, _ := os.ReadFile(filepath.Join(app.Path(reference.Folder), name)); string(got) != want {
			t.Errorf("%s is stale: run make docs", name)
		}
	}
}

func TestFilterExamples(t *testing.T) {
	t.Parallel()
	lookups := apptest.Lookups(t)
	for _, example := range examplesOf(t, abi.Filter) {
		t.Run(example.Name, func(t *testing.T) {
			got := app.Pipeline(t, apptest.Stdio(lookups.Replace(example.HCL))).Run(example.In, "-w", "1").Events()
			for i, want := range apptest.ParseEvents(t, example.Out) {
				for key, value := range want {
					if value == "*" && i < len(got) && got[i][key] != nil {
						got[i][key] = value
					}
				}
			}
			wantEventLines(t, got, example.Out)
		})
	}
}

func TestOutputExamples(t *testing.T) {
	t.Parallel()
	for _, example := range examplesOf(t, abi.Output) {
		t.Run(example.Name, func(t *testing.T) {
			if got := received(t, example); strings.TrimSpace(got) != strings.TrimSpace(example.Out) {
				t.Errorf("got %s\nwant %s", got, example.Out)
			}
		})
	}
}

// received runs an example against a stand-in for its destination, and returns what that got.
func received(t *testing.T, example reference.Example) string {
	var p *apptest.Pipeline
	run := func(address string) string {
		hcl := strings.NewReplacer("127.0.0.1:8080", address, "127.0.0.1:9092", address).Replace(example.HCL)
		p = app.Pipeline(t, "pipeline \"main\" {\ninput \"stdin\" { codec = \"json_lines\" }\n"+hcl+"}\n")
		return p.Run(example.In).Want(0).Stdout
	}
	switch example.Name {
	case "otlp":
		server := newReceiver(t, nil)
		run(server.Listener.Addr().String())
		logs := decodeOTLP(t, server.requests()[0].body)
		record := logs.ResourceLogs().At(0).ScopeLogs().At(0).LogRecords().At(0)
		record.SetObservedTimestamp(0)
		text, _ := new(plog.JSONMarshaler).MarshalLogs(logs)
		return string(text)
	case "http", "elasticsearch", "loki", "splunk_hec", "s3":
		server := newReceiver(t, func(int, *hit, http.Header) (int, string) {
			return 200, `{"errors":false,"items":[{"index":{"status":201}}]}`
		})
		run(server.Listener.Addr().String())
		return server.requests()[0].body
	case "tcp":
		listener := listenAt(t, "127.0.0.1:0")
		run(listener.Addr().String())
		c, err := listener.Accept()
		if err != nil {
			t.Fatal(err)
		}
		defer c.Close()
		line, _ := bufio.NewReader(c).ReadString('\n')
		return line
	case "kafka":
		cluster := newKafkaCluster(t, 1, kfake.SeedTopics(1, "logs-shop"))
		run(cluster.ListenAddrs()[0])
		return string(cluster.messages("logs-shop")[0].Value)
	case "file":
		run("")
		return p.ReadFile("out/shop/2026-11-03.jsonl")
	}
	return run("")
}
