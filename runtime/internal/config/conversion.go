package config

import (
	"strings"

	"github.com/wasmpipe/wasmpipe/runtime/internal/config/hcl"
	"github.com/wasmpipe/wasmpipe/runtime/internal/config/syntax"
)

// Converted is one pipeline or chain in HCL.
type Converted struct{ Name, Text string }

// Convert returns Logstash's pipelines as HCL. It checks no plugin's options, since their files may be on another machine.
func Convert(request Request, schemas Schemas) (converted []Converted, err error) {
	l := newLoader(request, schemas)
	sources, pipelines := l.readAll()
	if len(sources) > 0 {
		l.errorf(Range{}, "%s is HCL already", sources[0].name)
	}
	if len(l.errors) > 0 {
		return nil, l.failure()
	}
	for _, p := range pipelines {
		result := l.translate(p, true)
		if len(result.Errors) > 0 {
			continue
		}
		for _, note := range result.Notes {
			result.Comments = append(result.Comments, syntax.Comment{Text: "# Note: " + strings.Join(strings.Fields(note.Message), " "), Range: note.Range})
		}
		for i, text := range hcl.Print(result.Body.Blocks, result.Comments) {
			converted = append(converted, Converted{result.Body.Blocks[i].Labels[0].Text, text})
		}
	}
	if len(l.errors) > 0 {
		l.learnSecretNames()
		return nil, l.failure()
	}
	return converted, nil
}
