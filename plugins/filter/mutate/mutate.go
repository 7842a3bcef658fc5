// Package mutate is the filter that renames, replaces, converts and otherwise edits fields.
package mutate

import (
	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/plugins/internal/letters"
	"github.com/wasmpipe/wasmpipe/plugins/internal/logstash"
	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

// options are in the order in which they are applied.
type options struct {
	Coerce       sdk.Map[sdk.Template] `option:"coerce" help:"For each field, the text it gets if it is null."`
	Rename       sdk.Map[sdk.Field]    `option:"rename" help:"For each field, its new name."`
	Update       sdk.Map[sdk.Template] `option:"update" help:"For each field, the text it gets if it exists."`
	Replace      sdk.Map[sdk.Template] `option:"replace" help:"For each field, the text it gets."`
	Convert      sdk.Map[string]       `option:"convert" help:"For each field, its new type: string, integer, float, integer_eu, float_eu or boolean. Making a number of text that is none is a failure."`
	Gsub         []string              `option:"gsub" help:"Triples of a field, a regular expression and what replaces each match, where \\1 or \\k<name> is a group."`
	Uppercase    []sdk.Field           `option:"uppercase" help:"Fields to put in upper case."`
	Capitalize   []sdk.Field           `option:"capitalize" help:"Fields to put in lower case, but for the first letter."`
	Lowercase    []sdk.Field           `option:"lowercase" help:"Fields to put in lower case."`
	Strip        []sdk.Field           `option:"strip" help:"Fields to trim white space from."`
	Split        sdk.Map[string]       `option:"split" help:"For each field, the separator at which to split it into an array."`
	Join         sdk.Map[string]       `option:"join" help:"For each array, the separator with which to join it into text."`
	Merge        sdk.Map[[]sdk.Field]  `option:"merge" help:"For each field, the field or fields whose elements or members are added to it."`
	Copy         sdk.Map[sdk.Field]    `option:"copy" help:"For each field, the field that gets a copy of it."`
	TagOnFailure string                `option:"tag_on_failure" default:"_mutate_error" help:"The tag for an event on which a step fails. Earlier steps stay, and later ones are skipped."`
	ECS          string                `option:"ecs_compatibility" choices:"disabled,v1,v8" help:"Accepted for Logstash's sake. It changes nothing in this filter."`
}

// Register adds the filter to the module.
func Register() {
	sdk.RegisterFilter(sdk.Info{
		Name: "mutate", Version: "1.0.0", Threadsafe: true,
		Summary:     "Renames, replaces, converts and otherwise edits fields, in a fixed order of steps.",
		Features:    []string{abi.ServiceRead, abi.ServicePatternCompile, abi.ServicePatternFind, abi.ServicePatternBind, abi.ServicePatternExtract},
		Unsupported: logstash.FilterAdvice(),
	}, configure)
}

func configure(s *sdk.Setup, o *options) (sdk.Filter, error) {
	p := new(plan)
	addEach(p, "coerce", o.Coerce, p.coerce)
	addEach(p, "rename", o.Rename, p.rename)
	addEach(p, "update", o.Update, p.update)
	addEach(p, "replace", o.Replace, p.replace)
	addEach(p, "convert", o.Convert, p.convert)
	p.gsub(o.Gsub)
	p.editText(o.Uppercase, letters.AppendUpper, "")
	p.editText(o.Capitalize, letters.AppendCapitalized, "")
	p.editText(o.Lowercase, letters.AppendLower, "")
	p.editText(o.Strip, appendStripped, "strip")
	addEach(p, "split", o.Split, p.split)
	addEach(p, "join", o.Join, p.join)
	addEach(p, "merge", o.Merge, p.merge)
	addEach(p, "copy", o.Copy, p.copy)
	s.TagFailures(o.TagOnFailure)
	return p.run, p.err
}
