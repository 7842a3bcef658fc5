package kafka

import (
	"context"
	"errors"
	"net"
	"slices"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
)

func TestCommitsStopAtTheOldestUnacknowledgedChunk(t *testing.T) {
	t.Parallel()
	cluster := newCluster(t, 1)
	cluster.fill(0, 3*chunkEvents)
	m := newMember(t, cluster.ListenAddrs(), nil)
	m.holds = true
	m.start().awaitNumbers(3 * chunkEvents)
	chunks := m.pushed()
	wantCommitted := func(want int) {
		t.Helper()
		m.commit(t.Context())
		if got := cluster.committed(); got != want {
			t.Fatalf("committed %d, want %d", got, want)
		}
	}

	wantCommitted(0)
	for _, chunk := range chunks[2:] {
		chunk.done(nil)
	}
	wantCommitted(0)
	chunks[0].done(nil)
	wantCommitted(len(chunks[0].numbers))
	chunks[1].done(nil)
	wantCommitted(3 * chunkEvents)
}

func TestNothingIsCommittedOnceTheOutputsHaveLostEvents(t *testing.T) {
	t.Parallel()
	cluster := newCluster(t, 1)
	cluster.fill(0, 10)
	m := newMember(t, cluster.ListenAddrs(), nil)
	m.syncFailure = record.ErrOutputLost
	m.start().awaitNumbers(10)
	m.commit(t.Context())
	<-m.ended
	if err := m.stop(); !errors.Is(err, m.syncFailure) || !errors.Is(m.runErr, m.syncFailure) || cluster.committed() != 0 {
		t.Errorf("Run gave %v and Close %v, with %d committed", m.runErr, err, cluster.committed())
	}
}

func TestAChunkThatFailsEndsTheRunUncommitted(t *testing.T) {
	t.Parallel()
	cluster := newCluster(t, 1)
	cluster.fill(0, 10)
	m := newMember(t, cluster.ListenAddrs(), nil)
	m.holds = true
	m.start().awaitNumbers(10)
	failure := errors.New("no room for dead letters")
	m.pushed()[0].done(failure)
	<-m.ended
	cluster.must(m.stop())
	if !errors.Is(m.runErr, failure) || cluster.committed() != 0 {
		t.Errorf("Run gave %v, with %d committed", m.runErr, cluster.committed())
	}
}

func TestReadingPausesWhileCommitsFail(t *testing.T) {
	t.Parallel()
	cluster := newCluster(t, 2)
	cluster.fill(0, 150)
	fault := cluster.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.OffsetCommit}, Err: kerr.GroupAuthorizationFailed, Count: -1})
	m := newMember(t, cluster.ListenAddrs(), nil)
	m.offsets.maxAhead = 100
	m.start().awaitNumbers(100)
	m.commit(t.Context())
	if got := len(m.numbers()); got != 100 || m.causeOf(cannotCommit) == "" {
		t.Fatalf("read %d messages without a commit, with the problems %v", got, m.problems.Current())
	}
	fault.Remove()
	m.offsets.requestCommit()
	m.awaitNumbers(150)
	m.awaitProblem(cannotCommit, false)
}

func TestAbortedAndEmptyMessagesAreSkippedAndCommitted(t *testing.T) {
	t.Parallel()
	cluster := newCluster(t, 1, kfake.SeedTopics(1, "logs-old"))
	cluster.must(cluster.client().ProduceSync(t.Context(), &kgo.Record{Topic: "logs-old", Value: []byte("50")}).FirstErr())
	client := cluster.client(kgo.TransactionalID("test"), kgo.DefaultProduceTopic(topic))
	transact := func(end kgo.TransactionEndTry, values ...string) {
		cluster.must(client.BeginTransaction())
		for _, value := range values {
			cluster.must(client.ProduceSync(t.Context(), kgo.StringRecord(value)).FirstErr())
		}
		cluster.must(client.EndTransaction(t.Context(), end))
	}
	transact(kgo.TryAbort, "9")
	transact(kgo.TryCommit, "", "1", "", "2")

	m := newMember(t, cluster.ListenAddrs(), func(s *Subscription) {
		s.Topics = nil
		s.Pattern = "lo.s"
	}).start()
	await(t, "no lag", func() bool { return cluster.committed() == int(cluster.PartitionInfo(topic, 0).HighWatermark) })
	if got := m.numbers(); !slices.Equal(got, []int{1, 2}) {
		t.Errorf("got %v", got)
	}
}

func TestStartingAtTheEndIsCommittedOnAssignment(t *testing.T) {
	t.Parallel()
	cluster := newCluster(t, 2)
	cluster.fill(0, 10)
	fromEnd := func(s *Subscription) { s.FromEnd = true }
	first := newMember(t, cluster.ListenAddrs(), fromEnd).start()
	await(t, "the start offsets", func() bool { return cluster.committed() == 10 })
	cluster.must(first.stop())

	cluster.fill(10, 12)
	second := newMember(t, cluster.ListenAddrs(), fromEnd).start()
	second.awaitNumbers(2)
	if got := slices.Sorted(slices.Values(second.numbers())); len(first.numbers()) > 0 || !slices.Equal(got, []int{10, 11}) {
		t.Errorf("the first run got %v and the second %v", first.numbers(), got)
	}
}

func TestATopicThatIsCreatedAgainIsFollowed(t *testing.T) {
	t.Parallel()
	cluster := newCluster(t, 1)
	cluster.fill(0, 10)
	m := newMember(t, cluster.ListenAddrs(), nil).start()
	await(t, "the commit", func() bool { return cluster.committed() == 10 })
	cluster.must(cluster.DeleteTopic(topic))
	cluster.must(cluster.CreateTopic(topic, 1, nil))
	cluster.fill(10, 30)
	await(t, "the new topic's messages", func() bool { return slices.Contains(m.numbers(), 10) && slices.Contains(m.numbers(), 29) })
}

func TestAnOutageIsAProblemUntilTheBrokerIsBack(t *testing.T) {
	t.Parallel()
	storage := kfake.DataDir(t.TempDir())
	cluster := newCluster(t, 1, storage)
	cluster.fill(0, 10)
	m := newMember(t, cluster.ListenAddrs(), nil).start()
	m.awaitNumbers(10)
	_, portText, err := net.SplitHostPort(cluster.ListenAddrs()[0])
	cluster.must(err)
	port, err := strconv.Atoi(portText)
	cluster.must(err)
	cluster.Close()
	m.awaitProblem(unreachable, true)

	newCluster(t, 1, storage, kfake.Ports(port)).fill(10, 20)
	await(t, "the later messages", func() bool { return slices.Contains(m.numbers(), 19) })
	m.awaitProblem(unreachable, false)
}

func TestAMemberThatNeverJoinedStops(t *testing.T) {
	t.Parallel()
	refused := newMember(t, []string{serve(t, hangUp)}, nil).start()
	refused.awaitProblem(unreachable, true)
	for _, m := range []*member{refused, newMember(t, []string{serve(t, staySilent)}, nil).start()} {
		if err := m.stop(); err != nil || m.runErr != nil || len(m.problems.Current()) > 0 {
			t.Errorf("Run gave %v and Close %v, with the problems %v", m.runErr, err, m.problems.Current())
		}
	}
}

func TestAnAbandonedStopCommitsWhatIsSafeAndLeaves(t *testing.T) {
	t.Parallel()
	cluster := newCluster(t, 1)
	cluster.fill(0, 2*chunkEvents)
	m := newMember(t, cluster.ListenAddrs(), nil)
	m.holds = true
	m.closingTimeout = maxWait
	m.start().awaitNumbers(2 * chunkEvents)
	m.cancel()
	m.abandon()
	safe := m.pushed()[0]
	safe.done(nil)
	cluster.must(m.stop())
	if members := cluster.GroupInfo(group).Members; cluster.committed() != len(safe.numbers) || len(members) > 0 {
		t.Errorf("committed %d of %d safe messages, and %d members remain", cluster.committed(), len(safe.numbers), len(members))
	}
}

func TestAnAbandonedStopDoesNotWaitForTheBroker(t *testing.T) {
	t.Parallel()
	cluster := newCluster(t, 1)
	cluster.fill(0, 10)
	m := newMember(t, cluster.ListenAddrs(), nil)
	m.blocks = true
	neverAnswer := func(kmsg.Request) (kmsg.Response, error, bool) {
		cluster.KeepControl()
		return nil, nil, true
	}
	cluster.ControlKey(kmsg.OffsetCommit.Int16(), neverAnswer)
	cluster.ControlKey(kmsg.LeaveGroup.Int16(), neverAnswer)
	m.start().awaitNumbers(1)
	m.abandon()
	started := time.Now()
	// The bound is what the commit alone would take if it ran to its ordinary time-out.
	if err := m.stop(); err != nil || m.runErr != nil || time.Since(started) >= commitTimeout {
		t.Errorf("after %v, Run gave %v and Close %v", time.Since(started), m.runErr, err)
	}
}

func TestBothClosingStepsEndWithinHalfASecondOfGivingUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := newMember(t, []string{"127.0.0.1:9092"}, nil)
		m.sink = m
		const drain = 3 * time.Second
		time.AfterFunc(drain, m.abandon)
		started := time.Now()
		for range 2 {
			m.runClosingStep(func(ctx context.Context) { <-ctx.Done() })
		}
		if took := time.Since(started); took <= drain || took > drain+time.Second/2 {
			t.Errorf("the steps took %v", took)
		}
	})
}
