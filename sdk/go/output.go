package sdk

import (
	"errors"

	"github.com/wasmpipe/wasmpipe/abi"
)

// Output delivers events, and reports on each. One left unreported is retryable.
type Output func(Events)

// Outgoing is one event to deliver.
type Outgoing struct{ index uint32 }

// Events is a list of events to deliver. Slice it to report on a part.
type Events []Outgoing

// sizedForms are the bits of a Form whose effect on a size only the host knows.
const sizedForms = AsJSON | Quoted | abi.FormUnlessJSON

// delivery is the state of the current call to an output.
var delivery struct {
	events   Events
	reported []abi.Op
	sizes    [sizedForms + 1][]uint32
}

func beginDelivery(count uint32) Events {
	d := &delivery
	d.events = d.events[:0]
	clear(d.sizes[:])
	for i := range count {
		d.events = append(d.events, Outgoing{i})
	}
	d.reported = append(d.reported[:0], make([]abi.Op, count)...)
	return d.events
}

// Index returns the event's place in the call, from 0.
func (o Outgoing) Index() int { return int(o.index) }

// Get returns a value that Setup.Read asked for.
func (o Outgoing) Get(column Column) Value { return batch.table.Get(int(o.index), column) }

// Size returns the number of bytes that the event takes in a Body.
func (o Outgoing) Size(form Form) int {
	sizes := &delivery.sizes[form&sizedForms]
	if *sizes == nil {
		newRequest().Int(int64(form & sizedForms))
		reply := mustCall(abi.ServiceEventSizes)
		*sizes = reinterpret[uint32](reply.next().Data)
	}
	size := int((*sizes)[o.index])
	switch {
	case form&Unclosed != 0:
		return size - len("}\n")
	case form&NoNewline != 0:
		return size - len("\n")
	}
	return size
}

// Fetch returns a value that Setup.Read did not ask for. Each costs a call to the host.
func (o Outgoing) Fetch(source Source) Value {
	r := newRequest()
	r.Value(Value{Kind: abi.Bytes, Data: reinterpret[byte](Events{o})})
	source.appendTo(r)
	reply := mustCall(abi.ServiceRead)
	return reply.next()
}

// ID returns 32 hexadecimal digits that name these events of this batch. It is the same at each retry and, with a
// persisted buffer, after a restart, so that a retry can overwrite what may have arrived. List abi.ServiceBatchID in Features.
func (events Events) ID() (string, error) {
	newRequest().Value(Value{Kind: abi.Bytes, Data: reinterpret[byte](events)})
	reply, err := call(abi.ServiceBatchID)
	return reply.next().String(), err
}

// ReportLoss says that the destination took a request, but dropped so many of its events without saying which.
// The host counts them, and shows the loss in health. List abi.ServiceLossReport in Features.
func ReportLoss(events int, reason string) {
	r := newRequest()
	r.Int(int64(events))
	r.String(reason)
	mustCall(abi.ServiceLossReport)
}

// Delivered says that the destination has the events.
func (events Events) Delivered() { events.report(abi.OpDelivered, "") }

// Retry says that another attempt may deliver the events.
func (events Events) Retry(reason string) { events.report(abi.OpRetryable, reason) }

// Reject says that the destination refuses the events themselves. They become dead letters.
func (events Events) Reject(reason string) { events.report(abi.OpRejected, reason) }

// Stall says that the events are sound but quick retries will not help, as with
// a wrong password. They go straight to the policy's on_exhausted.
func (events Events) Stall(reason string) { events.report(abi.OpStalled, reason) }

// Park sets aside events that the destination may take later, so that the others need not
// wait. They become dead letters that the sweeper offers again, whatever on_exhausted says.
func (events Events) Park(reason string) { events.report(abi.OpParked, reason) }

// Report says what a service's result means: Delivered, Reject if the host
// refused the request outright, and otherwise Retry.
func (events Events) Report(err error) {
	var failure *Error
	switch {
	case err == nil:
		events.Delivered()
	case errors.As(err, &failure) && failure.Code == abi.FailureRefused:
		events.Reject(err.Error())
	default:
		events.Retry(err.Error())
	}
}

// mark notes the events' state without telling the host.
func (events Events) mark(op abi.Op) {
	for _, o := range events {
		delivery.reported[o.index] = op
	}
}

func (events Events) report(op abi.Op, reason string) {
	events.mark(op)
	if len(events) == len(delivery.events) {
		events = Events{{abi.AllEvents}}
	}
	for _, o := range events {
		edits.Word(abi.Edit(op, o.index))
		if op != abi.OpDelivered {
			edits.String(reason)
		}
	}
}

// GroupBy splits events by their value in a column, keeping their order within each group.
func (events Events) GroupBy(column Column) []Events {
	var groups []Events
	places := map[string]int{}
	for _, o := range events {
		v := o.Get(column)
		key := append(append(request[:0], byte(v.Kind)), v.Data...)
		place, ok := places[string(key)]
		if !ok {
			place = len(groups)
			places[string(key)] = place
			groups = append(groups, nil)
		}
		groups[place] = append(groups[place], o)
	}
	return groups
}
