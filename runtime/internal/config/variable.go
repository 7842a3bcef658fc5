package config

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/config/expression"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
)

const variableRoot = "var"

type variable struct {
	at       hcl.Range
	fallback hclsyntax.Expression
	// value is missing if a fault has been reported for it.
	value    datum
	isSecret bool
}

func (l *loader) declareVariables(blocks []*hclsyntax.Block, given map[string]string) {
	values := map[string]cty.Value{}
	for _, block := range blocks {
		name, ok := l.label(block)
		if !ok {
			continue
		}
		v := &variable{at: block.DefRange()}
		b := l.open(block.Body, fmt.Sprintf("variable %q", name))
		if attribute := b.attribute("default"); attribute != nil {
			if v.fallback = attribute.Expr; secretName.MatchString(name) {
				l.conceal(v.fallback)
			}
		}
		b.text("description", "")
		b.secretOptions = []string{"default"}
		b.close()
		if first := l.variables[name]; first != nil {
			// Files that each stand alone can then be used together.
			if first.at.Filename != v.at.Filename && l.spelling(first.fallback) == l.spelling(v.fallback) {
				continue
			}
			l.errorf(v.at, "the variable %q is already declared at %s", name, place(first.at))
			l.conceal(block.Body)
			continue
		}
		switch text, isGiven := given[name]; {
		case !hclsyntax.ValidIdentifier(name):
			l.errorf(v.at, "a variable's name must start with a letter, and go on with letters, digits, _ and -")
		case isGiven && !utf8.ValidString(text):
			l.errorf(v.at, "the value of --var %s is not UTF-8", name)
		case isGiven:
			v.value = l.override(text, v.fallback)
		case v.fallback == nil:
			l.errorf(v.at, "the variable %q has no value: give it a default, or pass --var %s=VALUE", name, name)
		default:
			if value, ok := l.evaluate(v.fallback); ok {
				v.value = value
			}
		}
		l.variables[name], values[name] = v, v.value.toCty()
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if l.variables[name] == nil {
			l.errorf(hcl.Range{}, "--var %s: no such variable is declared%s", name, l.suggestVariable(name))
		}
	}
	l.varObject = &hcl.EvalContext{Variables: map[string]cty.Value{variableRoot: cty.ObjectVal(values)}}
}

func (l *loader) spelling(expr hclsyntax.Expression) string {
	if expr == nil {
		return ""
	}
	return string(expr.Range().SliceBytes(l.sourceOf(expr.Range()).text))
}

// override gives text the type of the default where it can, or --var on=false would be true in a condition.
func (l *loader) override(text string, fallback hclsyntax.Expression) datum {
	d := datum{kind: abi.String, text: text}
	if fallback == nil {
		return d
	}
	// A default that needs env() or file() fails here, and is text anyway.
	usual, diags := fallback.Value(nil)
	if diags.HasErrors() {
		return d
	}
	if truth, ok := parseBool(text); ok && usual.Type() == cty.Bool {
		return boolDatum(truth)
	}
	if usual.Type() == cty.Number && event.IsNumber(text) {
		d.kind = abi.Number
	}
	return d
}

func (l *loader) suggestVariable(name string) string {
	return suggest(name, slices.Sorted(maps.Keys(l.variables)))
}

// variableName returns the x of var.x or var["x"], or "".
func variableName(steps hcl.Traversal) string {
	if len(steps) < 2 {
		return ""
	}
	return stepKey(steps[1])
}

func stepKey(step hcl.Traverser) string {
	switch step := step.(type) {
	case hcl.TraverseAttr:
		return step.Name
	case hcl.TraverseIndex:
		d, _ := fromCty(step.Key, step.SrcRange)
		return d.text
	}
	return ""
}

// checkNames reports unknown variables and functions, and says whether expr can be evaluated.
func (l *loader) checkNames(expr hclsyntax.Expression, isCondition bool) bool {
	faults, usable := len(l.faults), true
	for _, steps := range expr.Variables() {
		switch root, name, at := steps.RootName(), variableName(steps), steps.SourceRange(); {
		case root == expression.Root && isCondition:
		case root == expression.Root:
			l.errorf(at, `only "when" can use event; did you mean "%%{field}" in a string?`)
		case root != variableRoot:
			l.errorf(at, "unknown name; %s", l.guessName(steps, isCondition))
		case l.varObject == nil:
			l.errorf(at, "a variable's default cannot use another variable")
		case name == "":
			l.errorf(at, "name a variable: var.name")
		case l.variables[name] == nil:
			l.errorf(at, "unknown variable %q%s", name, l.suggestVariable(name))
		case l.variables[name].value.kind == abi.Missing:
			usable = false
		}
	}
	functions := []string{"env", "file"}
	if isCondition {
		functions = append(functions, expression.Functions()...)
	}
	_ = hclsyntax.VisitAll(expr, func(node hclsyntax.Node) hcl.Diagnostics {
		switch node := node.(type) {
		case *hclsyntax.FunctionCallExpr:
			if !slices.Contains(functions, node.Name) {
				l.errorf(node.NameRange, "there is no function %q here%s", node.Name, suggest(node.Name, functions))
			}
		case *hclsyntax.ObjectConsExpr:
			if isCondition {
				l.checkKeys(node)
			}
		}
		return nil
	})
	return usable && len(l.faults) == faults
}

// guessName never repeats the name, which may be a secret that lacks its quotes.
func (l *loader) guessName(steps hcl.Traversal, isCondition bool) string {
	name := steps.RootName()
	switch {
	case l.variables[name] != nil:
		return "did you mean var." + name + "?"
	case len(steps) > 1 && closest(name, []string{variableRoot, "variable"}) != "":
		return `did you mean "var"?`
	case isCondition && closest(name, []string{expression.Root}) != "":
		return `did you mean "event"?`
	case isCondition:
		return "did you mean a field, as in event.name, or text in double quotes?"
	case name == strings.ToUpper(name):
		return `did you mean env("NAME"), or text in double quotes?`
	}
	return "did you mean text in double quotes?"
}

// context is for the expressions that HCL evaluates itself.
func (l *loader) context(at hcl.Range) *hcl.EvalContext {
	ctx := l.varObject.NewChild()
	ctx.Functions = map[string]function.Function{}
	for _, name := range []string{"env", "file"} {
		ctx.Functions[name] = function.New(&function.Spec{
			VarParam: &function.Parameter{Name: "argument", Type: cty.String},
			Type:     function.StaticReturnType(cty.DynamicPseudoType),
			Impl: func(values []cty.Value, _ cty.Type) (cty.Value, error) {
				args := make([]datum, len(values))
				for i, value := range values {
					args[i] = datum{kind: abi.String, text: value.AsString()}
				}
				result, err := l.call(name, args, at)
				return result.toCty(), err
			},
		})
	}
	return ctx
}

// call runs env() or file().
func (l *loader) call(name string, args []datum, at hcl.Range) (datum, error) {
	var text string
	switch hasName := len(args) > 0 && args[0].kind == abi.String; {
	case name == "env" && hasName && len(args) <= 2:
		var isSet bool
		if text, isSet = os.LookupEnv(args[0].text); !isSet && len(args) == 2 {
			return args[1], nil
		} else if !isSet && l.needsNoSecrets {
			text = "unset-" + args[0].text
		} else if !isSet {
			return datum{}, fmt.Errorf("the environment variable %s is not set: set it, or write env(%[1]q, \"default\")", args[0].text)
		}
	case name == "file" && hasName && len(args) == 1:
		path := l.resolve(args[0].text, at)
		content, err := readText(path)
		if err != nil && l.needsNoSecrets {
			content = []byte("unset")
		} else if err != nil {
			return datum{}, fmt.Errorf("file() cannot read it: %w", err)
		}
		if !slices.Contains(l.config.Files, path) {
			l.config.Files = append(l.config.Files, path)
		}
		text = strings.TrimSuffix(string(content), "\n")
	default:
		return datum{}, fmt.Errorf(`wrong arguments to %s(): write env("NAME"), env("NAME", "default") or file("path")`, name)
	}
	if !utf8.ValidString(text) {
		return datum{}, fmt.Errorf("%s(%q) is not UTF-8 text", name, args[0].text)
	}
	return datum{kind: abi.String, text: text, at: at}, nil
}
