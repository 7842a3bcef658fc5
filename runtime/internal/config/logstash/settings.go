package logstash

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/wasmpipe/wasmpipe/runtime/internal/config/syntax"
)

// Setting is the value of one of Logstash's settings. Its Range is zero if it comes from a flag.
type Setting struct {
	Text  string
	Range syntax.Range
}

// Settings are by their full names, such as pipeline.batch.size.
type Settings map[string]Setting

func (s Settings) text(name, fallback string) string { return cmp.Or(s[name].Text, fallback) }

func (s Settings) isTrue(name string) bool { return strings.EqualFold(s[name].Text, "true") }

// With returns the settings with others on top.
func (s Settings) With(others Settings) Settings {
	merged := Settings{}
	maps.Copy(merged, s)
	maps.Copy(merged, others)
	return merged
}

// pipelineSettings are those that become a setting of the pipeline block, or of a block in it.
var pipelineSettings = []struct{ name, block, setting string }{
	{"pipeline.workers", "", "workers"},
	{"pipeline.batch.size", "", "batch_size"},
	{"pipeline.batch.delay", "", "batch_delay"},
	{"pipeline.ordered", "", "ordered"},
	{"queue.type", "queue", "type"},
	{"queue.max_bytes", "queue", "max_bytes"},
	{"queue.max_events", "queue", "max_events"},
	{"dead_letter_queue.max_bytes", "dead_letter_queue", "max_bytes"},
	{"dead_letter_queue.storage_policy", "dead_letter_queue", "when_full"},
}

// otherSettings are the rest of those that have a meaning here.
var otherSettings = []string{
	"pipeline.id", "path.config", "config.string", "config.support_escapes", "pipeline.ecs_compatibility",
	"path.data", "config.reload.automatic", "api.enabled", "api.http.port", "log.level", "log.format",
}

// Unused returns, sorted, the names of the settings that have no meaning here.
func (s Settings) Unused() []string {
	unused := s.With(nil)
	for _, known := range pipelineSettings {
		delete(unused, known.name)
	}
	for _, name := range otherSettings {
		delete(unused, name)
	}
	return slices.Sorted(maps.Keys(unused))
}

func (t *translator) addSettings(pipeline *syntax.Block) {
	if ecs := t.Settings["pipeline.ecs_compatibility"]; !slices.Contains([]string{"", "disabled", "v1", "v8"}, ecs.Text) {
		t.fail(ecs.Range, "pipeline.ecs_compatibility must be disabled, v1 or v8")
	}
	for _, known := range pipelineSettings {
		s, isSet := t.Settings[known.name]
		// Logstash's limits are for its persisted queue alone.
		if !isSet || known.block == "queue" && known.setting != "type" && t.Settings["queue.type"].Text != "persisted" {
			continue
		}
		at := cmp.Or(s.Range, pipeline.Range)
		body := pipeline.Body
		if known.block != "" {
			body = innerBlock(body, known.block, at).Body
		}
		v := &value{kind: plainText, text: s.Text, at: at}
		switch known.setting {
		case "batch_delay":
			v = withUnit(v, "ms")
		case "max_bytes":
			// Logstash's kb, mb and gb are powers of 1024.
			v.text = strings.NewReplacer("kb", "KiB", "mb", "MiB", "gb", "GiB", "tb", "TiB").Replace(strings.ToLower(v.text))
		case "when_full":
			// Dropping the newest would lose events, so they wait instead.
			v.text = strings.NewReplacer("drop_older", "drop_oldest", "drop_newer", "block").Replace(v.text)
		default:
			if n, err := strconv.Atoi(v.text); err == nil {
				v = &value{kind: number, text: strconv.Itoa(n), at: at}
			}
		}
		body.Attributes = append(body.Attributes, newAttribute(known.setting, at, t.expr(v)))
	}
}

// ParseSettings reads logstash.yml.
func ParseSettings(file File) (Settings, []syntax.Error) {
	r := &settingsReader{scanner: newScanner([]File{file})}
	settings := Settings{}
	if root := r.root(); root != nil {
		r.flatten(settings, "", root, 0)
	}
	return settings, r.errors
}

// ParsePipelines reads pipelines.yml.
func ParsePipelines(file File) (pipelines []Settings, _ []syntax.Error) {
	r := &settingsReader{scanner: newScanner([]File{file})}
	root := r.root()
	if len(r.errors) == 0 && (root == nil || root.Kind != yaml.SequenceNode || len(root.Content) == 0) {
		r.fail(r.between(0, 0), `expected a list of pipelines, each of which starts with "- pipeline.id: NAME"`)
	}
	if len(r.errors) > 0 {
		return nil, r.errors
	}
	for _, entry := range root.Content {
		settings := Settings{"pipeline.id": {"main", r.placeOf(entry)}}
		r.flatten(settings, "", entry, 0)
		pipelines = append(pipelines, settings)
	}
	return pipelines, r.errors
}

type settingsReader struct {
	scanner
	errors []syntax.Error
	// visited counts nodes, since aliases can make a short file stand for a huge one.
	visited int
}

func (r *settingsReader) fail(at syntax.Range, message string) {
	r.errors = append(r.errors, syntax.Error{Range: at, Message: message})
}

// root returns nil for a file that is empty or has an error.
func (r *settingsReader) root() *yaml.Node {
	var document yaml.Node
	if err := yaml.Unmarshal(r.files[0].Text, &document); err != nil {
		line := 1
		message := strings.TrimPrefix(err.Error(), "yaml: ")
		if _, err := fmt.Sscanf(message, "line %d:", &line); err == nil {
			_, message, _ = strings.Cut(message, ": ")
		}
		r.fail(r.placeOf(&yaml.Node{Line: line, Column: 1}), "this is not YAML: "+message)
		return nil
	}
	if len(document.Content) == 0 || document.Content[0].Tag == "!!null" {
		return nil
	}
	return document.Content[0]
}

func (r *settingsReader) placeOf(node *yaml.Node) syntax.Range {
	start := min(r.lineStarts[min(max(node.Line, 1), len(r.lineStarts))-1]+node.Column-1, len(r.text)-1)
	return r.between(start, start+len(node.Value))
}

// flatten adds the members of a map, whose names may be nested or dotted.
func (r *settingsReader) flatten(settings Settings, prefix string, node *yaml.Node, depth int) {
	const maxNodes = 100_000
	r.visited++
	switch {
	case len(r.errors) > 0:
	case depth > maxNesting || r.visited > maxNodes:
		r.fail(r.placeOf(node), "the settings nest too deeply, or are too many")
	case node.Kind == yaml.AliasNode:
		r.flatten(settings, prefix, node.Alias, depth+1)
	case node.Kind == yaml.MappingNode:
		for pair := range slices.Chunk(node.Content, 2) {
			name := strings.TrimPrefix(prefix+"."+pair[0].Value, ".")
			if pair[0].Tag == "!!merge" {
				name = prefix
			}
			r.flatten(settings, name, pair[1], depth+1)
		}
	case prefix == "":
		r.fail(r.placeOf(node), `expected settings, such as "pipeline.workers: 2"`)
	case node.Tag != "!!null":
		r.add(settings, prefix, node)
	}
}

func (r *settingsReader) add(settings Settings, name string, node *yaml.Node) {
	s := Setting{node.Value, r.placeOf(node)}
	isUsed := len(Settings{name: s}.Unused()) == 0
	if isUsed && node.Kind != yaml.ScalarNode {
		r.fail(s.Range, name+" takes a single value")
	}
	// A pipeline's text keeps its placeholders, for the translator.
	if isUsed && name != "config.string" {
		var ok bool
		if s.Text, ok = (&value{text: s.Text}).resolved(); !ok {
			r.fail(s.Range, "an environment variable here is not set: set it, or write ${NAME:default}")
		}
	}
	settings[name] = s
}
