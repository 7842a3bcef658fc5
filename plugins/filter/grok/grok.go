// Package grok is the filter that takes fields out of text with named patterns.
package grok

import (
	"errors"
	"slices"
	"strconv"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/plugins/internal/logstash"
	"github.com/wasmpipe/wasmpipe/plugins/internal/reference"
	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

type options struct {
	Match         sdk.Map[[]string] `option:"match" help:"For each field, the pattern or patterns to try in order."`
	Definitions   sdk.Map[string]   `option:"pattern_definitions" help:"Patterns of your own, by name. They override pattern files and the bundled patterns."`
	PatternsDir   []string          `option:"patterns_dir" grant:"file_read" help:"Pattern files, or folders of them, with a name and a pattern on each line."`
	PatternsGlob  string            `option:"patterns_files_glob" default:"*" help:"Which files in those folders to load."`
	BreakOnMatch  bool              `option:"break_on_match" default:"true" help:"Stop at the first pattern that matches. If false, all are applied, and a field's last pattern decides its success."`
	NamedOnly     bool              `option:"named_captures_only" default:"true" help:"If false, a pattern that is given no field is stored under its own name."`
	KeepEmpty     bool              `option:"keep_empty_captures" default:"false" help:"Store empty captures, and null for those that took no part in the match."`
	Overwrite     []sdk.Field       `option:"overwrite" help:"Captures that replace an existing value, where others make an array of both."`
	Target        sdk.Field         `option:"target" help:"The field to put all captures under."`
	TagOnFailure  []string          `option:"tag_on_failure" default:"[\"_grokparsefailure\"]" help:"Tags for an event that no pattern matches."`
	TagOnTimeout  string            `option:"tag_on_timeout" default:"_groktimeout" help:"The tag for an event on which a pattern used up its step budget."`
	ECS           string            `option:"ecs_compatibility" default:"disabled" choices:"disabled,v1,v8" help:"With v1 or v8, the bundled patterns give Elastic Common Schema's field names."`
	FieldNames    string            `option:"field_names" default:"wasmpipe" choices:"wasmpipe,logstash" help:"With logstash, the patterns for particular products give exactly Logstash's field names too, classic or ECS."`
	TimeoutMillis float64           `option:"timeout_millis" default:"30000" help:"Accepted for Logstash's sake. The matcher's step budget, not a clock, stops a runaway pattern, whatever the value."`
	TimeoutScope  string            `option:"timeout_scope" default:"pattern" choices:"pattern,event" help:"Accepted for Logstash's sake. The step budget serves both scopes."`
}

// Register adds the filter to the module.
func Register() {
	sdk.RegisterFilter(sdk.Info{
		Name: "grok", Version: "1.0.0", Threadsafe: true, Shares: true,
		Summary:     "Takes fields out of text with named patterns.",
		Features:    []string{abi.ServiceGrokCompile, abi.ServicePatternBind, abi.ServicePatternExtract},
		Unsupported: logstash.FilterAdvice(),
	}, configure)
}

func configure(s *sdk.Setup, o *options) (sdk.Filter, error) {
	library, err := o.library()
	if err != nil {
		return nil, errors.New("patterns_dir: " + err.Error())
	}
	f := &filter{breakOnMatch: o.BreakOnMatch, timeoutTag: o.TagOnTimeout}
	for _, match := range o.Match {
		field, err := reference.Compile("match", match.Key)
		if err != nil {
			return nil, err
		}
		if len(match.Value) == 0 {
			return nil, errors.New("match: " + match.Key + " has no pattern")
		}
		source := source{field: field, everyEvent: sdk.AllOf(field)}
		for i, pattern := range match.Value {
			extractor, err := o.compile(pattern, library)
			if err != nil {
				return nil, errors.New("match: pattern " + strconv.Itoa(i+1) + " of " + match.Key + ": " + err.Error())
			}
			source.patterns = append(source.patterns, extractor)
		}
		f.sources = append(f.sources, source)
	}
	s.TagFailures(o.TagOnFailure...)
	return f.run, nil
}

// library returns all that a pattern is compiled with.
func (o *options) library() (sdk.Grok, error) {
	library := sdk.Grok{Definitions: o.Definitions, CaptureUnnamed: !o.NamedOnly, ECS: o.ECS != "disabled", LogstashNames: o.FieldNames == "logstash"}
	for _, folder := range o.PatternsDir {
		paths, err := sdk.ListFiles(folder, o.PatternsGlob)
		if err != nil {
			return library, err
		}
		for _, path := range paths {
			text, err := sdk.ReadFile(path)
			if err != nil {
				return library, err
			}
			library.Files = append(library.Files, string(text))
			library.FileNames = append(library.FileNames, path)
		}
	}
	return library, nil
}

func (o *options) compile(text string, library sdk.Grok) (sdk.Extractor, error) {
	library.Pattern = text
	pattern, err := library.Compile()
	if err != nil {
		return sdk.Extractor{}, err
	}
	var captures []sdk.Capture
	for i, group := range pattern.Groups {
		if group.Name == "" {
			continue
		}
		name := reference.Bracketed(group.Name)
		overwrite := slices.ContainsFunc(o.Overwrite, func(f sdk.Field) bool { return reference.Bracketed(f.String()) == name })
		if o.Target.IsSet() {
			name = reference.Bracketed(o.Target.String()) + name
		}
		field, err := reference.Compile("capture "+group.Name, name)
		if err != nil && o.FieldNames == "logstash" {
			// Logstash loads such a pattern, and its others work.
			sdk.Log(sdk.LevelWarn, err.Error()+"; that capture is left out")
			continue
		} else if err != nil {
			return sdk.Extractor{}, err
		}
		captures = append(captures, sdk.Capture{Group: i, Field: field, Type: group.Type, Gather: !overwrite, KeepEmpty: o.KeepEmpty})
	}
	return pattern.Bind(captures), nil
}
