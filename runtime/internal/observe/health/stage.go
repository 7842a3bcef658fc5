package health

import (
	"cmp"
	"time"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/diagnose"
	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/monitor"
	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/problem"
)

const (
	// rejectedShare is how many of about the last minute's events must be rejected for that to be a problem.
	rejectedShare = 0.01
	// decay makes a sum forget in about a minute.
	decay = 1 - float64(monitor.Period)/float64(time.Minute)
	// settleTime is how long a plugin must go without rejections to be over them, or without a success for them to be an outage.
	settleTime = 30 * time.Second
)

// stageChecker follows one filter or output.
type stageChecker struct {
	pipeline        *checker
	id, fingerprint string
	// raised has the problems that the stage has now, by code. It is nil until there has been one.
	raised map[string]problem.Kind

	// wasFailing says that the last check found a failure with no success after it.
	wasFailing bool
	// rejected and finished count events, and decay.
	rejected, finished float64
	// lastRejecting is when the stage last rejected events while at or over rejectedShare.
	lastSuccess, lastRejecting time.Time
}

func (c *stageChecker) check(s *monitor.Stage, v *monitor.Interval) {
	if successes(s) > 0 {
		c.lastSuccess = v.At
	}
	c.checkFailures(s, v)
	c.checkRejections(s, v)
}

// successes counts the events that an output delivered, or that a filter passed on or chose to drop.
func successes(s *monitor.Stage) int64 {
	if s.Kind == abi.Output || s.Failed > 0 || s.LastFailure != "" {
		return s.Out
	}
	return s.Out + s.Dropped
}

func (c *stageChecker) checkFailures(s *monitor.Stage, v *monitor.Interval) {
	hasSucceeded := successes(s) > 0
	isFailing := s.LastFailure != "" && !hasSucceeded
	// One failure that a quick retry mends is no outage.
	keepsFailing := isFailing && (c.wasFailing || s.Dropped+s.DeadLettered > 0)
	c.wasFailing = isFailing
	rejectsAll := s.Rejections >= diagnose.ManyRejections && v.At.Sub(c.lastSuccess) >= settleTime
	isDown := s.Kind == abi.Output && (keepsFailing || rejectsAll)

	switch {
	case isDown && diagnose.HoldsUpOutputs(v, s):
		c.raise(outputDownAhead, s.LastFailure)
	case isDown:
		c.raise(OutputDown, cmp.Or(s.LastFailure, lastRejection(s)))
	case hasSucceeded:
		c.clear(OutputDown)
	}
	switch {
	case c.has(OutputDown):
		c.clear(pluginFailing)
	case s.Unhealthy || keepsFailing:
		c.raise(pluginFailing, cmp.Or(s.LastFailure, lastRejection(s), "it has failed several whole batches in a row"))
	case hasSucceeded:
		c.clear(pluginFailing)
	}
}

func (c *stageChecker) checkRejections(s *monitor.Stage, v *monitor.Interval) {
	c.rejected = c.rejected*decay + float64(s.Rejected)
	c.finished = c.finished*decay + float64(s.Rejected+successes(s))
	switch {
	case s.Rejected > 0 && c.rejected >= rejectedShare*c.finished:
		c.lastRejecting = v.At
		c.raise(eventsRejected, lastRejection(s))
	case s.Rejected == 0 && v.Letters.Letters == 0, c.lastSuccess.Sub(c.lastRejecting) >= settleTime:
		c.clear(eventsRejected)
	}
}

func lastRejection(s *monitor.Stage) string {
	if reason := s.Live.LastRejection.Load(); reason != nil {
		return *reason
	}
	return ""
}

// reporter is made when it is needed, since most stages never have a problem.
func (c *stageChecker) reporter() problem.Reporter {
	return c.pipeline.list.For(c.pipeline.name, c.id, c.pipeline.log.With().Str("plugin", c.id).Logger())
}

func (c *stageChecker) has(kind problem.Kind) bool {
	_, isRaised := c.raised[kind.Code]
	return isRaised
}

func (c *stageChecker) raise(kind problem.Kind, cause string) {
	if c.raised == nil {
		c.raised = map[string]problem.Kind{}
	}
	c.raised[kind.Code] = kind
	c.reporter().Raise(kind, cause)
}

func (c *stageChecker) clear(kind problem.Kind) {
	if c.has(kind) {
		delete(c.raised, kind.Code)
		c.reporter().Clear(kind)
	}
}

// end is for a stage that a reload has removed or changed.
func (c *stageChecker) end() {
	for _, kind := range c.raised {
		c.clear(kind)
	}
}
