package e2e

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/wasmpipe/wasmpipe/runtime/test/internal/apptest"
)

func TestKafkaOutputRejectsOnlyTheGuilty(t *testing.T) {
	t.Parallel()
	cluster := newKafkaCluster(t, 1)
	if err := cluster.CreateTopic("small", 1, map[string]string{"max.message.bytes": "2000"}); err != nil {
		t.Fatal(err)
	}
	// Together these are too large for the topic, as well.
	fitting := strings.Repeat(`{"to":"small","k":"","pad":"`+strings.Repeat("x", 300)+"\"}\n", 10)
	p := kafkaProducer(t, cluster.servers(), `topic_id = "%{to}"
		message_key = "%{k}"
		message_headers = { source = "host %{k}" }
		compression_type = "none"
		max_request_size = "16KiB"`)
	p.Run(fitting+`{"to":"small","k":"a","pad":"`+strings.Repeat("x", 3000)+`"}
		{"to":"logs","k":"a","pad":"`+strings.Repeat("x", 20000)+`"}
		{"to":"logs"}
		{"k":"a"}
		{"to":"no/such name","k":"a"}
		{"@timestamp":"2026-01-02T03:04:05.000Z","to":"logs","k":7}
`+fitting, asOneBatch()...).Want(0)

	if got := len(cluster.messages("small")); got != 20 {
		t.Errorf("%d messages reached the topic with the low limit, want 20", got)
	}
	messages := cluster.messages("logs")
	if len(messages) != 1 {
		t.Fatalf("got %d messages, want 1", len(messages))
	}
	m := messages[0]
	if got, want := fmt.Sprintf("%s %s %s", m.Key, m.Headers, m.Value), `7 [{source host 7}] {"@timestamp":"2026-01-02T03:04:05.000Z","to":"logs","k":7}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	letters := p.DeadLetters()
	reasons := []string{"small: MESSAGE_TOO_LARGE", "logs: MESSAGE_TOO_LARGE", "of the key %{k}", "of the topic %{to}", "not a topic's name"}
	if len(letters) != len(reasons) {
		t.Fatalf("got %d dead letters, want %d", len(letters), len(reasons))
	}
	for i, want := range reasons {
		if !strings.Contains(letters[i].Reason, want) {
			t.Errorf("letter %d has the reason %q, want %q", i, letters[i].Reason, want)
		}
	}
}

func TestKafkaOutputOutlastsFailures(t *testing.T) {
	t.Parallel()
	for _, failure := range []*kerr.Error{kerr.TopicAuthorizationFailed, kerr.NotEnoughReplicas} {
		t.Run(failure.Message, func(t *testing.T) {
			t.Parallel()
			cluster := newKafkaCluster(t, 1)
			fault := cluster.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Err: failure, Count: -1})
			p := kafkaProducer(t, cluster.servers(), "topic_id = \"logs\"\nretry { count = 0 }")
			process := p.Start()
			lines, _ := numberedEvents(10)
			process.Send(lines)
			process.WaitForLog(failure.Message)
			fault.Remove()
			process.Finish("").Want(0)
			if got, letters := len(cluster.messages("logs")), len(p.DeadLetters()); got != 10 || letters != 0 {
				t.Errorf("got %d messages and %d dead letters, want 10 and none", got, letters)
			}
		})
	}
}

// troubledBrokers return the addresses of brokers that never take a message.
func troubledBrokers() map[string]func(*testing.T) string {
	return map[string]func(*testing.T) string{
		"dead": func(t *testing.T) string {
			// The port stays taken, so that no other test's server can come to answer at it.
			listener := listenAt(t, "127.0.0.1:0")
			go func() {
				for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
					conn.Close()
				}
			}()
			return listener.Addr().String()
		},
		"silent": func(t *testing.T) string {
			listener := listenAt(t, "127.0.0.1:0")
			go func() {
				for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
					go func() {
						defer conn.Close()
						_, _ = io.Copy(io.Discard, conn)
					}()
				}
			}()
			return listener.Addr().String()
		},
		"hangs on produce": func(t *testing.T) string {
			cluster := newKafkaCluster(t, 1)
			cluster.ControlKey(kmsg.Produce.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
				cluster.KeepControl()
				return nil, nil, true
			})
			return cluster.servers()
		},
	}
}

func TestKafkaOutputHoldsToItsPolicyAndTheDrainTimeout(t *testing.T) {
	t.Parallel()
	lines, _ := numberedEvents(5)
	for name, start := range troubledBrokers() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			servers := start(t)
			p := kafkaProducer(t, servers, "topic_id = \"logs\"\nretry {\ncount = 1\nrequest_timeout = \"300ms\"\non_exhausted = \"dead_letter\"\n}")
			p.Run(lines, asOneBatch()...).Want(0)
			if got := len(p.DeadLetters()); got != 5 {
				t.Errorf("got %d dead letters after the retries, want 5", got)
			}

			// This time-out is longer than the test waits, so the shutdown must cut it short.
			p = kafkaProducer(t, servers, "topic_id = \"logs\"\nretry { request_timeout = \"5m\" }")
			process := p.Start("--drain-timeout", "300ms")
			process.Send(lines)
			process.WaitUntil("the events to be read", func() bool { return process.Stat("events.in") == "5" })
			process.Signal(syscall.SIGTERM)
			result := process.Wait()
			if got := len(p.DeadLetters()); got != 5 {
				t.Errorf("got %d dead letters after SIGTERM, want 5\n%s", got, result.Stderr)
			}
		})
	}
}

func TestKafkaRefusesBadSettings(t *testing.T) {
	t.Parallel()
	const server, topic, topics, null = "127.0.0.1:9092", "topic_id = \"logs\"\n", "topics = [\"logs\"]\n", `output "null" {}`
	check := func(p *apptest.Pipeline) apptest.Result {
		return app.Command(t, "check", p.File, "--data-dir", p.DataDir)
	}
	for want, p := range map[string]*apptest.Pipeline{
		"must be host:port":        kafkaProducer(t, "127.0.0.1", topic),
		"cannot hold %{":           kafkaProducer(t, "%{host}:9092", topic),
		"topic_id must be":         kafkaProducer(t, server, `topic_id = "a b"`),
		"a user and a password":    kafkaProducer(t, server, topic+`auth { bearer = "token" }`),
		"bootstrap_servers: it":    kafkaConsumer(t, " , ", topics, null),
		"topics or topics_pattern": kafkaConsumer(t, server, "", null),
		"topics_pattern: error":    kafkaConsumer(t, server, `topics_pattern = "a)|(b"`, null),
		"not a topic's name":       kafkaConsumer(t, server, `topics = ["logs-*"]`, null),
		"session_timeout must":     kafkaConsumer(t, server, topics+`session_timeout = "1ms"`, null),
	} {
		check(p).Want(2, want)
	}
	listing := check(kafkaProducer(t, server+",127.0.0.1:9093,", topic)).Want(0)
	if text := listing.Stdout + listing.Stderr; slices.ContainsFunc([]string{server, "127.0.0.1:9093"}, func(s string) bool { return !strings.Contains(text, "produce to Kafka at "+s) }) {
		t.Errorf("check does not list both grants:\n%s", text)
	}
}
