package kafka

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	// The library gets a few quick retries, which follow a leader that has moved
	// and make no duplicates. All others are for the output's policy.
	libraryRetries = 4
	libraryBackoff = 100 * time.Millisecond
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
	// topics holds those that the client has been given, and missing those of them that did not exist.
	topics, missing map[string]bool

	// mu guards the rest, and the answers of a send.
	mu sync.Mutex
	// connectErr is why a broker could not be reached during this send.
	connectErr error
	// interrupt ends this send.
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
	c := &connection{route: route, disconnect: disconnect, topics: map[string]bool{}, missing: map[string]bool{}, interrupt: func(error) {}}
	c.client, err = kgo.NewClient(append(options,
		kgo.WithContext(ctx), kgo.WithHooks(c), kgo.AllowAutoTopicCreation(), kgo.RequiredAcks(kgo.AllISRAcks()),
		kgo.ProducerBatchCompression(codec), kgo.ProducerBatchMaxBytes(int32(route.MaxBytes)),
		// The caller's batch bounds what is buffered, and one Flush sends all of it.
		kgo.ManualFlushing(), kgo.MaxBufferedRecords(math.MaxInt32),
		kgo.ProduceRequestTimeout(min(max(route.Timeout, minTimeout), maxTimeout)), kgo.AllowIdempotentProduceCancellation(),
		kgo.RecordRetries(libraryRetries), kgo.UnknownTopicRetries(libraryRetries), kgo.MetadataMinAge(libraryBackoff),
		kgo.RetryBackoffFn(func(int) time.Duration { return libraryBackoff }),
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
	c.connectErr = fmt.Errorf("connecting to %s: %w", addressOf(broker), err)
	if outcomeOf(err) == Stalled {
		c.interrupt(c.connectErr)
	}
}

// send returns an error, or nil, for each of the chosen messages.
func (c *connection) send(ctx context.Context, messages []Message, chosen []int) []error {
	ctx, interrupt := context.WithCancelCause(ctx)
	defer interrupt(nil)
	c.mu.Lock()
	c.connectErr = nil
	c.interrupt = interrupt
	c.mu.Unlock()

	answers := slices.Repeat([]error{errUnanswered}, len(chosen))
	if ctx.Err() == nil {
		records := make([]kgo.Record, len(chosen))
		for n, i := range chosen {
			records[n] = messages[i].record()
			c.client.Produce(context.Background(), &records[n], func(_ *kgo.Record, err error) {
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
	case c.connectErr != nil && outcomeOf(cause) != Stalled:
		cause = fmt.Errorf("%w; %w", cause, c.connectErr)
	}
	// Late callbacks may still write to answers.
	final := slices.Clone(answers)
	for n, err := range final {
		if errors.Is(err, errUnanswered) {
			final[n] = cause
		}
	}
	return final
}

func (m *Message) record() kgo.Record {
	r := kgo.Record{Topic: m.Topic, Key: m.Key, Value: m.Value}
	for _, h := range m.Headers {
		r.Headers = append(r.Headers, kgo.RecordHeader{Key: h.Name, Value: h.Value})
	}
	return r
}

// recheckMissing asks once about the messages' topics that were missing, and forgets those that may
// exist now. That takes one round trip, where producing to a missing topic takes all the library's retries.
func (c *connection) recheckMissing(ctx context.Context, messages []Message) {
	if len(c.missing) == 0 {
		return
	}
	request := kmsg.NewPtrMetadataRequest()
	request.AllowAutoTopicCreation = true
	for _, m := range messages {
		if c.missing[m.Topic] {
			delete(c.missing, m.Topic)
			request.Topics = append(request.Topics, kmsg.MetadataRequestTopic{Topic: &m.Topic})
		}
	}
	if len(request.Topics) == 0 {
		return
	}
	response, err := request.RequestWith(ctx, c.client)
	if err != nil {
		return // the send that follows meets the same error
	}
	for _, topic := range response.Topics {
		if topic.Topic != nil && topic.ErrorCode == kerr.UnknownTopicOrPartition.Code {
			c.missing[*topic.Topic] = true
		}
	}
}

// close does not wait, since a dial may take its time to notice.
func (c *connection) close() {
	c.disconnect()
	go c.client.Close()
}
