package kafka

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

const (
	// The library gets a few quick retries, which follow a leader that has moved
	// and make no duplicates. All others are for the output's policy.
	ownRetries, ownBackoff = 4, 100 * time.Millisecond
	// These are the library's limits.
	minTimeout, maxTimeout           = 100 * time.Millisecond, time.Hour
	minMessageBytes, maxMessageBytes = 1 << 10, 64 << 20
)

var errUnanswered = errors.New("unanswered")

// connection is a producing client, with its sockets to each broker. One goroutine uses it at a time.
type connection struct {
	route      Route
	client     *kgo.Client
	disconnect context.CancelFunc
	topics     map[string]bool

	// mu guards the rest, and the answers of a send.
	mu sync.Mutex
	// trouble is why a broker could not be reached during this send.
	trouble   error
	interrupt context.CancelCauseFunc
}

func connect(access *Access, route Route) (*connection, error) {
	options, err := access.options(route.Cluster)
	if err != nil {
		return nil, err
	}
	codec, ok := map[string]kgo.CompressionCodec{
		"none": kgo.NoCompression(), "gzip": kgo.GzipCompression(), "snappy": kgo.SnappyCompression(),
		"lz4": kgo.Lz4Compression(), "zstd": kgo.ZstdCompression(),
	}[route.Compression]
	if !ok {
		return nil, fmt.Errorf("there is no compression %q", route.Compression)
	}
	if route.MaxBytes < minMessageBytes || route.MaxBytes > maxMessageBytes {
		return nil, fmt.Errorf("the most bytes in a batch must be from %d to %d", minMessageBytes, maxMessageBytes)
	}
	ctx, disconnect := context.WithCancel(context.Background())
	c := &connection{route: route, disconnect: disconnect, topics: map[string]bool{}, interrupt: func(error) {}}
	c.client, err = kgo.NewClient(append(options,
		kgo.WithContext(ctx), kgo.WithHooks(c), kgo.AllowAutoTopicCreation(), kgo.RequiredAcks(kgo.AllISRAcks()),
		kgo.ProducerBatchCompression(codec), kgo.ProducerBatchMaxBytes(int32(route.MaxBytes)),
		// The caller's batch is the bound, and leaves in one go.
		kgo.ManualFlushing(), kgo.MaxBufferedRecords(math.MaxInt32),
		kgo.ProduceRequestTimeout(min(max(route.Timeout, minTimeout), maxTimeout)), kgo.AllowIdempotentProduceCancellation(),
		kgo.RecordRetries(ownRetries), kgo.UnknownTopicRetries(ownRetries), kgo.MetadataMinAge(ownBackoff),
		kgo.RetryBackoffFn(func(int) time.Duration { return ownBackoff }),
	)...)
	if err != nil {
		disconnect()
		return nil, err
	}
	return c, nil
}

// OnBrokerConnect implements kgo.HookBrokerConnect.
func (c *connection) OnBrokerConnect(broker kgo.BrokerMetadata, _ time.Duration, _ net.Conn, err error) {
	if err == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.trouble = fmt.Errorf("connecting to %s: %w", net.JoinHostPort(broker.Host, strconv.Itoa(int(broker.Port))), err)
	if outcomeOf(err) == Stalled {
		c.interrupt(c.trouble)
	}
}

// send returns an error, or nil, for each of the chosen messages.
func (c *connection) send(ctx context.Context, messages []Message, chosen []int) []error {
	ctx, interrupt := context.WithCancelCause(ctx)
	defer interrupt(nil)
	c.mu.Lock()
	c.trouble, c.interrupt = nil, interrupt
	c.mu.Unlock()

	answers, records := slices.Repeat([]error{errUnanswered}, len(chosen)), make([]kgo.Record, len(chosen))
	if ctx.Err() == nil {
		for n, i := range chosen {
			m, r := &messages[i], &records[n]
			r.Topic, r.Key, r.Value = m.Topic, m.Key, m.Value
			for _, h := range m.Headers {
				r.Headers = append(r.Headers, kgo.RecordHeader{Key: h.Name, Value: h.Value})
			}
			c.client.Produce(context.Background(), r, func(_ *kgo.Record, err error) {
				c.mu.Lock()
				defer c.mu.Unlock()
				answers[n] = err
			})
		}
		_ = c.client.Flush(ctx) // it fails only when ctx ends, which the answers show
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	cause := context.Cause(ctx)
	switch {
	case cause == nil:
		cause = errUnanswered
	case c.trouble != nil && outcomeOf(cause) != Stalled:
		cause = fmt.Errorf("%w; %w", cause, c.trouble)
	}
	final := slices.Clone(answers)
	for n, err := range final {
		if errors.Is(err, errUnanswered) {
			final[n] = cause
		}
	}
	return final
}

// close does not wait, since a dial may take its time to notice.
func (c *connection) close() {
	c.disconnect()
	go c.client.Close()
}
