package config

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/config/expression"
	"github.com/wasmpipe/wasmpipe/runtime/internal/config/syntax"
)

// The bounds of a pipeline's settings, which hold for flags too.
const (
	MaxWorkers    = 1024
	MaxBatchSize  = 100_000
	MaxBatchDelay = time.Hour
)

const (
	DefaultBatchSize       = 125
	DefaultBatchDelay      = 50 * time.Millisecond
	defaultMemoryQueue     = 64 << 20
	defaultPersistedQueue  = 1 << 30
	defaultDeadLetterBytes = 1 << 30
	defaultSweepPeriod     = 5 * time.Minute
)

// pipelineReader is the state of reading one pipeline block.
type pipelineReader struct {
	*loader
	ids map[string]Range
	// unnamed are the blocks without an id.
	unnamed []*Block
	outputs int
	// usedBlocks counts the blocks that chains have added.
	usedBlocks int
	// rest gathers the blocks that have no errors.
	rest Pipeline
}

func (l *loader) pipeline(name string, block *syntax.Block) *Pipeline {
	b := l.open(block.Body, fmt.Sprintf("pipeline %q", name))
	p := &Pipeline{
		Name:       name,
		IsLogstash: l.sourceOf(block.Range).parse == nil,
		Range:      block.Range,
		Workers:    b.integer("workers", 0, 1, MaxWorkers),
		BatchSize:  b.integer("batch_size", DefaultBatchSize, 1, MaxBatchSize),
		BatchDelay: time.Duration(b.bounded("batch_delay", abi.TypeDuration,
			int64(DefaultBatchDelay), 0, int64(MaxBatchDelay), "at most an hour")),
		Ordered:     b.text("ordered", "auto", "auto", "true", "false"),
		Queue:       Queue{MaxBytes: defaultMemoryQueue},
		DeadLetters: DeadLetters{MaxBytes: defaultDeadLetterBytes, SweepPeriod: defaultSweepPeriod},
	}
	b.section("queue", p.Queue.read)
	b.section("dead_letter_queue", p.DeadLetters.read)

	r := &pipelineReader{loader: l, ids: map[string]Range{}, rest: *p}
	l.rest = append(l.rest, &r.rest)
	inputs := b.blocks("input")
	for _, block := range inputs {
		before := r.failures()
		input := r.input(block)
		if input == nil {
			continue
		}
		p.Inputs = append(p.Inputs, input)
		if r.failures() == before {
			r.rest.Inputs = append(r.rest.Inputs, input)
		}
	}
	p.Steps = r.steps(b)
	b.close()
	r.assignIDs()
	if len(inputs) == 0 && !b.misspells("input") {
		l.errorf(p.Range, `%s needs an input, such as input "stdin" {}`, b.owner)
	}
	if r.outputs == 0 && !b.misspells("output") {
		l.errorf(p.Range, `%s needs an output, such as output "stdout" {}`, b.owner)
	}
	return p
}

func (q *Queue) read(b *body) {
	q.Persisted = b.text("type", "memory", "memory", "persisted") == "persisted"
	if q.Persisted {
		q.MaxBytes = defaultPersistedQueue
	}
	q.MaxBytes = b.size("max_bytes", q.MaxBytes)
	q.MaxEvents = b.integer("max_events", 0, 0, math.MaxInt32)
}

func (d *DeadLetters) read(b *body) {
	d.MaxBytes = b.size("max_bytes", d.MaxBytes)
	d.DropOldest = b.text("when_full", "block", "block", "drop_oldest") == "drop_oldest"
	d.SweepPeriod = b.period("sweep_period", d.SweepPeriod)
}

func (r *pipelineReader) steps(b *body) (steps []Step) {
	for _, block := range b.blocks("filter", "output", "switch", "use") {
		if block.Type == "use" {
			steps = append(steps, r.use(block)...)
			continue
		}
		if block.Type == "switch" {
			steps = append(steps, Step{Cases: r.cases(block)})
			continue
		}
		if block.Type == "output" {
			r.outputs++
		}
		before := r.failures()
		plugin := r.plugin(block)
		if plugin == nil {
			continue
		}
		steps = append(steps, Step{Plugin: plugin})
		if r.failures() == before {
			r.rest.Steps = append(r.rest.Steps, Step{Plugin: plugin})
		}
	}
	return steps
}

func (r *pipelineReader) cases(block *syntax.Block) (cases []Case) {
	r.noLabel(block)
	outer := r.open(block.Body, "switch")
	outer.refuseName("default", `write a last case without "when"`)
	var catchAll *syntax.Block
	for _, block := range outer.blocks("case") {
		r.noLabel(block)
		if catchAll != nil {
			r.errorf(block.Range, `this case is never reached: the one on line %d has no "when", so it must come last`, catchAll.TypeRange.Start.Line)
		}
		b := r.open(block.Body, "case")
		errorsBefore := len(r.errors)
		when := b.when()
		cases = append(cases, Case{Range: block.Range, When: when, WhenSpelling: b.whenSpelling(), Steps: r.steps(b)})
		b.close()
		if len(r.errors) == errorsBefore && b.written("when") == nil {
			catchAll = block
		}
	}
	outer.close()
	if len(cases) == 0 && !outer.misspells("case") {
		r.errorf(block.Range, "a switch needs a case { ... }")
	}
	return cases
}

// when returns nil if no condition is written.
func (b *body) when() *expression.Condition {
	attribute := b.attribute("when")
	if attribute == nil || !b.checkNames(attribute.Expr, true) {
		return nil
	}
	if expression.IsText(attribute.Expr) {
		b.errorf(attribute.Expr.Range(), `text is always true; did you mean the condition without quotes, as in when = event.level == "debug"?`)
		return nil
	}
	if literal, ok := attribute.Expr.(*syntax.Literal); ok && literal.Value.Kind == abi.Null {
		return nil
	}
	when, errs := expression.Compile(attribute.Expr, b.evalInCondition)
	b.errors = append(b.errors, errs...)
	return when
}

// identify reads the id of a block, or leaves it for assignIDs.
func (r *pipelineReader) identify(b *body, block *Block) {
	if id := b.setting("id", abi.TypeString); id.Exists() {
		block.ID = id.Text()
		block.HasID = true
		r.claim(r.ids, "id", block.ID, b.placeOf("id"))
	} else {
		r.unnamed = append(r.unnamed, block)
	}
}

// assignIDs gives each block without an id its name, then name_2 and so on, avoiding the ids that were written.
func (r *pipelineReader) assignIDs() {
	slices.SortStableFunc(r.unnamed, func(a, b *Block) int {
		return cmp.Or(r.sourceOf(a.Range).order-r.sourceOf(b.Range).order, a.Range.Start.Byte-b.Range.Start.Byte)
	})
	counts := map[string]int{}
	for _, block := range r.unnamed {
		for taken := true; taken; _, taken = r.ids[strings.ToLower(block.ID)] {
			counts[block.Name]++
			block.ID = block.Name
			if counts[block.Name] > 1 {
				block.ID += "_" + strconv.Itoa(counts[block.Name])
			}
		}
		r.claim(r.ids, "id", block.ID, block.Range)
	}
}
