package diagnose

import (
	"fmt"
	"strings"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/monitor"
)

func (x examination) outputDown(s *monitor.Stage, others []*monitor.Stage) Diagnosis {
	evidence := fmt.Sprintf("The %s delivered nothing in %s, with %s.", title(s), x.length(), count(s.Retries, "retry", "retries"))
	if s.Out > 0 || s.Busy == 0 {
		evidence = fmt.Sprintf("The %s has delivered nothing since it last failed.", title(s))
	}
	if s.LastFailure != "" {
		evidence += " Its last error: " + strings.TrimRight(s.LastFailure, ".") + "."
	}
	advice := "Bring the destination back, or mend the output and reload; more workers will not help. Nothing is lost meanwhile. "
	switch {
	case s.Buffer != nil && s.Buffer.Dir != "":
		advice += fmt.Sprintf("Its buffer, which is %s full, takes events until it is full.", percent(s.BufferFill()))
	case x.Queue.Dir == "":
		advice += `To keep taking events, give it a buffer { type = "persisted" }, or use a persisted queue, or retry { on_exhausted = "dead_letter" }.`
	default:
		advice += `The queue takes events until it is full. With a buffer { type = "persisted" }, other outputs would go on meanwhile.`
	}
	switch {
	case s.LastFailure == "" && s.Rejections > 0:
		evidence += " It has rejected " + count(s.Rejections, "event", "events") + " since it last delivered."
		advice = "'wasmpipe dlq list' has the reasons. Mend the cause, and then run 'wasmpipe dlq replay'."
	case s.MayDrop || s.Dropped > 0:
		advice = `Bring the destination back, or mend the output and reload. Until then, on_exhausted = "drop" or when_full = "drop_oldest" loses its events.`
	case s.MayPark || s.DeadLettered > 0:
		advice = "Bring the destination back, or mend the output and reload. Its dead letters are then offered again."
	}
	if s.Dropped > 0 {
		evidence += " It dropped " + count(s.Dropped, "event", "events") + "."
	}
	if s.DeadLettered > 0 {
		evidence += " " + count(s.DeadLettered, "event", "events") + " went to the dead-letter queue."
	}
	if HoldsUpOutputs(x.Interval, s) {
		evidence += " The outputs after it wait for it, and may be down too."
	}
	for _, other := range others {
		evidence += " The " + title(other) + " is down too."
	}
	return Diagnosis{OutputDown, s.ID, evidence + " " + x.upstream(), advice}
}

func (x examination) lettersBlock(s *monitor.Stage) Diagnosis {
	d := Diagnosis{FilterBlocked, s.ID,
		fmt.Sprintf("Workers spend %s of their time waiting to put events of %s in the dead-letter queue, which is %s full. %s",
			x.share(s.DeadLetterWait), title(s), percent(float64(x.Letters.Bytes)/float64(max(x.Letters.MaxBytes, 1))), x.upstream()),
		"'wasmpipe dlq list' has the reasons. Mend the cause and replay the letters, or purge them, or raise the dead-letter queue's max_bytes."}
	if s.Kind == abi.Output {
		d.Verdict = OutputDown
	}
	return d
}

func (x examination) inputLimited() Diagnosis {
	in := x.busiestInput()
	evidence := fmt.Sprintf("%s come in, and the workers are idle %s of the time.", x.pace(x.In), percent(1-x.Share(x.Busy)))
	advice := "The pipeline keeps up, so more workers would change nothing. For more events, look at the source or its senders."
	switch {
	case x.IsFinished:
		evidence, advice = "The inputs have ended, and the pipeline has drained.", "There is nothing to change."
	case x.Queue.Dir != "" && x.Concurrency(x.Pushing) >= 0.5:
		evidence += fmt.Sprintf(" Inputs spend %s of the time on writing to the persisted queue.", percent(x.Concurrency(x.Pushing)))
		advice = "Put --data-dir on a faster disk, or have senders send more events at once."
	case x.isOutOfCPU():
		evidence += " " + x.cpuUse()
		advice = "Reading competes with other work for the CPUs. Add CPUs; more workers would change nothing."
	}
	if x.DeadLettered > 0 {
		evidence += " But " + count(x.DeadLettered, "event", "events") + " went to the dead-letter queue in " + x.length() + "."
		advice += " 'wasmpipe dlq list' has the reasons for the dead letters."
	}
	return Diagnosis{InputLimited, in.ID, evidence, advice}
}

func (x examination) stuck(s *monitor.Stage) Diagnosis {
	d := Diagnosis{FilterCPU, s.ID, fmt.Sprintf("The %s has held a batch for all of %s, and finished no event.", title(s), x.length()),
		"Find what makes it slow with 'wasmpipe tap'. Its limits { timeout } bounds a call."}
	switch {
	case s.Kind == abi.Output && s.Name == "pipeline":
		d.Verdict, d.Advice = OutputSlow, downstreamAdvice
	case s.Kind == abi.Output:
		d.Verdict, d.Advice = OutputSlow, "Look at the destination, which has yet to answer. A network output tries again after retry { request_timeout }."
	case s.Waiting+s.BackingOff > s.Busy/2:
		d.Verdict, d.Advice = FilterBlocked, "It is asleep or waiting for I/O. Have it wait less, or lower batch_size so that more workers share the events."
	}
	return d
}

func (x examination) sendersWait(s *monitor.Stage) Diagnosis {
	d := Diagnosis{OutputSlow, s.ID,
		fmt.Sprintf("Senders are answered once their events are delivered, and the %s keeps them waiting %s of the time, at %s. The workers are idle %s of the time.",
			title(s), percent(min(x.Concurrency(held(s)), x.Concurrency(x.Awaiting))), x.pace(x.Filtered), percent(1-x.Share(x.Busy))),
		`A sender that waits for each answer goes no faster than this, and more workers will not help. ` +
			`Use a persisted queue or a buffer { type = "persisted" }, which answers once events are on disk, or have senders send more at once.`}
	switch {
	case s.Kind == abi.Filter:
		d.Verdict = FilterBlocked
		d.Advice = "A sender that waits for each answer goes no faster than this. Use a persisted queue, which answers once events are on disk, or have the filter wait less."
	case s.Name == "pipeline":
		d.Advice = downstreamAdvice
	}
	return d
}

const downstreamAdvice = "The pipeline that it sends to is the slower one, so see the verdict on that."

func (x examination) smallQueue(d Diagnosis) Diagnosis {
	d.Evidence += fmt.Sprintf(" The queue's limit counts batches under way, and leaves work for only %.0f of %d workers.", x.Concurrency(x.Busy), x.Workers)
	d.Advice = fmt.Sprintf("Raise the queue's max_events or max_bytes, to hold well over %s.", count(int64(x.Workers*x.BatchSize), "event", "events"))
	return d
}

func (x examination) decoding() Diagnosis {
	in := x.busiestInput()
	return Diagnosis{InputLimited, in.ID,
		fmt.Sprintf("Decoding what input %q reads takes the workers longer than filters or outputs do, at %s. %s", in.ID, x.pace(x.Filtered), x.cpuUse()),
		x.cpuAdvice() + " Smaller events, or a plainer codec, also help."}
}

func (x examination) heldToOne(shared, hottest *monitor.Stage) Diagnosis {
	advice := fmt.Sprintf("Set workers = %d. The workers then take turns on %q, whose results stay right, and do all else side by side.", max(x.cpus, 2), shared.ID)
	if x.Share(shared.WorkerTime()) >= 0.5 {
		advice = sharedAdvice(shared)
	}
	return Diagnosis{SingleWorker, shared.ID,
		fmt.Sprintf("The %s is not threadsafe, so the pipeline has one worker, which is %s busy. The largest part, %s, goes on %s. %s",
			title(shared), x.share(x.Busy), x.share(hottest.WorkerTime()), title(hottest), x.upstream()), advice}
}

func (x examination) takingTurns(s *monitor.Stage) Diagnosis {
	return Diagnosis{SingleWorker, s.ID,
		fmt.Sprintf("The %s is not threadsafe, and its one instance is %s busy. The %d workers spend %s of their time waiting for their turn on it. %s",
			title(s), percent(x.Concurrency(s.Busy)), x.Workers, x.share(s.Queueing), x.upstream()), sharedAdvice(s)}
}

func sharedAdvice(s *monitor.Stage) string {
	return fmt.Sprintf("More workers would only wait for %q. Give it fewer events with when, split the stream over several pipelines, or use a threadsafe plugin.", s.ID)
}

func (x examination) ordered(hottest *monitor.Stage) Diagnosis {
	return Diagnosis{SingleWorker, hottest.ID,
		fmt.Sprintf("ordered = true allows one worker, which is %s busy. %s %s", x.share(x.Busy), x.cost(hottest), x.upstream()),
		"If order does not matter, remove ordered and raise workers. If it matters only within a source, give each source a pipeline."}
}

func (x examination) filterCPU(s *monitor.Stage) Diagnosis {
	evidence, advice := x.cost(s)+" "+x.cpuUse(), x.cpuAdvice()+fmt.Sprintf(" To make %q cheaper, give it fewer events with when.", s.ID)
	if s.Faults > 0 {
		evidence += " It trapped or timed out " + count(s.Faults, "time", "times") + "."
		advice = "Each fault costs a new instance and a pass over the batch. The log and 'wasmpipe dlq list' show the cause."
	}
	return Diagnosis{FilterCPU, s.ID, evidence + " " + x.upstream(), advice}
}

func (x examination) filterBlocked(s *monitor.Stage) Diagnosis {
	if s.BackingOff > s.Waiting {
		return Diagnosis{FilterBlocked, s.ID, "The " + title(s) + " failed several whole batches in a row, so batches are held back from it. " + x.upstream(),
			"The log and 'wasmpipe dlq list' show the cause. Mend it and reload."}
	}
	return Diagnosis{FilterBlocked, s.ID,
		fmt.Sprintf("Workers spend %s of their time in %s, asleep or waiting for I/O. %s %s", x.share(s.Waiting), title(s), x.cpuUse(), x.upstream()),
		fmt.Sprintf("Waiting takes no CPU, so raise workers, to %d for a start, or have the filter wait less.", 2*x.Workers)}
}

func (x examination) outputSlow(s *monitor.Stage) Diagnosis {
	evidence := x.cost(s)
	var advice string
	switch {
	case s.Name == "pipeline":
		advice = downstreamAdvice
	case s.Buffer != nil:
		evidence += " That is for copying events into its buffer. " + x.cpuUse()
		advice = x.cpuAdvice() + " Removing fields that nobody reads also helps."
	case x.isStuck(s):
		advice = x.stuck(s).Advice
	case s.BackingOff > s.Busy/4:
		evidence += fmt.Sprintf(" %s of that is waits between retries.", percent(float64(s.BackingOff)/float64(s.Busy)))
		advice = "The destination fails some requests, so more workers may make it worse. The log has its answers."
	case s.Waiting > s.Busy/2:
		evidence += fmt.Sprintf(" %s of that is waiting for the destination.", percent(float64(s.Waiting)/float64(s.Busy)))
		advice = fmt.Sprintf("Give it a buffer {}, which sends larger requests side by side. Or raise batch_size from %d, or workers from %d. "+
			"If nothing helps, the destination is at its limit.", x.BatchSize, x.Workers)
	default:
		evidence += " Most of that is encoding. " + x.cpuUse()
		advice = x.cpuAdvice() + " Removing fields that nobody reads also helps."
	}
	return Diagnosis{OutputSlow, s.ID, evidence + " " + x.upstream(), advice}
}

func (x examination) sendersSlow(s *monitor.Stage) Diagnosis {
	senders := s.Buffer.Senders
	evidence := fmt.Sprintf("The %s keeps %s %s busy, at %s, and its buffer is %s full.", title(s), count(int64(senders), "sender", "senders"),
		percent(x.Concurrency(s.Busy)/float64(senders)), x.pace(s.Out), percent(s.BufferFill()))
	var advice string
	switch {
	case s.Name == "pipeline":
		advice = downstreamAdvice
	case s.BackingOff > s.Busy/4:
		advice = "The destination fails some requests, so more senders may make it worse. The log has its answers."
	case s.Waiting <= s.Busy/2:
		evidence += " Most of that is encoding. " + x.cpuUse()
		advice = "Add CPUs, or remove fields that nobody reads."
	case !s.Threadsafe || x.PromisesOrder:
		advice = "It has one sender, to keep order. Raise the buffer's batch_events and batch_bytes. If that does not help, the destination is at its limit."
	default:
		advice = fmt.Sprintf("Raise the buffer's senders from %d, or its batch_events and batch_bytes. If neither helps, the destination is at its limit.", senders)
	}
	return Diagnosis{OutputSlow, s.ID, evidence + " " + x.upstream(), advice}
}

func (x examination) cost(s *monitor.Stage) string {
	text := fmt.Sprintf("Workers spend %s of their time in %s", x.share(s.WorkerTime()), title(s))
	if s.In == 0 {
		return text + ", which finished no batch in " + x.length() + "."
	}
	return fmt.Sprintf("%s, %s an event, at %s.", text, rounded(s.WorkerTime()/time.Duration(s.In)), x.pace(s.In))
}

func (x examination) upstream() string {
	return fmt.Sprintf("The queue is %s full, and inputs wait for it %s of the time.", percent(x.QueueFill()), percent(x.Concurrency(x.Pushing)))
}

func (x examination) isOutOfCPU() bool { return x.Concurrency(x.CPU) >= 0.9*float64(x.cpus) }

func (x examination) cpuUse() string {
	return fmt.Sprintf("The process uses %.1f of %s.", x.Concurrency(x.CPU), count(int64(x.cpus), "CPU", "CPUs"))
}

func (x examination) cpuAdvice() string {
	switch {
	case x.isOutOfCPU():
		return "No CPU is left for more workers, so raising workers changes nothing. Add CPUs."
	case x.Workers < x.cpus:
		return fmt.Sprintf("Raise workers from %d to %d, the number of CPUs.", x.Workers, x.cpus)
	}
	return "There is a worker for each CPU already, and other processes or a quota take part of them. Free CPUs, or add some."
}

func (x examination) share(spent time.Duration) string { return percent(x.Share(spent)) }

func (x examination) length() string { return x.Length.Round(100 * time.Millisecond).String() }

func (x examination) pace(events int64) string {
	rate := x.Rate(events)
	if rate > 0 && rate < 0.95 {
		return fmt.Sprintf("%.2g events a second", rate)
	}
	return count(int64(rate+0.5), "event", "events") + " a second"
}

func title(s *monitor.Stage) string { return fmt.Sprintf("%s %q", s.Kind, s.ID) }

func percent(share float64) string { return fmt.Sprintf("%.0f%%", 100*min(share, 1)) }

func count(n int64, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return message.NewPrinter(language.English).Sprintf("%d %s", n, many)
}

// rounded keeps three digits.
func rounded(d time.Duration) time.Duration {
	unit := time.Duration(1)
	for d/unit >= 1000 {
		unit *= 10
	}
	return d.Round(unit)
}
