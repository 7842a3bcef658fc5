package sdk

import (
	"errors"
	"strings"

	"github.com/wasmpipe/wasmpipe/abi"
)

// Kafka says how events become Kafka messages. The host adds what the plugin's
// auth and tls blocks say, and writes the events out itself.
type Kafka struct {
	// Servers are host:port, and must be granted by an option.
	Servers  []string
	ClientID string
	// Mechanism is PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512. It counts only with an auth block.
	Mechanism string
	// Compression is none, gzip, snappy, lz4 or zstd.
	Compression string
	// MaxBytes, from 1 KiB to 64 MiB, bounds a batch before compression, and so a message.
	MaxBytes int
	// Form is that of a message's value, which never ends in the codec's newline.
	Form Form
	// An event for which Topic or Key is missing is rejected. Key may be nil.
	Topic, Key Source
	// Headers that are missing for an event are left out.
	Headers Map[Source]
}

// Deliver produces the events under the retry policy, and reports on each as a Sender
// does. It parks an event whose own topic is missing or denied. It is an Output.
func (k *Kafka) Deliver(events Events) {
	sender := new(Sender)
	sender.run([]Events{events}, func(part Events) (Response, error) {
		k.produce(part, sender)
		return Response{}, nil
	}, Retry.Wait)
}

// Produce makes one attempt, for the policy's request_timeout at most, and reports on each event. It parks none.
func (k *Kafka) Produce(events Events) { k.produce(events, nil) }

// produce leaves the events of refused batches to sender or, if that is nil, to the host.
func (k *Kafka) produce(events Events, sender *Sender) {
	if len(events) == 0 {
		return
	}
	r := newRequest()
	r.String(strings.Join(k.Servers, ","))
	r.String(k.ClientID)
	r.String(k.Mechanism)
	r.String(k.Compression)
	r.Int(int64(k.MaxBytes))
	r.Value(Value{Kind: abi.Bytes, Data: reinterpret[byte](events)})
	r.Int(int64(k.Form))
	k.Topic.appendTo(r)
	if k.Key == nil {
		r.Null()
	} else {
		k.Key.appendTo(r)
	}
	headers := r.Begin(abi.Array)
	for _, h := range k.Headers {
		r.String(h.Key)
		h.Value.appendTo(r)
	}
	r.End(headers)
	r.Bool(sender != nil)

	reply, err := call(abi.ServiceKafkaProduce)
	var failure *Error
	if errors.As(err, &failure) && failure.Code == abi.FailureRefused {
		events.Stall(failure.Message) // k is wrong, and not the events
		return
	}
	if err != nil {
		events.Retry(err.Error())
		return
	}
	ops := reply.next().Data
	if len(reply) == 0 {
		events.Delivered()
		return
	}
	var refused Events
	var refusal string
	for i, op := range ops {
		reason := ""
		if abi.Op(op) != abi.OpDelivered {
			reason = reply.next().String()
		}
		if op == abi.KafkaRefused {
			refused = append(refused, events[i])
			refusal = reason
		} else {
			events[i:i+1].report(abi.Op(op), reason)
		}
	}
	if len(refused) > 0 {
		sender.Report(refused, Refused, refusal)
	}
}
