package assemble

import (
	"strconv"

	"github.com/wasmpipe/wasmpipe/runtime/internal/config"
	"github.com/wasmpipe/wasmpipe/runtime/internal/node/identity"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline"
)

// caseKey is what a case is known by after a reload.
type caseKey struct {
	// owner is the name of the pipeline or the id of the case around it. For the rest of a switch, it is that of the first case.
	owner string
	// condition is a digest, or "" for the rest of a switch.
	condition string
	// repeat counts the earlier cases with the same owner and condition.
	repeat int
}

// switchStep builds a switch that stands in the pipeline or case that owner names.
func (b *builder) switchStep(cases []config.Case, owner string) (step pipeline.Step) {
	for i, c := range cases {
		key := caseKey{owner: owner}
		if c.When != nil {
			key.condition = identity.Digest([]byte(c.When.Canonical()))
		} else if i > 0 {
			key.owner = step.Cases[0].Stats.ID
		}
		stats := b.caseCounters(key)
		b.noteSource(stats.ID, c.Range, c.WhenSpelling)
		step.Cases = append(step.Cases, pipeline.Case{When: b.conditionOf(c.When), Steps: b.steps(c.Steps, stats.ID), Stats: stats})
	}
	if len(cases) > 0 && cases[len(cases)-1].When != nil {
		step.Unmatched = b.caseCounters(caseKey{owner: step.Cases[0].Stats.ID})
		b.noteSource(step.Unmatched.ID, cases[0].Range, config.Spelling{})
	}
	return step
}

// caseCounters returns the same counters for a case after every reload.
func (b *builder) caseCounters(key caseKey) *pipeline.CaseStats {
	if b.caseStats == nil {
		b.caseStats = map[caseKey]*pipeline.CaseStats{}
	}
	first := key
	key.repeat = b.repeats[first]
	b.repeats[first]++
	if b.caseStats[key] == nil {
		// No plugin's id and no pipeline's name has a space.
		b.caseStats[key] = &pipeline.CaseStats{ID: "case " + strconv.Itoa(len(b.caseStats)+1)}
	}
	return b.caseStats[key]
}
