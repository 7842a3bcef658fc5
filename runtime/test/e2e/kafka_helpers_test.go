package e2e

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/wasmpipe/wasmpipe/runtime/test/internal/apptest"
)

// kafkaCluster is a kfake cluster with the topic logs.
type kafkaCluster struct {
	*kfake.Cluster
	t *testing.T
}

func newKafkaCluster(t *testing.T, partitions int32, options ...kfake.Opt) kafkaCluster {
	t.Helper()
	cluster, err := kfake.NewCluster(append(options, kfake.SeedTopics(partitions, "logs"), kfake.GroupMinSessionTimeout(time.Second))...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(cluster.Close)
	return kafkaCluster{cluster, t}
}

func (c kafkaCluster) servers() string { return strings.Join(c.ListenAddrs(), ", ") }

func (c kafkaCluster) client(options ...kgo.Opt) *kgo.Client {
	c.t.Helper()
	client, err := kgo.NewClient(append(options, kgo.SeedBrokers(c.ListenAddrs()...))...)
	if err != nil {
		c.t.Fatal(err)
	}
	c.t.Cleanup(client.Close)
	return client
}

// fill produces events whose field n runs over [from, to), to each partition of a topic in turn.
func (c kafkaCluster) fill(topic string, from, to int) {
	c.t.Helper()
	var records []*kgo.Record
	for n := from; n < to; n++ {
		records = append(records, &kgo.Record{Topic: topic, Value: fmt.Appendf(nil, `{"n":%d}`, n)})
	}
	if err := c.client(kgo.RecordPartitioner(kgo.RoundRobinPartitioner())).ProduceSync(c.t.Context(), records...).FirstErr(); err != nil {
		c.t.Fatal(err)
	}
}

// messages returns all that a topic holds.
func (c kafkaCluster) messages(topic string) (records []*kgo.Record) {
	c.t.Helper()
	total := 0
	for _, p := range c.PartitionInfos(topic) {
		total += int(p.HighWatermark)
	}
	ctx, cancel := context.WithTimeout(c.t.Context(), time.Minute)
	defer cancel()
	for client := c.client(kgo.ConsumeTopics(topic)); len(records) < total; {
		fetches := client.PollFetches(ctx)
		if err := fetches.Err(); err != nil {
			c.t.Fatal(err)
		}
		records = append(records, fetches.Records()...)
	}
	return records
}

// committed returns the sum of the default group's offsets in logs.
func (c kafkaCluster) committed() (sum int) {
	if group := c.GroupInfo("wasmpipe"); group != nil {
		for _, commit := range group.Commits["logs"] {
			sum += int(commit.Offset)
		}
	}
	return sum
}

// sharedBy reports whether the default group has so many members, and each has a partition.
func (c kafkaCluster) sharedBy(members int) bool {
	group := c.GroupInfo("wasmpipe")
	if group == nil || len(group.Members) != members {
		return false
	}
	for _, m := range group.Members {
		if m.NumAssigned() == 0 {
			return false
		}
	}
	return true
}

// kafkaProducer sends JSON lines from standard input.
func kafkaProducer(t *testing.T, servers, options string) *apptest.Pipeline {
	return app.Pipeline(t, fmt.Sprintf("pipeline \"main\" {\ninput \"stdin\" { codec = \"json_lines\" }\noutput \"kafka\" {\nbootstrap_servers = %q\n%s\n}\n}\n", servers, options))
}

// kafkaConsumer reads JSON messages into the rest of a pipeline.
func kafkaConsumer(t *testing.T, servers, options, rest string) *apptest.Pipeline {
	return app.Pipeline(t, fmt.Sprintf("pipeline \"main\" {\ninput \"kafka\" {\nbootstrap_servers = %q\ncodec = \"json_lines\"\n%s\n}\n%s\n}\n", servers, options, rest))
}
