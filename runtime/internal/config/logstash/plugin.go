package logstash

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/config/syntax"
)

// draft is a plugin or codec on its way to becoming a block. Its options start with Logstash's
// spellings, and those that are left in the end become the block's attributes.
type draft struct {
	*translator
	kind, name string
	at         syntax.Range
	options    []*option
	blocks     []*syntax.Block
	// ecs is "disabled", "v1" or "v8".
	ecs string
	// schema is nil for an input, a codec and an unknown plugin.
	schema *abi.Plugin
}

var secretName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)pass(?:word|wd|phrase)|secret|token|api_?key|auth|jaas_config|headers|^key$`)
})

func (t *translator) newDraft(kind string, p *plugin, ecs string) *draft {
	for _, o := range p.options {
		if secretName().MatchString(o.name) {
			t.Secrets = append(t.Secrets, o.value.at)
		}
	}
	d := &draft{translator: t, kind: kind, name: p.name, at: p.at, options: mergeRepeats(p.options), ecs: ecs}
	d.ignore("enable_metric")
	return d
}

func (t *translator) plugin(kind string, p *plugin) *syntax.Block {
	d := t.newDraft(kind, p, t.Settings.text("pipeline.ecs_compatibility", "v8"))
	if id := d.get("id"); id != nil && id.isScalar() {
		if written, ok := id.resolved(); ok && (!id.hasPlaceholder() || plainName(written) != written) {
			d.set("id", t.plainID(written))
		}
	}
	switch module := d.get("module"); {
	case kind == "input":
		d.input()
	case module != nil:
		d.findBeside(module)
		path, _ := module.resolved()
		d.schema = t.Schema(kind, d.name, path)
		d.outputCodec("")
	case kind == "filter":
		d.filter()
	default:
		d.output()
	}
	for _, name := range []string{"auth", "tls", "retry", "limits", "buffer"} {
		if v := d.get(name); v != nil && v.kind == hash && d.declared(name) == nil {
			d.take(name)
			d.addSection(d.section(name).Body, v)
		}
	}
	return d.finish()
}

// declared returns nil unless the plugin's schema has the option.
func (d *draft) declared(name string) *abi.Option {
	if d.schema != nil {
		if i := slices.IndexFunc(d.schema.Options, func(o abi.Option) bool { return o.Name == name }); i >= 0 {
			return &d.schema.Options[i]
		}
	}
	return nil
}

func (d *draft) finish() *syntax.Block {
	block := newBlock(d.kind, d.at, d.name)
	for _, o := range d.options {
		declared := cmp.Or(d.declared(o.name), &abi.Option{})
		if declared.Grant == abi.GrantFileRead {
			for _, path := range o.value.asList() {
				d.findBeside(path)
			}
		}
		var expr syntax.Expr
		if strings.Contains(string(declared.Type), string(abi.TypeExpression)) {
			expr = d.expression(o.value)
		} else {
			expr = d.setting(o.value)
		}
		d.put(block.Body, o.name, o.at, expr)
	}
	block.Body.Blocks = d.blocks
	return block
}

// setting is expr for a whole option, where true and false are worth writing without quotes.
func (t *translator) setting(v *value) syntax.Expr {
	if v.kind == word && (v.text == "true" || v.text == "false") {
		return &syntax.Literal{Node: syntax.Node{At: v.at}, Value: syntax.Bool(v.text == "true", v.at)}
	}
	return t.expr(v)
}

// expression reads each string of an option as one of wasmpipe's expressions.
func (t *translator) expression(v *value) syntax.Expr {
	switch expr := t.setting(v).(type) {
	case *syntax.List:
		for i, item := range v.items {
			expr.Items[i] = t.expression(item)
		}
		return expr
	case *syntax.Map:
		for i, item := range v.items {
			expr.Entries[i].Value = t.expression(item)
		}
		return expr
	default:
		if v.kind != text {
			return expr
		}
		parsed, errs := t.ParseExpression(v.text, v.at)
		t.Errors = append(t.Errors, errs...)
		return cmp.Or(parsed, syntax.NewText("", v.at))
	}
}

// findBeside points a relative path at the pipeline file's folder, if only that has it. Logstash starts at the current folder.
func (t *translator) findBeside(path *value) {
	if path.kind != text || path.hasPlaceholder() || filepath.IsAbs(path.text) || exists(path.text) {
		return
	}
	for _, file := range t.Files {
		if beside := filepath.Join(file.Dir, path.text); file.Name == path.at.Filename && exists(beside) {
			path.kind = plainText
			path.text = beside
			return
		}
	}
}

// exists takes a path or a glob.
func exists(path string) bool {
	_, err := os.Stat(path)
	matches, _ := filepath.Glob(path)
	return err == nil || len(matches) > 0
}

// addSection writes a hash, such as retry => { count => 5 }, as the inside of a block.
func (d *draft) addSection(body *syntax.Body, v *value) {
	for i, key := range v.keys {
		if item := v.items[i]; key.text == "aws" && item.kind == hash {
			d.addSection(innerBlock(body, "aws", key.at).Body, item)
		} else {
			d.put(body, key.text, key.at, d.setting(item))
		}
	}
}

func innerBlock(body *syntax.Body, kind string, at syntax.Range) *syntax.Block {
	i := slices.IndexFunc(body.Blocks, func(b *syntax.Block) bool { return b.Type == kind })
	if i < 0 {
		i = len(body.Blocks)
		body.Blocks = append(body.Blocks, newBlock(kind, at))
	}
	return body.Blocks[i]
}

// section returns the block of a kind, such as tls, which it adds if need be.
func (d *draft) section(kind string) *syntax.Block {
	body := &syntax.Body{Blocks: d.blocks}
	block := innerBlock(body, kind, d.at)
	d.blocks = body.Blocks
	return block
}

// put sets an attribute, in place of any that has its name.
func (d *draft) put(body *syntax.Body, name string, at syntax.Range, expr syntax.Expr) {
	if !isWord(strings.ReplaceAll(name, "-", "_")) || name[0] == '-' {
		d.fail(at, "%s has no option %q", d.owner(), name)
		return
	}
	body.Attributes = slices.DeleteFunc(body.Attributes, func(a *syntax.Attribute) bool { return a.Name == name })
	body.Attributes = append(body.Attributes, newAttribute(name, at, expr))
}

// move makes the first of some options that is written a setting in a block.
func (d *draft) move(section, setting string, names ...string) {
	if v := d.take(names...); v != nil {
		d.put(d.section(section).Body, setting, v.at, d.setting(v))
	}
}

func (d *draft) find(name string) *option {
	if i := slices.IndexFunc(d.options, func(o *option) bool { return o.name == name }); i >= 0 {
		return d.options[i]
	}
	return nil
}

// get returns nil unless the option is written.
func (d *draft) get(name string) *value {
	if o := d.find(name); o != nil {
		return o.value
	}
	return nil
}

func (d *draft) hasAny(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return d.find(name) != nil })
}

// take removes some options, which are spellings of one, and returns the first that is written.
func (d *draft) take(names ...string) (v *value) {
	for _, name := range names {
		v = cmp.Or(v, d.get(name))
	}
	d.options = slices.DeleteFunc(d.options, func(o *option) bool { return slices.Contains(names, o.name) })
	return v
}

// textOf returns the text of a value that the translation depends on, or fallback for nil.
func (d *draft) textOf(v *value, fallback string) string {
	if v == nil {
		return fallback
	}
	v = v.asScalar()
	resolved, ok := v.resolved()
	if !v.isScalar() {
		d.fail(v.at, "expected a single value")
	} else if !ok {
		d.fail(v.at, "an environment variable here is not set: set it, or write ${NAME:default}")
	}
	return resolved
}

// choice is take for an option that has one of a few values, of which the first is its default.
func (d *draft) choice(choices string, names ...string) string {
	allowed := strings.Fields(choices)
	v := d.take(names...)
	chosen := d.textOf(v, allowed[0])
	if !slices.Contains(allowed, chosen) {
		d.fail(v.at, "expected one of %s", strings.Join(allowed, ", "))
		return allowed[0]
	}
	return chosen
}

func (d *draft) flag(names ...string) bool { return d.choice("false true", names...) == "true" }

func (d *draft) setValue(name string, v *value) {
	if o := d.find(name); o != nil {
		o.value = v
	} else {
		d.options = append(d.options, &option{name: name, value: v, at: v.at})
	}
}

// made returns text that no line holds.
func (d *draft) made(text string) *value {
	if text == "true" || text == "false" {
		return &value{kind: word, text: text, at: d.at}
	}
	return &value{kind: plainText, text: text, at: d.at}
}

func (d *draft) set(name, text string) {
	v := d.made(text)
	if written := d.get(name); written != nil {
		v.at = written.at
	}
	d.setValue(name, v)
}

// fill writes out one of Logstash's defaults.
func (d *draft) fill(name, text string) {
	if d.find(name) == nil {
		d.set(name, text)
	}
}

// fillGrant is fill for an option that gives access, which is worth a note.
func (d *draft) fillGrant(name string, texts ...string) {
	if d.find(name) != nil {
		return
	}
	v := &value{kind: list, at: d.at}
	for _, text := range texts {
		v.items = append(v.items, d.made(text))
	}
	d.setValue(name, v.asScalar())
	d.note(d.at, "%s has no %s, so it gets %s", d.owner(), name, strings.Join(texts, ", "))
}

func (d *draft) rename(from, to string) {
	if o := d.find(from); o != nil && d.find(to) == nil {
		o.name = to
	}
}

// withUnit returns a bare number with a unit after it, and any other value as it is.
func withUnit(v *value, unit string) *value {
	v = v.asScalar()
	written, _ := v.resolved()
	if _, err := strconv.ParseFloat(written, 64); err != nil {
		return v
	}
	return &value{text: v.text + unit, at: v.at}
}

func (d *draft) owner() string { return fmt.Sprintf("%s %q", d.kind, d.name) }

// ignore drops options, named with spaces between them, that only tune Logstash's plugin.
func (d *draft) ignore(names string) { d.ignoreSince("it only tunes Logstash's plugin", names) }

func (d *draft) ignoreSince(why, names string) {
	for name := range strings.FieldsSeq(names) {
		if o := d.find(name); o != nil && d.declared(name) == nil {
			d.take(name)
			d.note(o.at, "%s ignores %s: %s", d.owner(), name, why)
		}
	}
}

// refuse reports options, named with spaces between them, that would change the result.
func (d *draft) refuse(names, advice string) {
	for name := range strings.FieldsSeq(names) {
		if o := d.find(name); o != nil {
			d.take(name)
			d.fail(o.at, "%s does not support %q: %s", d.owner(), name, advice)
		}
	}
}

// only drops an option that has one of the values that wasmpipe follows anyway, and refuses any other.
func (d *draft) only(name, advice string, values ...string) {
	v := d.get(name)
	if v == nil {
		return
	}
	written, _ := v.asScalar().resolved()
	if v.asScalar().isScalar() && slices.Contains(values, written) || !v.isScalar() && len(v.items) == 0 {
		d.take(name)
	}
	d.refuse(name, advice)
}

// takeECS reads the plugin's own ecs_compatibility.
func (d *draft) takeECS() {
	if d.hasAny("ecs_compatibility") {
		d.ecs = d.choice("disabled v1 v8", "ecs_compatibility")
	}
}

// byECS chooses between a classic name and that of the Elastic Common Schema.
func (d *draft) byECS(classic, ecs string) string {
	if d.ecs == "disabled" {
		return classic
	}
	return ecs
}
