package e2e

import (
	"crypto/tls"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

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

func TestKafkaInputFramesMessagesByItsCodec(t *testing.T) {
	t.Parallel()
	cluster := newKafkaCluster(t, 1)
	client := cluster.client(kgo.DefaultProduceTopic("logs"))
	if err := client.ProduceSync(t.Context(), kgo.SliceRecord(nil), kgo.StringRecord("\ufeff{\"n\":1}\r\n{\"n\":2}\r\n"), kgo.StringRecord(`{"n":3}`)).FirstErr(); err != nil {
		t.Fatal(err)
	}
	rangeJoins := cluster.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.JoinGroup}, Observe: true, Count: -1, When: func(r kmsg.Request) bool {
		return r.(*kmsg.JoinGroupRequest).Protocols[0].Name == "range"
	}})
	process := kafkaConsumer(t, cluster.servers(), fromLogs+`partition_assignment_strategy = "range"`, toStdout).Start()
	process.WaitForEvents(3)
	terminate(process)
	if got := fmt.Sprint(consumed(process)); got != "map[1:1 2:1 3:1]" || rangeJoins.Hits() == 0 {
		t.Errorf("got the events %s, after %d joins with range assignment", got, rangeJoins.Hits())
	}
}

func TestKafkaInputReportsUnreachableBrokers(t *testing.T) {
	t.Parallel()
	cluster := newKafkaCluster(t, 1)
	cluster.fill("logs", 0, 1)
	process := kafkaConsumer(t, cluster.servers(), fromLogs, toStdout).Start("--drain-timeout", "300ms")
	process.WaitForEvents(1)
	cluster.Close()
	process.WaitForLog("kafka_unreachable")
	terminate(process)
}

func TestKafkaGroupLosesNothingWhenOneIsKilledAndOneJoins(t *testing.T) {
	t.Parallel()
	const total = 18000
	cluster := newKafkaCluster(t, 6)
	// The sleep filter keeps events under way, and the workers finish them out of order.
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
