package config

import (
	"fmt"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/codec"
	"github.com/wasmpipe/wasmpipe/runtime/internal/config/syntax"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event/decorate"
)

const defaultOutputCodec = "json_lines"

// decorations reads add_field, the option that adds tags and, for filters, those that remove.
func (b *body) decorations(block *Block, tagOption string, removes bool) {
	templates := abi.ListOf(abi.TypeTemplate)
	var spec decorate.Spec
	for name, values := range b.setting("add_field", abi.MapOf(templates)).All() {
		spec.AddField = append(spec.AddField, decorate.AddField{Field: name, Values: texts(values)})
	}
	spec.AddTag = texts(b.setting(tagOption, templates))
	if removes {
		spec.RemoveField = texts(b.setting("remove_field", abi.ListOf(abi.TypeField)))
		spec.RemoveTag = texts(b.setting("remove_tag", templates))
	}
	var err error
	if block.Decorations, err = decorate.Compile(spec); err != nil {
		// All but the keys of add_field have been checked by their types.
		b.errorf(b.placeOf("add_field"), "%v", err)
	}
}

func texts(list event.Value) (all []string) {
	for _, item := range list.All() {
		all = append(all, item.Text())
	}
	return all
}

// codecs reads codec = "name" or a chain of codec blocks.
func (b *body) codecs(side string, schemas []abi.Plugin) (chain []codec.Spec) {
	lookUp := func(name string, at Range) *abi.Plugin {
		schema := find(schemas, name)
		if schema == nil {
			b.errorf(at, "unknown %s codec %q%s", side, name, suggest(name, namesOf(schemas)))
		}
		return schema
	}
	blocks := b.blocks("codec")
	if name := b.setting("codec", abi.TypeString); name.Exists() {
		if at := b.placeOf("codec"); len(blocks) > 0 {
			b.errorf(at, `write either codec = "name" or codec blocks, not both`)
		} else if schema := lookUp(name.Text(), at); schema != nil {
			chain = append(chain, b.codec(schema, &syntax.Body{}, at))
		}
	}
	for _, block := range blocks {
		if name, ok := b.label(block); ok {
			if schema := lookUp(name, block.Labels[0].Range); schema != nil {
				chain = append(chain, b.codec(schema, block.Body, block.Range))
			}
		}
	}
	return chain
}

func (l *loader) codec(schema *abi.Plugin, tree *syntax.Body, at Range) codec.Spec {
	block := l.newBlock(schema.Name, at)
	b := l.open(tree, fmt.Sprintf("codec %q", schema.Name))
	b.options(schema, &block)
	b.close()
	return codec.Spec{Name: schema.Name, Dir: block.Dir, Options: block.Options}
}

func (l *loader) defaultCodec(name string, schemas []abi.Plugin, at Range) codec.Spec {
	schema := find(schemas, name)
	if schema == nil {
		schema = &abi.Plugin{Name: name}
	}
	return l.codec(schema, &syntax.Body{}, at)
}
