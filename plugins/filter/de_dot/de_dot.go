// Package dedot is the filter that takes the dots out of field names.
package dedot

import (
	"bytes"
	"errors"
	"strings"

	"github.com/wasmpipe/wasmpipe/plugins/internal/logstash"
	"github.com/wasmpipe/wasmpipe/plugins/internal/reference"
	"github.com/wasmpipe/wasmpipe/plugins/internal/values"
	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

type options struct {
	Fields       []sdk.Field `option:"fields" help:"The fields to rename; by default all at the top level."`
	Separator    string      `option:"separator" default:"_" help:"What takes the place of each dot."`
	Nested       bool        `option:"nested" default:"false" help:"Make an object at each dot instead."`
	Recursive    bool        `option:"recursive" default:"false" help:"Also rename the members of those fields, at any depth, but not within arrays."`
	TagOnFailure string      `option:"tag_on_failure" default:"_de_dot_error" help:"The tag for an event in which a field cannot be moved."`
	ECS          string      `option:"ecs_compatibility" choices:"disabled,v1,v8" help:"Accepted for Logstash's sake. It changes nothing in this filter."`
}

// Register adds the filter to the module.
func Register() {
	sdk.RegisterFilter(sdk.Info{
		Name: "de_dot", Version: "1.0.0", Threadsafe: true,
		Summary:     "Renames fields that have dots in their names.",
		Unsupported: logstash.FilterAdvice(),
	}, configure)
}

func configure(s *sdk.Setup, o *options) (sdk.Filter, error) {
	if strings.Contains(o.Separator, ".") {
		return nil, errors.New("separator cannot hold a dot")
	}
	o.Nested = o.Nested || o.Separator == "]["
	s.TagFailures(o.TagOnFailure)
	targets := values.ReadOrAll(s, o.Fields)
	if len(o.Fields) == 0 {
		return sdk.EachEvent(func(e sdk.Event) { o.renameMembers(e, sdk.Root(), 0, e.Get(targets.Columns[0])) }), nil
	}
	var paths [][]string
	for _, field := range o.Fields {
		paths = append(paths, strings.Split(strings.Trim(reference.Bracketed(field.String()), "[]"), "]["))
	}
	return sdk.EachEvent(func(e sdk.Event) {
		for i, path := range paths {
			if v := e.Get(targets.Columns[i]); v.Kind != sdk.Missing {
				o.renameField(e, o.Fields[i], path, v)
			}
		}
	}), nil
}

func (o *options) renameMembers(e sdk.Event, parent sdk.Field, depth int, object sdk.Value) {
	for key, member := range object.Members() {
		hasDot := bytes.IndexByte(key, '.') >= 0
		descends := o.Recursive && member.Kind == sdk.Object
		if !hasDot && !descends {
			continue
		}
		field := o.withoutDots(e, parent, depth, values.View(key))
		if hasDot {
			e.SetFrom(field, parent.Key(key))
			e.Remove(parent.Key(key))
		}
		if descends {
			o.renameMembers(e, field, depth+1+bytes.Count(key, []byte(".")), member)
		}
	}
}

// renameField takes the dots out of every key of a path. Like Logstash, it removes all of the first key that had one.
func (o *options) renameField(e sdk.Event, old sdk.Field, path []string, v sdk.Value) {
	var field, dotted sdk.Field
	for _, key := range path {
		if !dotted.IsSet() && strings.Contains(key, ".") {
			dotted = field.Key([]byte(key))
		}
		field = o.withoutDots(e, field, len(path), key)
	}
	if dotted.IsSet() {
		e.SetFrom(field, old)
		e.Remove(dotted)
	}
	if o.Recursive {
		o.renameMembers(e, field, len(path), v)
	}
}

// withoutDots returns where a key of parent moves to. It fails the event if the key cannot be nested.
func (o *options) withoutDots(e sdk.Event, parent sdk.Field, depth int, key string) sdk.Field {
	const maxDepth = 190
	if !o.Nested || !strings.Contains(key, ".") {
		return parent.Key(sdk.TextOf(strings.ReplaceAll(key, ".", o.Separator)).Data)
	}
	if key[0] == '.' || key[len(key)-1] == '.' || strings.Contains(key, "..") || depth+strings.Count(key, ".") > maxDepth {
		e.Fail("a name has an empty part, or too many")
		return parent
	}
	for part := range strings.SplitSeq(key, ".") {
		parent = parent.Key(sdk.TextOf(part).Data)
	}
	return parent
}
