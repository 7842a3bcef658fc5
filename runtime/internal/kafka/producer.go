package kafka

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
)

// maxTopics bounds what a connection remembers when events choose their topics.
const maxTopics = 1024

// Route says where and how messages are sent.
type Route struct {
	Cluster
	Compression string
	// MaxBytes bounds a batch before compression, and so a message.
	MaxBytes int
	// Timeout bounds all of one Produce.
	Timeout time.Duration
}

// Message is one record to produce. A nil Key is none.
type Message struct {
	Topic      string
	Key, Value []byte
	Headers    []Header
}

// Header is a message's header.
type Header struct {
	Name  string
	Value []byte
}

// Outcome is what became of a message.
type Outcome uint8

const (
	// Delivered means that every in-sync replica has the message.
	Delivered Outcome = iota
	// Retryable means that another attempt may deliver it. This one may have, too.
	Retryable
	// Rejected means that the message itself cannot be sent.
	Rejected
	// Stalled means that the operator must mend credentials or permissions.
	Stalled
	// Refused means that a broker refused the message's batch, perhaps for another message in it.
	Refused
	// TopicMissing and TopicDenied say nothing about the messages for other topics.
	TopicMissing
	TopicDenied
)

// Result is an outcome and, unless that is Delivered, a reason that holds no secret.
type Result struct {
	Outcome Outcome
	Reason  string
}

// Producer is the connections of one plugin. It is safe for concurrent use: each
// caller has a connection to itself, which can then be cut without harm to the others.
type Producer struct {
	access *Access

	mu   sync.Mutex
	idle []*connection
}

// NewProducer returns a producer that has not connected to anything.
func NewProducer(access *Access) *Producer { return &Producer{access: access} }

// Close closes the connections, none of which may be in use. The producer can be used again.
func (p *Producer) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, c := range p.idle {
		c.close()
	}
	p.idle = nil
}

// Produce sends messages and returns the result of each, within the route's
// Timeout and as soon as ctx ends. Their bytes must never change, since a write
// may outlast it. An error means that the route is not valid.
func (p *Producer) Produce(ctx context.Context, route Route, messages []Message) ([]Result, error) {
	c, err := p.takeConnection(route)
	if err != nil {
		return nil, err
	}
	ctx, cancel := route.withTimeout(ctx)
	defer cancel()

	c.recheckMissing(ctx, messages)
	results := make([]Result, len(messages))
	chosen := make([]int, 0, len(messages))
	for i, m := range messages {
		if !c.topics[m.Topic] {
			if err := CheckTopic(m.Topic); err != nil {
				results[i] = Result{Rejected, err.Error()}
				continue
			}
			c.topics[m.Topic] = true
		}
		if c.missing[m.Topic] {
			results[i] = p.resultOf(m, kerr.UnknownTopicOrPartition)
			continue
		}
		chosen = append(chosen, i)
	}
	missed := p.send(ctx, c, messages, chosen, results)
	// A topic that the broker creates on first use is missing for a moment, so these get a second round.
	for _, i := range p.send(ctx, c, messages, missed, results) {
		c.missing[messages[i].Topic] = true
	}
	p.returnConnection(c, results)
	return results, nil
}

// ProduceIsolating is Produce for a caller that cannot act on Refused. Within the same
// Timeout it sends each such message alone, and rejects those that are refused again.
func (p *Producer) ProduceIsolating(ctx context.Context, route Route, messages []Message) ([]Result, error) {
	ctx, cancel := route.withTimeout(ctx)
	defer cancel()
	results, err := p.Produce(ctx, route, messages)
	for i := range results {
		if results[i].Outcome != Refused {
			continue
		}
		if ctx.Err() != nil {
			results[i].Outcome = Retryable
			continue
		}
		alone, err := p.Produce(ctx, route, messages[i:i+1])
		if err != nil {
			return nil, err
		}
		results[i] = alone[0]
		if results[i].Outcome == Refused {
			results[i].Outcome = Rejected
		}
	}
	return results, err
}

func (r Route) withTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, r.Timeout, fmt.Errorf("no answer from Kafka within %v", r.Timeout))
}

func (p *Producer) takeConnection(route Route) (*connection, error) {
	var c *connection
	p.mu.Lock()
	if last := len(p.idle) - 1; last >= 0 {
		c = p.idle[last]
		p.idle = slices.Delete(p.idle, last, last+1)
	}
	p.mu.Unlock()
	if c != nil {
		if reflect.DeepEqual(c.route, route) {
			return c, nil
		}
		c.close()
	}
	return connect(p.access, route)
}

// returnConnection keeps c for the next caller, unless it has failed. Closing is
// the one sure way to end the library's retries and free the messages that it holds.
func (p *Producer) returnConnection(c *connection, results []Result) {
	hasFailed := slices.ContainsFunc(results, func(r Result) bool {
		return r.Outcome == Retryable || r.Outcome == Stalled || r.Outcome == TopicDenied
	})
	if hasFailed || len(c.topics) > maxTopics {
		c.close()
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, c)
}

// send fills in the results of the chosen messages, and returns those of them whose topic is missing.
func (p *Producer) send(ctx context.Context, c *connection, messages []Message, chosen []int, results []Result) (missed []int) {
	if len(chosen) == 0 {
		return nil
	}
	for n, err := range c.send(ctx, messages, chosen) {
		i := chosen[n]
		results[i] = p.resultOf(messages[i], err)
		switch {
		case results[i].Outcome == TopicMissing:
			missed = append(missed, i)
		case len(chosen) == 1 && errors.Is(err, kerr.MessageTooLarge):
			results[i].Outcome = Rejected
		}
	}
	return missed
}

func (p *Producer) resultOf(m Message, err error) Result {
	if err == nil {
		return Result{}
	}
	return Result{outcomeOf(err), "topic " + m.Topic + ": " + p.access.explain(err)}
}

func outcomeOf(err error) Outcome {
	var answer *kerr.Error
	errors.As(err, &answer)
	switch answer {
	case kerr.MessageTooLarge, kerr.RecordListTooLarge, kerr.InvalidRecord, kerr.InvalidTopicException:
		return Refused
	case kerr.UnknownTopicOrPartition:
		return TopicMissing
	case kerr.TopicAuthorizationFailed:
		return TopicDenied
	case kerr.ClusterAuthorizationFailed, kerr.SaslAuthenticationFailed, kerr.UnsupportedSaslMechanism, kerr.IllegalSaslState:
		return Stalled
	}
	if errors.As(err, new(*tls.CertificateVerificationError)) {
		return Stalled
	}
	return Retryable
}
