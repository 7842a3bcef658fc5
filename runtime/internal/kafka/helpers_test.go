package kafka

import (
	"context"
	"fmt"
	"io"
	"net"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/rs/zerolog"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/problem"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
)

const topic, group = "logs", "readers"

// maxWait bounds a wait for something that must happen.
const maxWait = time.Minute

type testCluster struct {
	*kfake.Cluster
	t *testing.T
}

func newCluster(t *testing.T, partitions int32, options ...kfake.Opt) testCluster {
	t.Helper()
	cluster, err := kfake.NewCluster(append(options, kfake.NumBrokers(1), kfake.SeedTopics(partitions, topic))...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(cluster.Close)
	return testCluster{cluster, t}
}

func (c testCluster) client(options ...kgo.Opt) *kgo.Client {
	c.t.Helper()
	client, err := kgo.NewClient(append(options, kgo.SeedBrokers(c.ListenAddrs()...))...)
	c.must(err)
	c.t.Cleanup(client.Close)
	return client
}

func (c testCluster) must(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

// fill produces the numbers [from, to), each to the partition that is its remainder.
func (c testCluster) fill(from, to int) {
	c.t.Helper()
	partitions := len(c.PartitionInfos(topic))
	var records []*kgo.Record
	for n := from; n < to; n++ {
		records = append(records, &kgo.Record{Topic: topic, Partition: int32(n % partitions), Value: fmt.Append(nil, n)})
	}
	c.must(c.client(kgo.RecordPartitioner(kgo.ManualPartitioner())).ProduceSync(c.t.Context(), records...).FirstErr())
}

// committed returns the sum of the group's offsets.
func (c testCluster) committed() (sum int) {
	if info := c.GroupInfo(group); info != nil {
		for _, commit := range info.Commits[topic] {
			sum += int(commit.Offset)
		}
	}
	return sum
}

func await(t *testing.T, what string, isDone func() bool) {
	t.Helper()
	deadline := time.After(maxWait)
	poll := time.Tick(5 * time.Millisecond)
	for !isDone() {
		select {
		case <-poll:
		case <-deadline:
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// serve returns the address of a server that hands each connection to handle and then closes it.
func serve(t *testing.T, handle func(net.Conn)) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				defer conn.Close()
				handle(conn)
			}()
		}
	}()
	return listener.Addr().String()
}

func hangUp(net.Conn) {}

func staySilent(conn net.Conn) { _, _ = io.Copy(io.Discard, conn) }

func openAccess(t *testing.T) *Access {
	access, err := NewAccess(nil, nil, zerolog.Nop())
	if err != nil {
		t.Fatal(err)
	}
	return access
}

type pushedChunk struct {
	numbers []int
	done    func(error)
}

// member is a consumer with the sink and framing that it reads into. Each message is a number, and one record.
type member struct {
	*Consumer
	t        *testing.T
	problems problem.List
	// holds keeps chunks from being acknowledged as they are pushed, and blocks keeps Push from returning.
	holds, blocks bool
	syncFailure   error

	abandoned chan struct{}
	cancel    context.CancelFunc
	// ended is closed when Run has returned runErr.
	ended  chan struct{}
	runErr error
	// stop ends Run and returns the error of Close.
	stop func() error

	mu     sync.Mutex
	chunks []pushedChunk
}

// newMember returns a member that has not started. Change may be nil.
func newMember(t *testing.T, servers []string, change func(*Subscription)) *member {
	t.Helper()
	s := Subscription{Cluster: Cluster{Servers: servers, ClientID: "test"}, Group: group, Topics: []string{topic}, SessionTimeout: 30 * time.Second}
	if change != nil {
		change(&s)
	}
	m := &member{t: t, abandoned: make(chan struct{}), ended: make(chan struct{})}
	consumer, err := NewConsumer(openAccess(t), s, zerolog.Nop(), m.problems.For("main", "kafka", zerolog.Nop()))
	if err != nil {
		t.Fatal(err)
	}
	consumer.options = append(consumer.options, kgo.HeartbeatInterval(50*time.Millisecond), kgo.MetadataMinAge(50*time.Millisecond), kgo.FetchMaxWait(50*time.Millisecond))
	m.Consumer = consumer
	return m
}

func (m *member) start() *member {
	ctx, cancel := context.WithCancel(context.Background())
	m.cancel = cancel
	go func() {
		defer close(m.ended)
		m.runErr = m.Run(ctx, m, m)
	}()
	m.stop = sync.OnceValue(func() error {
		cancel()
		<-m.ended
		return m.Close()
	})
	m.t.Cleanup(func() {
		m.abandon()
		_ = m.stop()
	})
	return m
}

func (m *member) abandon() {
	select {
	case <-m.abandoned:
	default:
		close(m.abandoned)
	}
}

func (m *member) Source(string, int32) *record.Source { return new(record.Source) }

func (m *member) Frame(_ *record.Source, message []byte, emit func(*record.Chunk) error) error {
	if len(message) == 0 {
		return nil
	}
	var chunk record.Chunk
	chunk.Append(record.Text, message, 0)
	return emit(&chunk)
}

func (m *member) Push(c *record.Chunk) error {
	pushed := pushedChunk{done: c.Done}
	for _, r := range c.Records {
		n, err := strconv.Atoi(string(c.Data[r.Start:r.End]))
		if err != nil {
			return err
		}
		pushed.numbers = append(pushed.numbers, n)
	}
	m.mu.Lock()
	m.chunks = append(m.chunks, pushed)
	m.mu.Unlock()
	if m.blocks {
		<-m.abandoned
		return record.ErrAbandoned
	}
	if !m.holds {
		c.Done(nil)
	}
	return nil
}

func (m *member) SyncOutputs() error { return m.syncFailure }

func (*member) Hurry() func() { return func() {} }

func (m *member) Abandoned() <-chan struct{} { return m.abandoned }

func (m *member) pushed() []pushedChunk {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.chunks)
}

func (m *member) numbers() (numbers []int) {
	for _, chunk := range m.pushed() {
		numbers = append(numbers, chunk.numbers...)
	}
	return numbers
}

func (m *member) awaitNumbers(count int) {
	m.t.Helper()
	await(m.t, fmt.Sprint(count, " messages"), func() bool { return len(m.numbers()) >= count })
}

// causeOf returns the cause of a current problem, or "".
func (m *member) causeOf(kind problem.Kind) string {
	for _, p := range m.problems.Current() {
		if p.Code == kind.Code {
			return p.Cause
		}
	}
	return ""
}

func (m *member) awaitProblem(kind problem.Kind, isWanted bool) {
	m.t.Helper()
	await(m.t, fmt.Sprint(kind.Code, " to be ", isWanted), func() bool { return (m.causeOf(kind) != "") == isWanted })
}
