// Package logstash gives advice on the options that every Logstash plugin has.
package logstash

import (
	"strings"

	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

// Advice names an option that a plugin lacks, and says what to do instead.
type Advice = sdk.Entry[string]

// FilterAdvice returns a filter's own advice with that which holds for all filters.
func FilterAdvice(own ...Advice) sdk.Map[string] {
	return withCommon(own, Advice{Key: "periodic_flush", Value: "Remove it: a filter that holds events is flushed every second."})
}

// OutputAdvice returns an output's own advice with that which holds for all outputs.
func OutputAdvice(own ...Advice) sdk.Map[string] {
	return withCommon(own,
		Advice{Key: "workers", Value: "Set workers on the pipeline."},
		Advice{Key: "ecs_compatibility", Value: `Remove it: fields have their classic names, as with "disabled".`},
	)
}

func withCommon(own []Advice, ofKind ...Advice) sdk.Map[string] {
	return append(append(own, ofKind...), Advice{Key: "enable_metric", Value: "Remove it: metrics are always collected."})
}

// SameAdvice gives one piece of advice for several options, which spaces separate.
func SameAdvice(options, advice string) (all []Advice) {
	for option := range strings.FieldsSeq(options) {
		all = append(all, Advice{Key: option, Value: advice})
	}
	return all
}
