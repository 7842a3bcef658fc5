package kafka

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/problem"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
)

const (
	// What is fetched and not yet read is maxFetches × fetchBytes, before decompression.
	maxFetches, fetchBytes = 8, 2 << 20
	// fetchWait is how long an idle broker may hold one of those fetches open.
	fetchWait     = 500 * time.Millisecond
	maxBatchBytes = 256 << 20
	pollMessages  = 4096
	// discoveryPeriod is how soon new partitions, and new topics that match, are noticed.
	discoveryPeriod = 30 * time.Second
	leaveTimeout    = 2 * time.Second
	// Once the pipeline has given up on a stop, the last commit and then leaving the group get this long each.
	defaultClosingTimeout = 200 * time.Millisecond
)

// Subscription says what a consumer reads.
type Subscription struct {
	Cluster
	Group string
	// Either Topics is set or Pattern, which must match a whole name.
	Topics  []string
	Pattern string
	// FromEnd is for partitions in which the group has committed nothing.
	FromEnd bool
	// Strategy shares out the partitions: cooperative_sticky (also if empty), sticky, range or round_robin.
	Strategy       string
	SessionTimeout time.Duration
}

// Consumer is one member of a group. It runs once, as a record.Input does.
type Consumer struct {
	access   *Access
	log      zerolog.Logger
	problems problem.Reporter
	health   *healthHooks
	options  []kgo.Opt
	offsets  *offsetTracker
	// revokeWait and closingTimeout are fields for the sake of tests.
	revokeWait, closingTimeout time.Duration
	// hasClient is closed once client is set.
	hasClient chan struct{}

	// These are set by Run.
	client     *kgo.Client
	disconnect context.CancelFunc
	sink       record.Sink
	// fail ends Run.
	fail           context.CancelCauseFunc
	stopCommitting context.CancelFunc

	// commitMu keeps commits in order.
	commitMu sync.Mutex
	// syncErr is set if the outputs could not be synced.
	syncErr atomic.Pointer[error]
}

// NewConsumer checks a subscription, and connects to nothing.
func NewConsumer(access *Access, s Subscription, log zerolog.Logger, problems problem.Reporter) (*Consumer, error) {
	options, err := access.options(s.Cluster)
	if err != nil {
		return nil, err
	}
	balancer, err := balancerOf(s.Strategy)
	if err != nil {
		return nil, err
	}
	c := &Consumer{
		access: access, log: log, problems: problems,
		health:  &healthHooks{access: access, problems: problems, reachable: map[string]bool{}},
		offsets: newOffsetTracker(), revokeWait: defaultRevokeWait, closingTimeout: defaultClosingTimeout, hasClient: make(chan struct{}),
	}
	if s.Pattern != "" {
		if _, err := regexp.Compile(s.Pattern); err != nil {
			return nil, fmt.Errorf("topics_pattern: %w", err)
		}
		s.Topics = []string{"^(?:" + s.Pattern + ")$"}
		options = append(options, kgo.ConsumeRegex())
	}
	if s.FromEnd {
		// A committed offset that has expired still resets to the oldest message, since all that remain are unread.
		options = append(options, kgo.ConsumeStartOffset(kgo.NewOffset().AtEnd()), kgo.AdjustFetchOffsetsFn(c.pinEndOffsets))
	}
	c.options = append(options,
		kgo.ConsumerGroup(s.Group), kgo.Balancers(balancer), kgo.WithHooks(c.health),
		kgo.ConsumeTopics(s.Topics...), kgo.MetadataMaxAge(discoveryPeriod), kgo.MetadataMinAge(time.Second),
		kgo.SessionTimeout(s.SessionTimeout), kgo.HeartbeatInterval(min(s.SessionTimeout/6, 3*time.Second)),
		kgo.DisableAutoCommit(), kgo.BlockRebalanceOnPoll(),
		kgo.OnPartitionsAssigned(c.onAssigned), kgo.OnPartitionsRevoked(c.onRevoked), kgo.OnPartitionsLost(c.onLost),
		// Control records are kept so that the commit passes them, and the group shows no lag.
		kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.KeepControlRecords(), kgo.KeepRetryableFetchErrors(),
		kgo.MaxConcurrentFetches(maxFetches), kgo.FetchMaxBytes(fetchBytes), kgo.FetchMaxWait(fetchWait), kgo.MaxDecompressBatchBytes(maxBatchBytes),
	)
	return c, kgo.ValidateOpts(c.options...)
}

// Run pushes messages, framed by f, until ctx ends. The consumer stays in the
// group, and goes on committing, until Close.
func (c *Consumer) Run(ctx context.Context, sink record.Sink, f Framing) error {
	reading, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	c.sink = sink
	c.fail = fail
	if err := c.connect(); err != nil {
		return err
	}
	err := c.readUntilDone(reading, f)
	if err == nil && ctx.Err() == nil {
		err = context.Cause(reading)
	}
	if errors.Is(err, record.ErrAbandoned) {
		// Nothing is lost: the group reads what was not committed again.
		return nil
	}
	return err
}

// connect starts the client, which joins the group in the background, and the periodic commits.
func (c *Consumer) connect() error {
	connected, disconnect := context.WithCancel(context.Background())
	client, err := kgo.NewClient(append(c.options, kgo.WithContext(connected))...)
	if err != nil {
		disconnect()
		return err
	}
	c.client = client
	c.disconnect = disconnect
	close(c.hasClient)

	committing, stop := context.WithCancel(connected)
	c.stopCommitting = stop
	go c.commitPeriodically(committing)
	return nil
}

// awaitClient is for the library's callbacks, which may run before kgo.NewClient has returned.
func (c *Consumer) awaitClient() *kgo.Client {
	<-c.hasClient
	return c.client
}

func (c *Consumer) readUntilDone(ctx context.Context, f Framing) error {
	r := &reader{consumer: c, framing: f}
	for {
		room := c.awaitRoom(ctx)
		if room <= 0 {
			return nil
		}
		for _, batch := range c.poll(ctx, min(room, pollMessages)) {
			if err := r.read(ctx, batch); err != nil {
				return err
			}
		}
	}
}

// awaitRoom hurries the pipeline while the consumer is as far ahead as it may be.
func (c *Consumer) awaitRoom(ctx context.Context) int {
	if c.offsets.isFull() {
		defer c.sink.Hurry()()
	}
	return c.offsets.awaitRoom(ctx)
}

// partitionBatch is consecutive messages of one partition.
type partitionBatch struct {
	assignment *assignment
	messages   []*kgo.Record
}

// poll holds off rebalances only until each batch is tied to its assignment, since pushing a batch may block for ever.
func (c *Consumer) poll(ctx context.Context, limit int) (batches []partitionBatch) {
	fetches := c.client.PollRecords(ctx, limit)
	fetches.EachPartition(func(p kgo.FetchTopicPartition) {
		if len(p.Records) == 0 {
			return
		}
		a := c.offsets.startAt(partitionID{p.Topic, p.Partition}, p.Records[0].Offset)
		if a != nil {
			batches = append(batches, partitionBatch{a, p.Records})
		}
	})
	c.client.AllowRebalance()
	fetches.EachError(func(topic string, partition int32, err error) {
		if ctx.Err() != nil {
			return
		}
		entry := c.access.sampledLog.Warn()
		if topic != "" {
			entry = entry.Str("topic", topic).Int32("partition", partition)
		}
		entry.Str(zerolog.ErrorFieldName, c.access.explain(err)).Msg("Cannot read from Kafka")
		if errors.Is(err, kerr.UnknownTopicID) {
			c.forget(topic)
		}
	})
	return batches
}

// forget makes the client look a topic up anew, as it must to read one that was deleted and created again.
func (c *Consumer) forget(topic string) {
	c.client.PurgeTopicsFromConsuming(topic)
	c.client.AddConsumeTopics(topic)
}

// Close commits for the last time and leaves the group. Call it once every chunk is done.
func (c *Consumer) Close() error {
	if c.client == nil {
		return nil
	}
	c.stopCommitting()
	c.runClosingStep(c.commitWithin)
	c.health.stop()
	c.release(c.offsets.revoke(c.offsets.partitions()))
	c.runClosingStep(c.leaveGroup)
	c.disconnect()
	// Closing waits for dials and for a rebalance that is under way, which a stop has no time for.
	go c.client.Close()

	if err := c.syncErr.Load(); err != nil {
		return *err
	}
	return nil
}

func (c *Consumer) leaveGroup(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, leaveTimeout)
	defer cancel()
	_ = c.client.LeaveGroupContext(ctx) // the session's time-out has the same effect
}

// runClosingStep runs a step of Close, and cancels it if it takes closingTimeout after the pipeline has given up.
func (c *Consumer) runClosingStep(step func(context.Context)) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	go func() {
		select {
		case <-c.sink.Abandoned():
			time.AfterFunc(c.closingTimeout, cancel)
		case <-ctx.Done():
		}
	}()
	step(ctx)
}
