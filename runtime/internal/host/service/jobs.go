package service

import (
	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
)

// jobs reads a list of subjects, each for an event. A subject is evaluated only
// when its turn comes, so that it sees what earlier jobs assigned.
type jobs struct {
	session *Session
	arena   *event.Arena
	events  selection
	// If isList, subjects has the rest of the jobs' subjects. Otherwise subject is that of every job.
	subjects request
	isList   bool
	subject  operand
	// hasNoEvents says that the subjects belong to no event, which only a service that assigns nothing allows.
	hasNoEvents bool
	done        int

	// The current job.
	index int
	event *event.Event
	value event.Value
}

// jobsOf reads the first two values of a request. Containers among the subjects go in arena.
func (s *Session) jobsOf(r *request, arena *event.Arena, allowsNoEvents bool) jobs {
	j := jobs{session: s, arena: arena}
	if events := r.next(); events.Kind == abi.Missing && allowsNoEvents {
		j.hasNoEvents = true
	} else {
		j.events = s.selection(events)
	}
	if subjects := r.next(); subjects.Kind == abi.Array {
		j.subjects = subjects.Data
		j.isList = true
	} else {
		j.subject = s.operandOf(subjects, arena, &s.steps[1])
	}
	return j
}

// next moves to the next job, if there is one.
func (j *jobs) next() bool {
	s := j.session
	s.checkBudget()
	if j.hasNoEvents {
		if !j.subjects.more() {
			return false
		}
		j.value = s.literalOf(j.subjects.next(), j.arena)
		return true
	}
	if j.done == j.events.count {
		return false
	}
	if j.isList {
		j.subject = s.operandOf(j.subjects.next(), j.arena, &s.steps[1])
	}
	j.index = j.events.at(j.done)
	j.event = s.call.Events[j.index]
	j.value = s.evaluate(&j.subject, j.event)
	j.done++
	return true
}

// scalarStatus is StatusOK if the subject has a text form.
func (j *jobs) scalarStatus() abi.Status {
	switch {
	case !j.value.Exists():
		return abi.StatusMissing
	case j.value.IsContainer():
		return abi.StatusWrongType
	}
	return abi.StatusOK
}

// assignEach runs a service that assigns its results, and replies with a status for each job.
func (j *jobs) assignEach(do func() abi.Status) {
	s := j.session
	mark := s.reply.Begin(abi.Bytes)
	for j.next() {
		status := j.scalarStatus()
		if j.event.Dropped || s.hasFailed(j.index) {
			status = abi.StatusMissing
		} else if status == abi.StatusOK {
			status = do()
		}
		s.reply = append(s.reply, byte(status))
		s.spend(editWork)
	}
	s.reply.End(mark)
}

func statusOf(assignment error) abi.Status {
	if assignment != nil {
		return abi.StatusUnassignable
	}
	return abi.StatusOK
}
