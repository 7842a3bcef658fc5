package config

import (
	"fmt"

	"github.com/wasmpipe/wasmpipe/runtime/internal/config/syntax"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event/decorate"
)

// input returns nil if there is no such input.
func (r *pipelineReader) input(block *syntax.Block) *Input {
	name, ok := r.label(block)
	if !ok {
		return nil
	}
	schema := find(r.schemas.Inputs, name)
	if schema == nil {
		otherKind := ""
		if bundle, err := r.manifest("", ""); err == nil && find(bundle.Plugins, name) != nil {
			otherKind = string(find(bundle.Plugins, name).Kind)
		}
		r.unknownPlugin(block, otherKind, namesOf(r.schemas.Inputs), "")
		r.concealOptions(block)
		return nil
	}
	b := r.open(block.Body, fmt.Sprintf("input %q", name))
	b.refuseName("add_tag", `did you mean "tags"?`)
	b.refuseName("when", "conditions belong on filters, outputs and cases")
	input := &Input{Block: r.newBlock(name, block.Range)}
	r.identify(b, &input.Block)
	b.options(schema, &input.Block)
	b.decorations(&input.Block, "tags", false)
	if kind := b.text("type", ""); kind != "" {
		input.Decorations = input.Decorations.With(decorate.Arrival{Defaults: []decorate.Default{{Field: "type", Text: kind}}})
	}
	input.LogstashFields = b.text("logstash_fields", "", "classic", "ecs")
	input.Codecs = b.codecs("input", r.schemas.InputCodecs)
	input.Auth, input.TLS = b.security()
	b.close()
	return input
}
