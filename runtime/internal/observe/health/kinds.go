package health

import "github.com/wasmpipe/wasmpipe/runtime/internal/observe/problem"

// OutputDown lasts until the output delivers again.
var OutputDown = problem.Kind{
	Code:    "output_down",
	Summary: "the output cannot deliver",
	Advice:  "bring the destination back, or mend the output and reload",
}

var (
	outputDownAhead = problem.Kind{
		Code: OutputDown.Code, Summary: OutputDown.Summary,
		Advice: OutputDown.Advice + "; the outputs after it wait for it, and may be down too",
	}
	pluginFailing = problem.Kind{
		Code:    "plugin_failing",
		Summary: "the plugin fails whole batches",
		Advice:  "read its errors in the log, mend the cause and reload",
	}
	eventsRejected = problem.Kind{
		Code:    "events_rejected",
		Summary: "the plugin rejects events, which go to the dead-letter queue",
		Advice:  "'wasmpipe dlq list' has the reasons; mend the cause, and then run 'wasmpipe dlq replay'",
	}
	deadLettersFull = problem.Kind{
		Code:    "dead_letters_full",
		Summary: "the workers wait for room in the dead-letter queue",
		Advice:  "replay or purge the letters with 'wasmpipe dlq', or raise the dead-letter queue's max_bytes",
	}
	// A run that reads files to their end is rightly saturated, so this is not logged.
	workersSaturated = problem.Kind{
		Code: "workers_saturated", IsQuiet: true,
		Summary: "the workers have had no time to spare for a minute or more",
		Advice:  "run 'wasmpipe explain', which names the bottleneck",
	}
	workersBlocked = problem.Kind{
		Code: "workers_blocked", IsRed: true,
		Summary: "the workers have finished no batch for five minutes",
		Advice:  "run 'wasmpipe explain', which names what holds them",
	}
)
