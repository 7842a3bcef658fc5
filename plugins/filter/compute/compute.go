// Package compute is the filter that sets fields to the results of expressions.
package compute

import (
	"errors"

	"github.com/wasmpipe/wasmpipe/abi"
	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

type options struct {
	Set          sdk.Map[sdk.Expression] `option:"set" help:"Fields, each with the expression that gives its value. A later one sees the earlier ones."`
	Replace      sdk.Expression          `option:"replace" help:"An expression that gives a map, which takes the place of the event's fields. It applies before set."`
	TagOnFailure []string                `option:"tag_on_failure" default:"[\"_computefailure\"]" help:"Tags for an event for which an expression fails, or whose result cannot be assigned."`
	ECS          string                  `option:"ecs_compatibility" choices:"disabled,v1,v8" help:"Accepted for Logstash's sake. It changes nothing in this filter."`
}

// Register adds the filter to the module.
func Register() {
	sdk.RegisterFilter(sdk.Info{
		Name: "compute", Version: "1.0.0", Threadsafe: true,
		Summary:  "Sets fields to the results of expressions.",
		Features: []string{abi.FeatureExpression},
	}, configure)
}

type assignment struct {
	target sdk.Field
	value  sdk.Expression
}

func configure(s *sdk.Setup, o *options) (sdk.Filter, error) {
	s.TagFailures(o.TagOnFailure...)
	var assignments []assignment
	if o.Replace.IsSet() {
		assignments = append(assignments, assignment{sdk.Root(), o.Replace})
	}
	for _, entry := range o.Set {
		target, err := sdk.NewField(entry.Key)
		if err != nil {
			return nil, errors.New("set: " + err.Error())
		}
		assignments = append(assignments, assignment{target, entry.Value})
	}
	if len(assignments) == 0 {
		return nil, errors.New("it needs set or replace, as in set = { kb = event.bytes / 1024 }")
	}
	return func(b *sdk.Batch) {
		for _, a := range assignments {
			b.All().SetFrom(a.target, a.value)
		}
	}, nil
}
