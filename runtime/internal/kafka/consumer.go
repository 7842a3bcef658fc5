package kafka

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"sync"
	"time"

	"github.com/rs/zerolog"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
)

const (
	// What is fetched and not yet read is maxFetches × fetchBytes, before decompression.
	maxFetches, fetchBytes = 8, 2 << 20
	// fetchWait is how long an idle broker may keep one of those turns.
	fetchWait     = 500 * time.Millisecond
	maxBatchBytes = 256 << 20
	pollMessages  = 4096
	// discoveryPeriod is how soon new partitions, and new topics that match, are noticed.
	discoveryPeriod = 30 * time.Second
)

// Subscription says what a consumer reads.
type Subscription struct {
	Cluster
	Group string
	// Either Topics is set or Pattern, which must match a whole name.
	Topics  []string
	Pattern string
	// FromEnd is for partitions in which the group has committed nothing.
	FromEnd        bool
	SessionTimeout time.Duration
}

// Consumer is one member of a group. It runs once, as a record.Input does.
type Consumer struct {
	access  *Access
	log     zerolog.Logger
	options []kgo.Opt
	ledger  *ledger

	// The rest is set by Run.
	client     *kgo.Client
	disconnect context.CancelFunc
	sink       record.Sink
	// fail ends Run.
	fail           context.CancelCauseFunc
	stopCommitting context.CancelFunc
	committing     sync.WaitGroup
	// commitMu orders commits, and guards syncErr.
	commitMu sync.Mutex
	syncErr  error
}

// NewConsumer checks a subscription, and connects to nothing.
func NewConsumer(access *Access, s Subscription, log zerolog.Logger) (*Consumer, error) {
	options, err := access.options(s.Cluster)
	if err != nil {
		return nil, err
	}
	c := &Consumer{access: access, log: log, ledger: newLedger()}
	if s.Pattern != "" {
		if _, err := regexp.Compile(s.Pattern); err != nil {
			return nil, fmt.Errorf("topics_pattern: %w", err)
		}
		s.Topics, options = []string{"^(?:" + s.Pattern + ")$"}, append(options, kgo.ConsumeRegex())
	}
	if s.FromEnd {
		// Only the start: after an offset has expired, all that is left is unread.
		options = append(options, kgo.ConsumeStartOffset(kgo.NewOffset().AtEnd()))
	}
	c.options = append(options,
		kgo.ConsumerGroup(s.Group), kgo.ConsumeTopics(s.Topics...), kgo.MetadataMaxAge(discoveryPeriod), kgo.MetadataMinAge(time.Second),
		kgo.SessionTimeout(s.SessionTimeout), kgo.HeartbeatInterval(min(s.SessionTimeout/6, 3*time.Second)),
		kgo.DisableAutoCommit(), kgo.BlockRebalanceOnPoll(),
		kgo.OnPartitionsAssigned(c.assigned), kgo.OnPartitionsRevoked(c.revoked), kgo.OnPartitionsLost(c.lost),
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
	connected, disconnect := context.WithCancel(context.Background())
	c.sink, c.fail, c.disconnect = sink, fail, disconnect
	client, err := kgo.NewClient(append(c.options, kgo.WithContext(connected))...)
	if err != nil {
		disconnect()
		return err
	}
	committing, stop := context.WithCancel(connected)
	c.client, c.stopCommitting = client, stop
	c.committing.Go(func() { c.keepCommitting(committing) })

	r := &reader{consumer: c, framing: f}
	for room := c.ledger.awaitRoom(reading); room > 0; room = c.ledger.awaitRoom(reading) {
		for _, polled := range c.poll(reading, min(room, pollMessages)) {
			if err := r.read(reading, polled); err != nil {
				return err
			}
		}
	}
	if ctx.Err() != nil {
		return nil
	}
	return context.Cause(reading)
}

// run is consecutive messages of one partition.
type run struct {
	tenure   *tenure
	messages []*kgo.Record
}

// poll holds off rebalances only until each run is tied to its tenure, since pushing it may take for ever.
func (c *Consumer) poll(ctx context.Context, limit int) (runs []run) {
	fetches := c.client.PollRecords(ctx, limit)
	fetches.EachPartition(func(p kgo.FetchTopicPartition) {
		if len(p.Records) == 0 {
			return
		}
		if t := c.ledger.claim(p.Records[0]); t != nil {
			runs = append(runs, run{t, p.Records})
		}
	})
	c.client.AllowRebalance()
	fetches.EachError(func(topic string, partition int32, err error) {
		if ctx.Err() != nil {
			return
		}
		entry := c.access.troubles.Warn()
		if topic != "" {
			entry = entry.Str("topic", topic).Int32("partition", partition)
		}
		entry.Str(zerolog.ErrorFieldName, c.access.explain(err)).Msg("Cannot read from Kafka")
		if errors.Is(err, kerr.UnknownTopicID) {
			c.forget(topic)
		}
	})
	return runs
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
	c.committing.Wait()
	committing, cancel := context.WithTimeout(context.Background(), commitTimeout)
	defer cancel()
	c.commit(committing, c.client)
	c.release(c.ledger.leave(c.ledger.partitions()))

	leaving, cancel := context.WithTimeout(context.Background(), leaveTimeout)
	defer cancel()
	_ = c.client.LeaveGroupContext(leaving) // the session's time-out has the same effect
	c.disconnect()
	c.client.Close()

	c.commitMu.Lock()
	defer c.commitMu.Unlock()
	return c.syncErr
}
