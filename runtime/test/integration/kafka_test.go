//go:build integration && unix

package integration

import (
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
)

// kcat runs librdkafka's command-line client, which shares no code with wasmpipe's, and returns its lines sorted.
func kcat(t *testing.T, broker, stdin string, args ...string) []string {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	var log strings.Builder
	cmd := exec.CommandContext(ctx, "kcat", append([]string{"-b", broker}, args...)...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(stdin), &log
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("kcat %v: %v\n%s", args, err, &log)
	}
	return slices.Sorted(strings.Lines(string(out)))
}

func TestKafkaWithKcat(t *testing.T) {
	install(t, "debian", "kcat:kcat")
	const count = 500
	for _, compression := range []string{"none", "gzip", "snappy", "lz4", "zstd"} {
		t.Run(compression, func(t *testing.T) {
			cluster, err := kfake.NewCluster(kfake.SeedTopics(4, "in", "out"))
			if err != nil {
				t.Fatal(err)
			}
			defer cluster.Close()
			broker := cluster.ListenAddrs()[0]
			var lines strings.Builder
			for n := range count {
				fmt.Fprintf(&lines, "ключ %d\tключ %d\n", n, n)
			}
			kcat(t, broker, lines.String(), "-P", "-t", "in", "-K", "\t", "-z", compression, "-X", "partitioner=murmur2")

			process := app.Pipeline(t, fmt.Sprintf(`pipeline "main" {
				input "kafka" {
					bootstrap_servers = %[1]q
					topics            = ["in"]
				}
				output "kafka" {
					bootstrap_servers = %[1]q
					topic_id          = "out"
					compression_type  = %[2]q
					message_key       = "%%{message}"
					message_headers   = { from = "%%{[@metadata][origin][partition]}" }
					codec "line" { format = "%%{message}" }
				}
			}`, broker, compression)).Start()
			process.WaitUntil("every event", func() bool { return process.Stat("events.out") == fmt.Sprint(count) })
			process.Signal(syscall.SIGTERM)
			process.Wait().Want(0)

			// Equal keys must reach equal partitions, as they do from Java's client.
			want := kcat(t, broker, "", "-C", "-e", "-t", "in", "-f", "%p %k %s from=%p\n")
			got := kcat(t, broker, "", "-C", "-e", "-t", "out", "-X", "check.crcs=true", "-f", "%p %k %s %h\n")
			if len(want) != count || !slices.Equal(got, want) {
				t.Errorf("kcat read %d messages from wasmpipe, which are not the %d that it wrote:\n%.300s\n%.300s", len(got), len(want), fmt.Sprint(got), fmt.Sprint(want))
			}

			kcat(t, broker, "later\n", "-P", "-t", "in")
			if rest := kcat(t, broker, "", "-e", "-X", "auto.offset.reset=earliest", "-G", "wasmpipe", "in"); !slices.Equal(rest, []string{"later\n"}) {
				t.Errorf("in wasmpipe's group kcat read %d messages, want only the one that came later", len(rest))
			}
		})
	}
}
