package elasticsearch

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

// defaultMappings lets text be searched, sorted and aggregated, and geoip's location be shown on a map.
const defaultMappings = `{"dynamic_templates":[` +
	`{"message":{"path_match":"message","match_mapping_type":"string","mapping":{"type":"text","norms":false}}},` +
	`{"strings":{"match_mapping_type":"string","mapping":{"type":"text","norms":false,"fields":{"keyword":{"type":"keyword","ignore_above":256}}}}},` +
	`{"locations":{"path_match":"*geo*.location","match_mapping_type":"object","mapping":{"type":"geo_point"}}}],` +
	`"properties":{"@timestamp":{"type":"date"},"@version":{"type":"keyword"}}}`

func readTemplate(path string) (sdk.Value, error) {
	data, err := sdk.ReadFile(path)
	if err == nil {
		data, err = sdk.DecodeText("UTF-8", data)
	}
	if err != nil {
		return sdk.Value{}, err
	}
	template, err := sdk.ParseDocument("json", data)
	if err == nil && template.Kind != sdk.Object {
		err = errors.New("it must hold a JSON object")
	}
	return template, err
}

func (s *setup) isLegacy() bool {
	if s.TemplateAPI != "auto" {
		return s.TemplateAPI == "legacy"
	}
	return slices.ContainsFunc([]string{"mappings", "settings", "aliases", "order"}, func(key string) bool { return s.template.Get(key).Exists() })
}

// templateRequest returns the path that precedes the template's name, and its JSON.
func (s *setup) templateRequest(usesILM bool) (path string, body []byte) {
	path = "/_index_template/"
	settings := []string{"template", "settings"}
	if s.isLegacy() {
		path = "/_template/"
		settings = settings[1:]
	}
	template := s.template
	if !template.Exists() {
		mappings, _ := sdk.ParseDocument("json", []byte(defaultMappings)) // it is valid
		template = with(template, slices.Concat(settings[:len(settings)-1], []string{"mappings"}), mappings)
		template = with(template, []string{"index_patterns"}, sdk.TextOf(indexPattern(cmp.Or(s.Index.String(), defaultIndex))))
	}
	if usesILM {
		template = with(template, []string{"index_patterns"}, sdk.TextOf(s.alias()+"-*"))
		template = withSetting(template, settings, "index.lifecycle.name", s.policy())
		template = withSetting(template, settings, "index.lifecycle.rollover_alias", s.alias())
	}
	return path, template.AppendJSON(nil)
}

// indexPattern covers the names that index gives. One that starts with a field could match any index, so it gets Logstash's pattern.
func indexPattern(index string) string {
	start, _, varies := strings.Cut(index, "%{")
	switch {
	case !varies:
		return index
	case start == "":
		return defaultName + "-*"
	}
	return start + "*"
}

// withSetting replaces a setting of the object at path. The server refuses one that is given twice, however it is spelled.
func withSetting(template sdk.Value, path []string, name, value string) sdk.Value {
	settings := template
	for _, key := range path {
		settings = settings.Get(key)
	}
	settings = withoutSetting(withoutSetting(settings, name), strings.TrimPrefix(name, "index."))
	return with(template, path, with(settings, []string{name}, sdk.TextOf(value)))
}

// withoutSetting removes a dotted name, whose parts may also be the keys of nested objects.
func withoutSetting(settings sdk.Value, name string) sdk.Value {
	var b sdk.Builder
	mark := b.Begin(sdk.Object)
	for key, member := range settings.Members() {
		if string(key) == name {
			continue
		}
		if rest, isWithin := strings.CutPrefix(name, string(key)+"."); isWithin && member.Kind == sdk.Object {
			member = withoutSetting(member, rest)
		}
		b.Value(sdk.Text(key))
		b.Value(member)
	}
	return b.End(mark)
}

// with returns an object that has value at the end of path, and all else as it was.
func with(object sdk.Value, path []string, value sdk.Value) sdk.Value {
	if len(path) == 0 {
		return value
	}
	var b sdk.Builder
	mark := b.Begin(sdk.Object)
	for key, member := range object.Members() {
		if string(key) != path[0] {
			b.Value(sdk.Text(key))
			b.Value(member)
		}
	}
	b.String(path[0])
	b.Value(with(object.Get(path[0]), path[1:], value))
	return b.End(mark)
}
