package sdk

import (
	"reflect"
	"slices"
	"strings"

	"github.com/wasmpipe/wasmpipe/abi"
)

func answerManifest() {
	b := newRequest()
	manifest := b.Begin(abi.Object)
	b.String("abi")
	b.Int(abi.Version)
	var features []string
	b.String("plugins")
	plugins := b.Begin(abi.Array)
	for i := range registered {
		registered[i].appendTo(b)
		features = append(features, registered[i].info.Features...)
		if registered[i].kind == abi.Output && !slices.Contains(features, abi.FeatureParked) {
			features = append(features, abi.FeatureParked)
		}
	}
	b.End(plugins)
	b.String("features")
	appendStrings(b, features)
	b.End(manifest)
	answerRequest()
}

func appendMember(b *abi.Buffer, key, text string) {
	b.String(key)
	b.String(text)
}

func (r *registration) appendTo(b *abi.Buffer) {
	plugin := b.Begin(abi.Object)
	appendMember(b, "name", r.info.Name)
	appendMember(b, "version", r.info.Version)
	appendMember(b, "kind", string(r.kind))
	appendMember(b, "summary", r.info.Summary)
	b.String("threadsafe")
	b.Bool(r.info.Threadsafe)
	b.String("stdout")
	b.Bool(r.info.Stdout)
	if r.info.Shares {
		b.String("shares")
		b.Bool(true)
	}

	b.String("options")
	options := b.Begin(abi.Array)
	for i := range r.options.NumField() {
		if field := r.options.Field(i); optionName(field) != "" {
			appendOption(b, field)
		}
	}
	b.End(options)

	b.String("unsupported")
	unsupported := b.Begin(abi.Object)
	for _, option := range r.info.Unsupported {
		appendMember(b, option.Key, option.Value)
	}
	b.End(unsupported)

	if len(r.info.Buffer) > 0 {
		b.String("buffer")
		buffer := b.Begin(abi.Object)
		for _, setting := range r.info.Buffer {
			appendMember(b, setting.Key, setting.Value)
		}
		b.End(buffer)
	}
	b.End(plugin)
}

func appendOption(b *abi.Buffer, field reflect.StructField) {
	option, kind := b.Begin(abi.Object), optionType(field.Type)
	appendMember(b, "name", optionName(field))
	appendMember(b, "type", string(kind))
	appendMember(b, "description", field.Tag.Get("help"))
	appendMember(b, "grant", field.Tag.Get("grant"))
	b.String("required")
	b.Bool(strings.HasSuffix(field.Tag.Get("option"), ",required"))
	if choices := field.Tag.Get("choices"); choices != "" {
		b.String("choices")
		appendStrings(b, strings.Split(choices, ","))
	}
	if text, ok := field.Tag.Lookup("default"); ok {
		b.String("default")
		switch kind {
		case abi.TypeString, abi.TypeField, abi.TypeTemplate, abi.TypeDuration, abi.TypeSize:
			b.String(text)
		default:
			b.Value(Value{Kind: abi.JSON, Data: view(text)})
		}
	}
	b.End(option)
}
