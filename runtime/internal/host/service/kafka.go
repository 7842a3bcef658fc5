package service

import (
	"errors"
	"fmt"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event/sprintf"
	"github.com/wasmpipe/wasmpipe/runtime/internal/host/grant"
	"github.com/wasmpipe/wasmpipe/runtime/internal/kafka"
)

// messageOverhead and headerOverhead are rough sizes of what the client keeps for each.
const messageOverhead, headerOverhead = 256, 96

// envelope says how an event becomes a Kafka message.
type envelope struct {
	form       abi.Form
	topic, key operand
	hasKey     bool
	headers    []headerOperand
}

type headerOperand struct {
	name  string
	value operand
}

func produceKafka(s *Session, r request) error {
	if s.plugin.Kafka == nil {
		return refused(fmt.Errorf("producing to Kafka: %w", grant.ErrDenied))
	}
	if err := s.countRequest(); err != nil {
		return err
	}
	route, err := s.routeOf(&r)
	if err != nil {
		return refused(err)
	}
	events := s.selection(r.next())
	wrapping := s.envelopeOf(&r)
	messages, unfit := s.messagesOf(events, wrapping)
	guestIsolates := r.more() && r.bool()
	produce := s.plugin.Kafka.ProduceIsolating
	if guestIsolates {
		produce = s.plugin.Kafka.Produce
	}

	var results []kafka.Result
	err = s.wait(func() (err error) {
		results, err = produce(s.ctx, route, messages)
		return refused(err)
	})
	if err != nil {
		return err
	}

	parksTopics := guestIsolates && wrapping.topicVaries()
	var reasons []string
	failed := false
	mark := s.reply.Begin(abi.Bytes)
	for n := range events.count {
		result := kafka.Result{Outcome: kafka.Rejected, Reason: unfit[n]}
		if result.Reason == "" {
			result = results[0]
			results = results[1:]
		}
		op := opOf(result.Outcome, parksTopics)
		s.reply = append(s.reply, byte(op))
		if op != abi.OpDelivered {
			reasons = append(reasons, result.Reason)
		}
		failed = failed || op == abi.OpRetryable || op == abi.OpStalled
	}
	s.reply.End(mark)
	for _, reason := range reasons {
		s.reply.String(brief(reason))
	}
	if failed {
		s.traffic.failed++
		s.noteInterruption()
	}
	return nil
}

// opOf returns the report for an outcome. parksTopics says that a missing or denied topic is the event's own.
func opOf(outcome kafka.Outcome, parksTopics bool) abi.Op {
	if parksTopics && (outcome == kafka.TopicMissing || outcome == kafka.TopicDenied) {
		return abi.OpParked
	}
	switch outcome {
	case kafka.Delivered:
		return abi.OpDelivered
	case kafka.Rejected:
		return abi.OpRejected
	case kafka.Refused:
		return abi.KafkaRefused
	case kafka.Stalled, kafka.TopicDenied:
		return abi.OpStalled
	}
	return abi.OpRetryable
}

func (e *envelope) topicVaries() bool {
	if e.topic.template != nil {
		return !e.topic.template.IsConstant()
	}
	return e.topic.isField
}

func (s *Session) routeOf(r *request) (kafka.Route, error) {
	servers, err := grant.Servers(r.text())
	for _, server := range servers {
		if err == nil {
			err = s.plugin.Grants.CheckPeer(abi.GrantKafka, server)
		}
	}
	return kafka.Route{
		Cluster:     kafka.Cluster{Servers: servers, ClientID: r.text(), Mechanism: r.text()},
		Compression: r.text(), MaxBytes: int(r.int()), Timeout: s.policy().RequestTimeout,
	}, err
}

func (s *Session) envelopeOf(r *request) *envelope {
	operandOf := func(v abi.Value) operand { return s.operandOf(v, s.scratch, new(event.Path)) }
	e := &envelope{form: abi.Form(r.int()) | abi.FormBare, topic: operandOf(r.next())}
	key := r.next()
	if key.Kind != abi.Null {
		e.key = operandOf(key)
		e.hasKey = true
	}
	for headers := r.array(); headers.more(); {
		e.headers = append(e.headers, headerOperand{headers.text(), operandOf(headers.next())})
		s.affordable(len(e.headers) * handleOverhead)
	}
	return e
}

// messagesOf returns a message for each event but those that have a reason in
// unfit. The messages own their bytes, which the client may hold past the call.
func (s *Session) messagesOf(events selection, wrapping *envelope) (messages []kafka.Message, unfit map[int]string) {
	encoded := s.encode(wrapping.form)
	size := 0
	for n := range events.count {
		size = s.affordable(size + len(encoded.between(events.at(n), events.at(n)+1, wrapping.form)) + messageOverhead)
	}
	s.spend(size)
	values := make([]byte, 0, size-events.count*messageOverhead)
	messages = make([]kafka.Message, 0, events.count)
	unfit = map[int]string{}
	for n := range events.count {
		i := events.at(n)
		m, err := s.address(wrapping, s.call.Events[i], &size)
		if err != nil {
			unfit[n] = err.Error()
			continue
		}
		start := len(values)
		values = append(values, encoded.between(i, i+1, wrapping.form)...)
		m.Value = values[start:len(values):len(values)]
		messages = append(messages, m)
	}
	return messages, unfit
}

// address returns an event's message less its value, and adds what that takes to size.
func (s *Session) address(wrapping *envelope, e *event.Event, size *int) (m kafka.Message, err error) {
	textOf := func(o *operand) []byte {
		v := s.evaluate(o, e)
		if !v.Exists() {
			return nil
		}
		text := sprintf.AppendValue([]byte{}, v)
		*size = s.affordable(*size + len(text))
		s.spend(len(text))
		return text
	}
	topic := textOf(&wrapping.topic)
	m.Topic = string(topic)
	if topic == nil {
		return m, lacking("topic", &wrapping.topic)
	}
	if wrapping.hasKey {
		m.Key = textOf(&wrapping.key)
		if m.Key == nil {
			return m, lacking("key", &wrapping.key)
		}
	}
	for i := range wrapping.headers {
		h := &wrapping.headers[i]
		*size = s.affordable(*size + len(h.name) + headerOverhead)
		if value := textOf(&h.value); value != nil {
			m.Headers = append(m.Headers, kafka.Header{Name: h.name, Value: value})
		}
	}
	return m, nil
}

func lacking(part string, o *operand) error {
	if o.template != nil {
		return fmt.Errorf("the event lacks a field of the %s %s", part, o.template.String())
	}
	return errors.New("the event lacks its " + part)
}
