package e2e

import (
	"fmt"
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
	for _, want := range reasons {
		if !strings.Contains(fmt.Sprint(letters), want) {
			t.Errorf("no letter has the reason %q", want)
		}
	}
	for _, letter := range letters {
		if letter.Exhausted {
			t.Errorf("an event was parked, and not rejected, for %s", letter.Reason)
		}
	}
}

func TestKafkaOutputParksAnEventWhoseTopicIsUnusable(t *testing.T) {
	t.Parallel()
	cluster := newKafkaCluster(t, 1, kfake.SeedTopics(1, "denied"))
	cluster.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Topic: "denied", Err: kerr.TopicAuthorizationFailed, Count: -1})
	p := kafkaProducer(t, cluster.servers(), `topic_id = "%{to}"`)
	p.Run(`{"to":"logs"}`+"\n"+`{"to":"missing"}`+"\n"+`{"to":"denied"}`+"\n"+`{"to":"logs"}`+"\n", asOneBatch()...)
	wantParked(t, p, 2, "TOPIC_")
	if got := len(cluster.messages("logs")); got != 2 {
		t.Errorf("got %d messages, want 2", got)
	}
}

func TestKafkaOutputWaitsForItsConstantTopic(t *testing.T) {
	t.Parallel()
	cluster := newKafkaCluster(t, 1)
	p := kafkaProducer(t, cluster.servers(), "topic_id = \"later\"\nretry { max_backoff = \"50ms\" }")
	process := p.Start()
	lines, _ := numberedEvents(10)
	process.Send(lines)
	process.WaitForLog(kerr.UnknownTopicOrPartition.Message)
	if err := cluster.CreateTopic("later", 1, nil); err != nil {
		t.Fatal(err)
	}
	process.Finish("").Want(0)
	if got, letters := len(cluster.messages("later")), len(p.DeadLetters()); got != 10 || letters != 0 {
		t.Errorf("got %d messages and %d dead letters, want 10 and none", got, letters)
	}
}

func TestKafkaOutputHoldsToTheDrainTimeout(t *testing.T) {
	t.Parallel()
	cluster := newKafkaCluster(t, 1)
	cluster.ControlKey(kmsg.Produce.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		cluster.KeepControl()
		return nil, nil, true
	})
	// This time-out is longer than the test waits, so the shutdown must cut it short.
	p := kafkaProducer(t, cluster.servers(), "topic_id = \"logs\"\nretry { request_timeout = \"5m\" }")
	process := p.Start("--drain-timeout", "300ms")
	lines, _ := numberedEvents(5)
	process.Send(lines)
	process.WaitUntil("the events to be read", func() bool { return process.Stat("events.in") == "5" })
	process.Signal(syscall.SIGTERM)
	result := process.Wait()
	if got := len(p.DeadLetters()); got != 5 {
		t.Errorf("got %d dead letters after SIGTERM, want 5\n%s", got, result.Stderr)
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
