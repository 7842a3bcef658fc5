package e2e

import (
	"crypto/tls"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/wasmpipe/wasmpipe/runtime/internal/kafka"
	"github.com/wasmpipe/wasmpipe/runtime/test/internal/apptest"
)

const fromLogs, toStdout = "topics = [\"logs\"]\n", `output "stdout" {}`

// consumed counts how often the processes have written each n.
func consumed(processes ...*apptest.Process) map[int]int {
	counts := map[int]int{}
	for _, p := range processes {
		for line := range strings.Lines(p.Stdout()) {
			var e struct{ N int }
			if json.Unmarshal([]byte(line), &e) == nil { // a kill may cut the last line
				counts[e.N]++
			}
		}
	}
	return counts
}

func TestKafkaRoundTripResumesWhereItStopped(t *testing.T) {
	t.Parallel()
	cluster := newKafkaCluster(t, 3)
	lines, _ := numberedEvents(1000)
	kafkaProducer(t, cluster.servers(), "topic_id = \"logs\"\nmessage_key = \"%{n}\"").Run(lines).Want(0)

	p := kafkaConsumer(t, cluster.servers(), fromLogs, `filter "mutate" { copy = { "[@metadata][origin]" = "origin" } }`+"\n"+toStdout)
	first := p.Start()
	first.WaitForEvents(1000)
	events := terminate(first).Events()
	if len(events) != 1000 || cluster.committed() != 1000 {
		t.Fatalf("got %d events and committed %d, want 1000", len(events), cluster.committed())
	}
	keys := map[string]string{}
	for _, m := range cluster.messages("logs") {
		keys[fmt.Sprint(m.Topic, " ", m.Partition, " ", m.Offset)] = string(m.Key)
	}
	for _, e := range events {
		origin := e["origin"].(map[string]any)
		if key := keys[fmt.Sprint(origin["topic"], " ", origin["partition"], " ", origin["offset"])]; key != fmt.Sprint(e["n"]) {
			t.Fatalf("the origin of %v is that of the message %q", e, key)
		}
	}

	cluster.fill("logs", 1000, 1010)
	second := p.Start()
	second.WaitUntil("the commit", func() bool { return cluster.committed() == 1010 })
	if got := len(terminate(second).Events()); got != 10 {
		t.Errorf("got %d events after the restart, want the 10 new ones", got)
	}
}

func TestKafkaInputSkipsAbortedAndEmptyMessages(t *testing.T) {
	t.Parallel()
	cluster := newKafkaCluster(t, 1, kfake.SeedTopics(1, "logs-old"))
	cluster.fill("logs-old", 50, 51)
	client := cluster.client(kgo.TransactionalID("test"), kgo.DefaultProduceTopic("logs"))
	transact := func(end kgo.TransactionEndTry, values ...[]byte) {
		err := client.BeginTransaction()
		for _, value := range values {
			if err == nil {
				err = client.ProduceSync(t.Context(), kgo.SliceRecord(value)).FirstErr()
			}
		}
		if err == nil {
			err = client.EndTransaction(t.Context(), end)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	transact(kgo.TryAbort, []byte(`{"n":9}`))
	transact(kgo.TryCommit, nil, []byte("\ufeff{\"n\":1}\r\n{\"n\":2}\r\n"), []byte{}, []byte(`{"n":3}`))

	process := kafkaConsumer(t, cluster.servers(), `topics_pattern = "lo.s"`, toStdout).Start()
	process.WaitUntil("no lag", func() bool { return cluster.committed() == int(cluster.PartitionInfo("logs", 0).HighWatermark) })
	terminate(process)
	if got := fmt.Sprint(consumed(process)); got != "map[1:1 2:1 3:1]" {
		t.Errorf("got the events %s", got)
	}
}

func TestKafkaTLSAndSASL(t *testing.T) {
	t.Parallel()
	issuer := httptest.NewTLSServer(nil) // for its certificate, which is good for 127.0.0.1
	issuer.Close()
	authority := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: issuer.Certificate().Raw}))
	const password = "correct horse"
	for _, mechanism := range []string{"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"} {
		t.Run(mechanism, func(t *testing.T) {
			t.Parallel()
			cluster := newKafkaCluster(t, 1, kfake.NumBrokers(1), kfake.TLS(&tls.Config{Certificates: issuer.TLS.Certificates}),
				kfake.EnableSASL(), kfake.Superuser(mechanism, "shipper", password))
			login := func(password string) string {
				return fmt.Sprintf("sasl_mechanism = %q\nauth {\nuser = \"shipper\"\npassword = %q\n}\n", mechanism, password)
			}
			trust := fmt.Sprintf("tls { ca = %q }\n", authority)
			const toLogs = "topic_id = \"logs\"\nretry {\ncount = 0\non_exhausted = \"dead_letter\"\n}\n"
			for want, options := range map[string]string{"wrong login": trust + login("wrong horse"), "certificate": "tls {}\n" + login(password)} {
				p := kafkaProducer(t, cluster.servers(), toLogs+options)
				log := p.Run("{\"n\":0}\n").Want(0).Stderr
				if letters := p.DeadLetters(); len(letters) != 1 || !strings.Contains(letters[0].Reason, want) || strings.Contains(log, "horse") {
					t.Errorf("want one dead letter for %s, and no password in the log; got %v\n%s", want, letters, log)
				}
			}
			kafkaProducer(t, cluster.servers(), toLogs+trust+login(password)).Run("{\"n\":1}\n").Want(0)
			process := kafkaConsumer(t, cluster.servers(), fromLogs+trust+login(password), toStdout).Start()
			process.WaitForEvents(1)
			if terminate(process); fmt.Sprint(consumed(process)) != "map[1:1]" {
				t.Errorf("got %s", process.Stdout())
			}
		})
	}
}

func TestKafkaInputOutlastsItsBroker(t *testing.T) {
	t.Parallel()
	storage := []kfake.Opt{kfake.NumBrokers(1), kfake.DataDir(t.TempDir())}
	cluster := newKafkaCluster(t, 1, storage...)
	cluster.fill("logs", 0, 10)
	process := kafkaConsumer(t, cluster.servers(), fromLogs, toStdout).Start()
	process.WaitForEvents(10)
	var port int
	if _, err := fmt.Sscanf(cluster.servers(), "127.0.0.1:%d", &port); err != nil {
		t.Fatal(err)
	}
	cluster.Close()
	process.WaitForLog("unable to open connection")

	cluster = newKafkaCluster(t, 1, append(storage, kfake.Ports(port))...)
	cluster.fill("logs", 10, 20)
	process.WaitUntil("the later events", func() bool { return len(consumed(process)) == 20 })
	cluster.Close()
	terminate(process)
}

func TestKafkaInputStopsWithoutEverJoining(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"dead", "silent"} {
		process := kafkaConsumer(t, troubledBrokers()[name](t), fromLogs, toStdout).Start()
		process.API()
		terminate(process)
	}
}

func TestKafkaInputFollowsATopicThatIsCreatedAgain(t *testing.T) {
	t.Parallel()
	cluster := newKafkaCluster(t, 1)
	cluster.fill("logs", 0, 10)
	process := kafkaConsumer(t, cluster.servers(), fromLogs+`session_timeout = "6s"`, toStdout).Start()
	process.WaitUntil("the commit", func() bool { return cluster.committed() == 10 })
	if err := cluster.DeleteTopic("logs"); err != nil {
		t.Fatal(err)
	}
	if err := cluster.CreateTopic("logs", 1, nil); err != nil {
		t.Fatal(err)
	}
	cluster.fill("logs", 10, 30)
	process.WaitUntil("the new topic's events", func() bool { return len(consumed(process)) == 30 })
}

func TestKafkaInputStaysNearItsCommit(t *testing.T) {
	t.Parallel()
	const total = kafka.MaxAhead + 5000
	cluster := newKafkaCluster(t, 2)
	cluster.fill("logs", 0, total)
	fault := cluster.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.OffsetCommit}, Err: kerr.GroupAuthorizationFailed, Count: -1})
	process := kafkaConsumer(t, cluster.servers(), fromLogs, `output "null" {}`).Start()
	read := func(n int) func() bool { return func() bool { return process.Stat("events.out") == fmt.Sprint(n) } }
	process.WaitUntil("the reader to reach its bound", read(kafka.MaxAhead))
	tries := fault.Hits()
	process.WaitUntil("more commits to fail", func() bool { return fault.Hits() >= tries+2 })
	if process.WaitForLog("Cannot commit"); !read(kafka.MaxAhead)() {
		t.Fatalf("read %s messages without a commit", process.Stat("events.out"))
	}
	fault.Remove()
	process.WaitUntil("the rest", read(total))
}

func TestKafkaBlockedMemberHandsOverUncommitted(t *testing.T) {
	t.Parallel()
	cluster := newKafkaCluster(t, 2)
	cluster.fill("logs", 0, 4000)
	var isOpen atomic.Bool
	server := newReceiver(t, func(int, *hit, http.Header) (int, string) {
		if isOpen.Load() {
			return http.StatusOK, ""
		}
		return http.StatusServiceUnavailable, ""
	})
	const options = fromLogs + `session_timeout = "6s"`
	blocked := kafkaConsumer(t, cluster.servers(), options, fmt.Sprintf("output \"http\" {\nurl = %q\nformat = \"json_batch\"\nretry { max_backoff = \"200ms\" }\n}", server.URL)).Start("-w", "2")
	blocked.WaitUntil("a refusal", func() bool { return len(server.requests()) > 0 })

	healthy := kafkaConsumer(t, cluster.servers(), options, toStdout).Start()
	healthy.WaitUntil("one partition to be committed", func() bool { return cluster.committed() >= 2000 })
	if got := len(consumed(healthy)); got != 2000 || cluster.committed() != 2000 || !cluster.sharedBy(2) {
		t.Fatalf("the new member got %d events and the group is at %d, want all of one partition\n%s", got, cluster.committed(), blocked.Stderr())
	}
	isOpen.Store(true)
	blocked.WaitUntil("the other partition", func() bool { return cluster.committed() == 4000 })
	all := consumed(healthy)
	for _, n := range server.accepted() {
		all[n]++
	}
	if len(all) != 4000 || strings.Contains(blocked.Stderr(), "partitions lost") {
		t.Errorf("got %d of 4000 events\n%s", len(all), blocked.Stderr())
	}
}

func TestKafkaGroupLosesNothingWhenOneIsKilledAndOneJoins(t *testing.T) {
	t.Parallel()
	const total = 18000
	cluster := newKafkaCluster(t, 6)
	// The sleep keeps events under way, and the workers finish them out of order.
	start := func() *apptest.Process {
		return kafkaConsumer(t, cluster.servers(), fromLogs+`session_timeout = "4s"`, "filter \"sleep\" { time = 0.001 }\n"+toStdout).Start("-w", "2")
	}
	members := []*apptest.Process{start(), start(), start()}
	members[0].WaitUntil("three members", func() bool { return cluster.sharedBy(3) && cluster.GroupInfo("wasmpipe").NumAssigned() == 6 })
	cluster.fill("logs", 0, total*2/3)
	victim := members[1]
	victim.WaitUntil("a commit", func() bool { return cluster.committed() > 0 && victim.Stdout() != "" })
	victim.Signal(os.Kill)
	victim.Wait()
	cluster.fill("logs", total*2/3, total)
	members = append(members, start())

	members[3].WaitUntil("every offset to be committed", func() bool { return cluster.committed() == total && cluster.sharedBy(3) })
	for _, p := range members {
		if p != victim {
			terminate(p)
		}
	}
	counts, repeats := consumed(members...), 0
	for n := range total {
		if counts[n] == 0 {
			t.Fatalf("event %d is lost", n)
		}
		repeats += counts[n] - 1
	}
	t.Logf("%d events were repeated; the killed member had written %d", repeats, len(consumed(victim)))
}
