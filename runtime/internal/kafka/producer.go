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
	// Rejected means that the fault lies in the message.
	Rejected
	// Stalled means that the operator must mend credentials or permissions.
	Stalled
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
// may outlast it. An error lies in the route.
func (p *Producer) Produce(ctx context.Context, route Route, messages []Message) ([]Result, error) {
	c, err := p.take(route)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, route.Timeout, fmt.Errorf("no answer from Kafka within %v", route.Timeout))
	defer cancel()

	results, sound := make([]Result, len(messages)), make([]int, 0, len(messages))
	for i, m := range messages {
		if !c.topics[m.Topic] {
			if err := CheckTopic(m.Topic); err != nil {
				results[i] = Result{Rejected, err.Error()}
				continue
			}
			c.topics[m.Topic] = true
		}
		sound = append(sound, i)
	}
	p.settle(ctx, c, messages, sound, results)

	// Closing is the one sure way to end the library's retries and free what it holds.
	if len(c.topics) > maxTopics || slices.ContainsFunc(results, func(r Result) bool { return r.Outcome == Retryable || r.Outcome == Stalled }) {
		c.close()
		return results, nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, c)
	return results, nil
}

func (p *Producer) take(route Route) (*connection, error) {
	var c *connection
	p.mu.Lock()
	if last := len(p.idle) - 1; last >= 0 {
		c, p.idle = p.idle[last], slices.Delete(p.idle, last, last+1)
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

// settle fills in the results of the chosen messages. A broker refuses a whole
// batch for its size or for one message, so only one that fails alone is rejected.
func (p *Producer) settle(ctx context.Context, c *connection, messages []Message, chosen []int, results []Result) {
	if len(chosen) == 0 {
		return
	}
	var suspects []int
	for n, err := range c.send(ctx, messages, chosen) {
		switch outcome := outcomeOf(err); {
		case outcome == Rejected && len(chosen) > 1:
			suspects = append(suspects, chosen[n])
		case outcome != Delivered:
			results[chosen[n]] = Result{outcome, "topic " + messages[chosen[n]].Topic + ": " + p.access.explain(err)}
		}
	}
	p.settle(ctx, c, messages, suspects[:len(suspects)/2], results)
	p.settle(ctx, c, messages, suspects[len(suspects)/2:], results)
}

func outcomeOf(err error) Outcome {
	if err == nil {
		return Delivered
	}
	var answer *kerr.Error
	errors.As(err, &answer)
	switch answer {
	case kerr.MessageTooLarge, kerr.RecordListTooLarge, kerr.InvalidRecord, kerr.InvalidTopicException:
		return Rejected
	case kerr.TopicAuthorizationFailed, kerr.ClusterAuthorizationFailed,
		kerr.SaslAuthenticationFailed, kerr.UnsupportedSaslMechanism, kerr.IllegalSaslState:
		return Stalled
	}
	if errors.As(err, new(*tls.CertificateVerificationError)) {
		return Stalled
	}
	return Retryable
}
