package kafka

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
)

func routeTo(servers ...string) Route {
	return Route{Cluster: Cluster{Servers: servers, ClientID: "test"}, Compression: "none", MaxBytes: 16 << 10, Timeout: maxWait}
}

func newTestProducer(t *testing.T) *Producer {
	p := NewProducer(openAccess(t))
	t.Cleanup(p.Close)
	return p
}

func message(topic string, size int) Message {
	return Message{Topic: topic, Value: []byte(strings.Repeat("x", size))}
}

// outcomes takes what Produce returns.
func outcomes(results []Result, err error) (all []Outcome) {
	if err != nil {
		return nil
	}
	for _, r := range results {
		all = append(all, r.Outcome)
	}
	return all
}

func wantOutcomes(t *testing.T, got []Outcome, want ...Outcome) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got the outcomes %v, want %v", got, want)
	}
}

func TestABrokersErrorDecidesTheOutcome(t *testing.T) {
	t.Parallel()
	for failure, want := range map[*kerr.Error]Outcome{
		kerr.NotEnoughReplicas: Retryable, kerr.MessageTooLarge: Rejected, kerr.InvalidRecord: Refused,
		kerr.TopicAuthorizationFailed: TopicDenied, kerr.ClusterAuthorizationFailed: Stalled,
	} {
		t.Run(failure.Message, func(t *testing.T) {
			t.Parallel()
			cluster := newCluster(t, 1)
			fault := cluster.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Err: failure, Count: -1})
			p := newTestProducer(t)
			route := routeTo(cluster.ListenAddrs()...)
			results, err := p.Produce(t.Context(), route, []Message{message(topic, 1)})
			cluster.must(err)
			if r := results[0]; r.Outcome != want || !strings.Contains(r.Reason, failure.Message) {
				t.Errorf("got %+v, want the outcome %d", r, want)
			}

			fault.Remove()
			wantOutcomes(t, outcomes(p.Produce(t.Context(), route, []Message{message(topic, 1)})), Delivered)
			if got := cluster.PartitionInfo(topic, 0).HighWatermark; got != 1 {
				t.Errorf("the topic has %d messages, want 1", got)
			}
		})
	}
}

func TestOnlyAMessageThatIsRefusedAloneIsRejected(t *testing.T) {
	t.Parallel()
	cluster := newCluster(t, 1)
	cluster.must(cluster.CreateTopic("small", 1, map[string]string{"max.message.bytes": "2000"}))
	p := newTestProducer(t)
	route := routeTo(cluster.ListenAddrs()...)
	messages := []Message{message("small", 10), message("small", 3000), message(topic, 10), message("no/such name", 10)}
	wantOutcomes(t, outcomes(p.Produce(t.Context(), route, messages)), Refused, Refused, Delivered, Rejected)
	wantOutcomes(t, outcomes(p.ProduceIsolating(t.Context(), route, messages)), Delivered, Rejected, Delivered, Rejected)
	if got := cluster.PartitionInfo("small", 0).HighWatermark; got != 1 {
		t.Errorf("the topic with the low limit has %d messages, want 1", got)
	}
}

func TestAMissingTopicCostsLaterBatchesOneRequest(t *testing.T) {
	t.Parallel()
	cluster := newCluster(t, 1)
	p := newTestProducer(t)
	route := routeTo(cluster.ListenAddrs()...)
	messages := []Message{message(topic, 1), message("later", 1), message("later", 1)}
	wantOutcomes(t, outcomes(p.Produce(t.Context(), route, messages)), Delivered, TopicMissing, TopicMissing)

	lookups := cluster.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Metadata}, Observe: true, Count: -1})
	wantOutcomes(t, outcomes(p.Produce(t.Context(), route, messages)), Delivered, TopicMissing, TopicMissing)
	if lookups.Hits() >= libraryRetries {
		t.Errorf("the second batch took %d lookups", lookups.Hits())
	}

	cluster.must(cluster.CreateTopic("later", 1, nil))
	wantOutcomes(t, outcomes(p.Produce(t.Context(), route, messages)), Delivered, Delivered, Delivered)
}

func TestATopicIsCreatedOnFirstUse(t *testing.T) {
	t.Parallel()
	cluster := newCluster(t, 1, kfake.AllowAutoTopicCreation())
	results, err := newTestProducer(t).Produce(t.Context(), routeTo(cluster.ListenAddrs()...), []Message{message("new", 1)})
	wantOutcomes(t, outcomes(results, err), Delivered)
}

func TestProducingEndsWithItsTimeoutOrContext(t *testing.T) {
	t.Parallel()
	hanging := newCluster(t, 1)
	hanging.ControlKey(kmsg.Produce.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		hanging.KeepControl()
		return nil, nil, true
	})
	for name, server := range map[string]string{"hangs up": serve(t, hangUp), "silent": serve(t, staySilent), "hangs on produce": hanging.ListenAddrs()[0]} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newTestProducer(t)
			route := routeTo(server)
			route.Timeout = 200 * time.Millisecond
			wantOutcomes(t, outcomes(p.Produce(t.Context(), route, []Message{message(topic, 1)})), Retryable)

			route.Timeout = time.Hour
			ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
			defer cancel()
			wantOutcomes(t, outcomes(p.Produce(ctx, route, []Message{message(topic, 1)})), Retryable)
		})
	}
}
