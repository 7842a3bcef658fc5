package service

import (
	"encoding/binary"
	"fmt"
	"math"
	"unsafe"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/plugin"
)

const (
	// editWork is the cost of one edit of one event, in the units of spend.
	editWork = 50
	// nestedWork is high because an edit inside a container may measure or shift all of it.
	nestedWork     = workBetweenChecks / 32
	maxReasonBytes = 4096
)

// Apply makes the edits in a guest's answer. It keeps no reference to it.
func (s *Session) Apply(answer []byte) {
	isFilter := s.plugin.Kind == abi.Filter
	if isFilter {
		answer = s.retain(answer)
	}
	for r := request(answer); r.more(); {
		if isFilter && abi.Op(r[0]) == abi.OpSet {
			r = s.setScalars(r)
			if !r.more() {
				break
			}
		}
		if len(r) < 4 {
			violate("an edit is cut short")
		}
		op, index := abi.SplitEdit(binary.LittleEndian.Uint32(r))
		r = r[4:]
		from, to := 0, s.call.Given
		if index != abi.AllEvents {
			from, to = int(index), int(index)+1
			s.checkIndex(from)
		}
		s.spend(1 + editWork*(to-from))
		if events := (span{from, to, index == abi.AllEvents}); isFilter {
			r = s.edit(op, events, r)
		} else {
			r = s.report(op, events, r)
		}
	}
	s.checkBudget()
}

// span is the events that one edit is for.
type span struct {
	from, to int
	isAll    bool
}

// retain copies a guest's bytes into the batch's arena, so that events may alias them.
func (s *Session) retain(data []byte) []byte {
	if s.call.Arena.Used()-s.usedFrom+len(data) > s.plugin.Budget {
		s.overBudget()
	}
	return unsafe.Slice(unsafe.StringData(s.call.Arena.Copy(data)), len(data))
}

// live returns the event at i, or nil if it takes no more edits. It checks the
// budget, since the smallest edit can make a copy of the largest event.
func (s *Session) live(i int) *event.Event {
	s.checkBudget()
	if e := s.call.Events[i]; !e.Dropped && !s.hasFailed(i) {
		return e
	}
	return nil
}

// hasFailed reports whether the filter has given up on the event at i, for good or for now.
func (s *Session) hasFailed(i int) bool {
	verdict := s.call.Verdicts[i]
	return verdict == plugin.Failed || verdict == plugin.Retryable
}

func (s *Session) edit(op abi.Op, events span, r request) request {
	switch op {
	case abi.OpSet, abi.OpAdd:
		target := s.placeOf(r.next(), &s.steps[0])
		s.assign(op, events, &target, r.next())
	case abi.OpMerge:
		target := s.placeOf(r.next(), &s.steps[0])
		s.merge(events, &target, r.next())
	case abi.OpRemove:
		target := s.placeOf(r.next(), &s.steps[0])
		for i := events.from; i < events.to; i++ {
			if e := s.live(i); e != nil {
				e.Remove(s.path(&target, e, &s.joined[0]))
			}
		}
	case abi.OpRename:
		source := s.placeOf(r.next(), &s.steps[1])
		target := s.placeOf(r.next(), &s.steps[0])
		s.rename(events, &source, &target)
	case abi.OpTag, abi.OpUntag:
		s.tag(op, events, r.view())
	case abi.OpDrop, abi.OpMatched, abi.OpUnmatched:
		s.judge(op, events, "")
	case abi.OpFail, abi.OpRetryable:
		s.judge(op, events, r.reason())
	case abi.OpClone, abi.OpEmit:
		s.emit(op, events)
	case abi.OpDecorate:
		s.decorate(events)
	case abi.OpHolding:
		s.call.Holding = int(min(max(r.int(), 0), math.MaxInt32))
	default:
		violate("a filter has no operation %d", op)
	}
	return r
}

func (s *Session) assign(op abi.Op, events span, target *place, given abi.Value) {
	if key, ok := target.key(); ok && op == abi.OpSet && isTextOrNumber(given.Kind) {
		s.setKey(events, key, given)
		return
	}
	source := s.operandOf(given, s.call.Arena, &s.steps[1])
	if source.expression != nil {
		s.assignComputed(op, events, target, source.expression)
		return
	}
	for i := events.from; i < events.to; i++ {
		e := s.live(i)
		if e == nil {
			continue
		}
		v := s.evaluate(&source, e)
		if v.Kind() == abi.Missing {
			continue
		}
		path := s.target(target, e)
		size, depth := v.Measure(s.plugin.Budget)
		s.charge(size)
		if v.IsContainer() && (source.isField || events.isAll) {
			s.call.Arena.Freeze() // it is about to be in two places
		}
		switch {
		case len(path)+depth > event.MaxDepth+1:
			s.failIf(i, fmt.Errorf("cannot set %s: it would nest deeper than %d", path, event.MaxDepth))
		case op == abi.OpSet:
			s.failIf(i, e.Set(path, v))
		default:
			s.failIf(i, e.Add(path, v))
		}
	}
}

func (s *Session) rename(events span, source, target *place) {
	from, fromIsKey := source.key()
	to, toIsKey := target.key()
	for i := events.from; i < events.to; i++ {
		switch e := s.live(i); {
		case e == nil:
		case !fromIsKey || !toIsKey:
			s.failIf(i, e.Rename(s.path(source, e, &s.joined[1]), s.target(target, e)))
		default:
			if moved := e.RemoveKey(from); moved.Kind() != abi.Missing {
				s.charge(len(to.String()))
				e.SetKey(to, moved)
			}
		}
	}
}

func (s *Session) failIf(i int, err error) {
	if err != nil {
		s.call.Judge(i, plugin.Failed, brief(err.Error()))
	}
}

func (s *Session) tag(op abi.Op, events span, tag string) {
	tagged := 0
	for i := events.from; i < events.to; i++ {
		e := s.live(i)
		if e == nil {
			continue
		}
		s.charge(len(tag))
		s.spend(editWork * e.Fields().Get(event.KeyTags).Len())
		if op == abi.OpTag {
			e.Tag(tag)
			tagged++
		} else {
			e.Untag(tag)
		}
	}
	s.call.NoteTag(tag, tagged)
}

func (s *Session) judge(op abi.Op, events span, reason string) {
	for i := events.from; i < events.to; i++ {
		switch e := s.live(i); {
		case e == nil:
		case op == abi.OpDrop:
			e.Dropped = true
		case op == abi.OpMatched:
			s.call.Verdicts[i] = plugin.Matched
		case op == abi.OpUnmatched:
			s.call.Verdicts[i] = plugin.Unmatched
		// An emitted event cannot be offered again, so it fails instead.
		case op == abi.OpRetryable && i < s.call.Given:
			s.call.Judge(i, plugin.Retryable, reason)
		default:
			s.call.Judge(i, plugin.Failed, reason)
		}
	}
}

func (s *Session) decorate(events span) {
	for i := events.from; i < events.to; i++ {
		if e := s.live(i); e != nil && s.call.Decorate != nil {
			s.spend(nestedWork)
			s.call.Decorate(e)
			s.call.Verdicts[i] = plugin.Unmatched
		}
	}
}

func (s *Session) emit(op abi.Op, events span) {
	c := s.call
	if len(c.Events) >= abi.AllEvents {
		s.overBudget()
	}
	parent := events.from
	if events.isAll {
		parent = plugin.NoParent
	}
	switch {
	case op == abi.OpEmit:
		c.Emit(c.Arena.New(c.Arena.Time(s.plugin.Now())), parent)
	case events.isAll:
		violate("only one event at a time can be cloned")
	default:
		clone := c.Events[parent].Clone()
		// A failed event may hold what the filter was there to remove.
		clone.Dropped = s.hasFailed(parent)
		c.Emit(clone, parent)
	}
	s.charge(handleOverhead)
}

// report takes an output's verdict. Delivered, rejected and parked are final.
func (s *Session) report(op abi.Op, events span, r request) request {
	verdict, reason := plugin.Delivered, ""
	switch op {
	case abi.OpDelivered:
	case abi.OpRetryable:
		verdict, reason = plugin.Retryable, r.reason()
	case abi.OpRejected:
		verdict, reason = plugin.Rejected, r.reason()
	case abi.OpStalled:
		verdict, reason = plugin.Stalled, r.reason()
	case abi.OpParked:
		verdict, reason = plugin.Parked, r.reason()
	default:
		violate("an output has no operation %d", op)
	}
	for i := events.from; i < events.to; i++ {
		switch now := s.call.Verdicts[i]; {
		case now == plugin.Delivered || now == plugin.Rejected || now == plugin.Parked:
		case verdict == plugin.Delivered:
			s.call.Verdicts[i] = verdict
		default:
			s.call.Judge(i, verdict, reason)
		}
	}
	return r
}
