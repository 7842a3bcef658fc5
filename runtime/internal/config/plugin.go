package config

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/config/syntax"
	"github.com/wasmpipe/wasmpipe/runtime/internal/plugin"
)

const (
	DefaultMemory  = 256 << 20
	DefaultTimeout = 5 * time.Second
	// A WASM memory has from one page to 32 bits of addresses.
	minMemory, maxMemory = 64 << 10, 4 << 30
	minStack, maxStack   = 64 << 10, 32 << 20
)

var digestPattern = regexp.MustCompile(`^[0-9a-f]{64}$`)

type manifestResult struct {
	manifest *abi.Manifest
	err      error
}

// manifest returns a module's manifest, and loads each module only once.
func (l *loader) manifest(path, digest string) (*abi.Manifest, error) {
	if l.schemas.Manifest == nil {
		return nil, errors.New("no modules are available")
	}
	key := [2]string{path, digest}
	result, ok := l.manifests[key]
	if !ok {
		result.manifest, result.err = l.schemas.Manifest(path, digest)
		l.manifests[key] = result
	}
	return result.manifest, result.err
}

func (l *loader) newBlock(name string, at Range) Block {
	return Block{Name: name, Range: at, Dir: l.sourceOf(at).dir, Written: map[string]Range{}, Expressions: map[string][]plugin.Expression{}}
}

// plugin reads a filter or an output. It returns nil if there is no such plugin.
func (r *pipelineReader) plugin(block *syntax.Block) *Plugin {
	name, ok := r.label(block)
	if !ok {
		return nil
	}
	if block.Type == "filter" {
		defer func(was bool) { r.secretsOptional = was }(r.secretsOptional)
		r.secretsOptional = false
	}
	b := r.open(block.Body, fmt.Sprintf("%s %q", block.Type, name))
	p := &Plugin{Block: r.newBlock(name, block.Range), Memory: DefaultMemory, Timeout: DefaultTimeout}
	p.When = b.when()
	p.WhenSpelling = b.whenSpelling()
	p.Schema = b.findPlugin(p, block)
	if p.Schema == nil {
		r.concealOptions(block)
		return nil
	}
	r.identify(b, &p.Block)
	b.options(p.Schema, &p.Block)

	p.OnError = b.text("on_error", "dead_letter", "dead_letter", "tag", "drop")
	b.section("limits", p.readLimits)
	p.Auth, p.TLS = b.security()
	p.Retry = b.retry()
	if p.Schema.Kind == abi.Filter {
		b.decorations(&p.Block, "add_tag", true)
		b.refuseName("codec", "only inputs and outputs have one")
		b.refuseName("buffer", "only outputs have one")
	} else {
		b.finishOutput(p)
	}
	b.close()
	return p
}

func (b *body) finishOutput(p *Plugin) {
	if p.OnError == "tag" {
		b.errorf(b.placeOf("on_error"), `on_error = "tag" is for filters only, since nothing would see the tag; use "dead_letter" or "drop"`)
	}
	for _, name := range []string{"add_field", "remove_field", "add_tag", "remove_tag"} {
		b.refuseName(name, "put it in a filter before the output")
	}
	p.Buffer = b.buffer(p.Schema)
	switch codecs := b.codecs("output", b.schemas.OutputCodecs); {
	case len(codecs) == 0:
		p.Codec = b.defaultCodec(defaultOutputCodec, b.schemas.OutputCodecs, p.Range)
	case len(codecs) == 1:
		p.Codec = codecs[0]
	default:
		b.errorf(p.Range, "an output takes only one codec")
	}
}

// findPlugin reads which module a block names, and looks for the plugin in it.
func (b *body) findPlugin(p *Plugin, block *syntax.Block) *abi.Plugin {
	module, moduleOK := b.value(rule{name: "module", kind: abi.TypeString})
	digest, digestOK := b.value(rule{name: "sha256", kind: abi.TypeString})
	p.SHA256 = strings.ToLower(digest.Text())
	at := p.Range
	switch {
	case !moduleOK || !digestOK:
		return nil
	case digest.Exists() && !module.Exists():
		b.errorf(b.placeOf("sha256"), "sha256 needs a module to check")
		return nil
	case digest.Exists() && !digestPattern.MatchString(p.SHA256):
		b.errorf(b.placeOf("sha256"), "sha256 must be 64 hexadecimal digits")
		return nil
	case module.Exists():
		at = b.placeOf("module")
		p.Module = b.resolve(module.Text(), at)
	}
	manifest, err := b.manifest(p.Module, p.SHA256)
	if err != nil {
		b.errorf(at, "cannot load %s: %v", b.owner, err)
		return nil
	}
	var names []string
	var found *abi.Plugin
	other := ""
	if p.Module == "" && find(b.schemas.Inputs, p.Name) != nil {
		other = "input"
	}
	for i := range manifest.Plugins {
		switch plugin := &manifest.Plugins[i]; {
		case string(plugin.Kind) == block.Type && plugin.Name == p.Name:
			// Of two bundled plugins with one name, the later is meant if all that it requires is written.
			if found == nil || !slices.ContainsFunc(plugin.Options, func(o abi.Option) bool { return o.Required && b.written(o.Name) == nil }) {
				found = plugin
			}
		case string(plugin.Kind) == block.Type:
			names = append(names, plugin.Name)
		case plugin.Name == p.Name:
			other = string(plugin.Kind)
		}
	}
	if found == nil {
		b.unknownPlugin(block, other, names, p.Module)
	}
	return found
}

// unknownPlugin reports a block that names no plugin. otherKind is the kind that does have one of that name, or "".
func (l *loader) unknownPlugin(block *syntax.Block, otherKind string, names []string, module string) {
	name := block.Labels[0].Text
	at := block.Labels[0].Range
	switch {
	case otherKind != "":
		l.errorf(at, "there is no %s %q; did you mean %s %q?", block.Type, name, otherKind, name)
	case module != "":
		l.errorf(at, "%s has no %s %q%s", module, block.Type, name, suggest(name, names))
	case block.Type != "input" && closest(name, names) == "":
		l.errorf(at, `unknown %s %q (one that is not bundled needs module = "FILE.wasm")%s`, block.Type, name, suggest(name, names))
	default:
		l.errorf(at, "unknown %s %q%s", block.Type, name, suggest(name, names))
	}
}

// concealOptions hides what a block without a schema holds, since any of it may be secret.
func (l *loader) concealOptions(block *syntax.Block) {
	for _, attribute := range block.Body.Attributes {
		if !abi.IsReserved(attribute.Name) {
			l.conceal(attribute.Expr)
		}
	}
	for _, inner := range block.Body.Blocks {
		l.concealBody(inner.Body)
	}
}

func find(plugins []abi.Plugin, name string) *abi.Plugin {
	for i := range plugins {
		if plugins[i].Name == name {
			return &plugins[i]
		}
	}
	return nil
}

func namesOf(plugins []abi.Plugin) (names []string) {
	for _, plugin := range plugins {
		names = append(names, plugin.Name)
	}
	return names
}

func (p *Plugin) readLimits(b *body) {
	p.Memory = b.bounded("memory", abi.TypeSize, p.Memory, minMemory, maxMemory, "from 64KiB to 4GiB")
	p.Stack = b.bounded("stack", abi.TypeSize, 0, minStack, maxStack, "from 64KiB to 32MiB")
	p.Timeout = b.period("timeout", p.Timeout)
}
