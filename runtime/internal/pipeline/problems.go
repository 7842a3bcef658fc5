package pipeline

import "github.com/wasmpipe/wasmpipe/runtime/internal/observe/problem"

// The problems that a pipeline reports.
var (
	droppedOnError = problem.Kind{
		Code: "dropped_on_error", Unit: "events",
		Summary: "events that the plugin failed on were dropped",
		Advice:  `mend the cause, or set on_error = "dead_letter" to keep them`,
	}
	droppedOnExhausted = problem.Kind{
		Code: "dropped_on_exhausted", Unit: "events",
		Summary: "events were dropped when their retries ran out",
		Advice:  `mend the cause, or set on_exhausted = "dead_letter" to keep them`,
	}
	eventsParked = problem.Kind{
		Code:    "events_parked",
		Summary: "events that could not be delivered are parked as dead letters",
		Advice:  "mend the cause; the sweeper will then deliver them, or 'wasmpipe dlq replay' does at once",
	}
	overflowParked = problem.Kind{
		Code:    "buffer_overflow_parked",
		Summary: "the output's buffer was full, so events are parked as dead letters",
		Advice:  "mend or speed up the destination, or raise the buffer's max_bytes; the sweeper will deliver them",
	}
	droppedFromBuffer = problem.Kind{
		Code: "dropped_from_buffer", Unit: "events",
		Summary: "the output's buffer was full, so its oldest events were dropped",
		Advice:  "mend or speed up the destination, or raise the buffer's max_bytes",
	}
	stateLost = problem.Kind{
		Code: "state_lost", Unit: "events",
		Summary: "a fault cost a stateful plugin what it held",
		Advice:  "read the fault in the log",
	}
	lostAtStop = problem.Kind{
		Code: "lost_at_stop", Unit: "events",
		Summary: "the stop could neither deliver nor store events that their source cannot send again",
		Advice:  "raise --drain-timeout or the dead-letter queue's max_bytes, or use a persisted queue",
	}
	deadLettersUnwritable = problem.Kind{
		Code:    "dead_letters_unwritable",
		Summary: "the dead-letter queue cannot be written, so the workers wait",
		Advice:  "check that the --data-dir is writable",
	}
	inputNotOpen = problem.Kind{
		Code:    "input_not_open",
		Summary: "a reloaded input cannot open, and keeps trying",
		Advice:  "free its port or folder, or change it and reload",
	}
)
