package config

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/config/expression"
	"github.com/wasmpipe/wasmpipe/runtime/internal/config/syntax"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
)

// loadFunctions are the functions that run while a file is loaded.
var loadFunctions = []string{"env", "file"}

type variable struct {
	at       Range
	fallback syntax.Expr
	// value is missing if an error has been reported for it.
	value    syntax.Value
	isSecret bool
}

func (l *loader) declareVariables(blocks []*syntax.Block, given map[string]string) {
	for _, block := range blocks {
		name, ok := l.label(block)
		if !ok {
			continue
		}
		v := &variable{at: block.Range}
		b := l.open(block.Body, fmt.Sprintf("variable %q", name))
		if attribute := b.attribute("default"); attribute != nil {
			v.fallback = attribute.Expr
			if secretName.MatchString(name) {
				l.conceal(v.fallback)
			}
		}
		b.text("description", "")
		b.secretOptions = []string{"default"}
		b.close()
		if first := l.variables[name]; first != nil {
			// Two files may declare a variable alike, so that each works alone and both work together.
			if first.at.Filename != v.at.Filename && l.spelling(first.fallback) == l.spelling(v.fallback) {
				continue
			}
			l.errorf(v.at, "the variable %q is already declared at %s", name, place(first.at))
			l.concealBody(block.Body)
			continue
		}
		switch text, isGiven := given[name]; {
		case !syntax.IsIdentifier(name):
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
		l.variables[name] = v
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if l.variables[name] == nil {
			l.errorf(Range{}, "--var %s: no such variable is declared%s", name, l.suggestVariable(name))
		}
	}
	l.hasVariables = true
}

// spelling returns an expression as it is written, or "" for nil.
func (l *loader) spelling(expr syntax.Expr) string {
	if expr == nil {
		return ""
	}
	at := expr.Range()
	return string(l.sourceOf(at).text[at.Start.Byte:at.End.Byte])
}

// override reads the value of a --var. It gives the text the type of the default
// where it can, since otherwise --var on=false would be true in a condition.
func (l *loader) override(text string, fallback syntax.Expr) syntax.Value {
	given := syntax.String(text, Range{})
	if fallback == nil {
		return given
	}
	// A default that needs env() or file() is missing in an empty scope, and is text anyway.
	usual, _ := l.compute(fallback, syntax.Scope{})
	if truth, ok := parseBool(text); ok && (usual.Kind == abi.True || usual.Kind == abi.False) {
		return syntax.Bool(truth, Range{})
	}
	if usual.Kind == abi.Number && event.IsNumber(text) {
		given.Kind = abi.Number
	}
	return given
}

func (l *loader) suggestVariable(name string) string {
	return suggest(name, slices.Sorted(maps.Keys(l.variables)))
}

// variableName returns the x of var.x or var["x"], or "".
func variableName(reference *syntax.Reference) string {
	if len(reference.Steps) == 0 {
		return ""
	}
	return reference.Steps[0].Key.Text
}

// checkNames reports unknown variables and functions, and says whether expr can be evaluated.
func (l *loader) checkNames(expr syntax.Expr, seesEvent bool) bool {
	functions := loadFunctions
	if seesEvent {
		functions = slices.Concat(functions, expression.Functions())
	}
	errorsBefore := len(l.errors)
	usable := true
	syntax.Walk(expr, func(expr syntax.Expr) {
		switch expr := expr.(type) {
		case *syntax.Reference:
			if !l.checkReference(expr, seesEvent) {
				usable = false
			}
		case *syntax.Call:
			if !slices.Contains(functions, expr.Name) {
				l.errorf(expr.NameRange, "there is no function %q here%s", expr.Name, suggest(expr.Name, functions))
			}
		case *syntax.Map:
			if seesEvent {
				l.checkFixedKeys(expr)
			}
		}
	})
	return usable && len(l.errors) == errorsBefore
}

// checkReference reports an unknown name, and says whether the reference has a value.
func (l *loader) checkReference(reference *syntax.Reference, seesEvent bool) bool {
	at := reference.Range()
	switch name := variableName(reference); {
	case reference.IsLocal, reference.Name == syntax.EventName && seesEvent:
		return true
	case reference.Name == syntax.EventName:
		l.errorf(at, `only "when" and expressions, such as those of compute, can use event; did you mean "%%{field}" in a string?`)
	case reference.Name != syntax.VariableName:
		l.errorf(at, "unknown name; %s", l.guessName(reference, seesEvent))
	case !l.hasVariables:
		l.errorf(at, "a variable's default cannot use another variable")
	case name == "":
		l.errorf(at, "name a variable: var.name")
	case l.variables[name] == nil:
		l.errorf(at, "unknown variable %q%s", name, l.suggestVariable(name))
	case l.variables[name].value.Kind == abi.Missing:
		l.unusable++
	default:
		return true
	}
	return false
}

// guessName says what an unknown name may have been meant as. It repeats the name
// only if that is a variable's, since it may be a secret that lacks its quotes.
func (l *loader) guessName(reference *syntax.Reference, seesEvent bool) string {
	name := reference.Name
	switch {
	case l.variables[name] != nil:
		return "did you mean var." + name + "?"
	case len(reference.Steps) > 0 && closest(name, []string{syntax.VariableName, "variable"}) != "":
		return `did you mean "var"?`
	case seesEvent && closest(name, []string{syntax.EventName}) != "":
		return `did you mean "event"?`
	case seesEvent:
		return "did you mean a field, as in event.name, or text in double quotes?"
	case name == strings.ToUpper(name):
		return `did you mean env("NAME"), or text in double quotes?`
	}
	return "did you mean text in double quotes?"
}

// scope returns what an expression at a place can use.
func (l *loader) scope(at Range) syntax.Scope {
	return syntax.Scope{
		Variable: func(name string) (syntax.Value, bool) {
			if v := l.variables[name]; v != nil {
				return v.value, true
			}
			return syntax.Value{}, false
		},
		Functions: loadFunctions,
		Call:      func(name string, args []syntax.Value) (syntax.Value, error) { return l.call(name, args, at) },
	}
}

// call runs env() or file().
func (l *loader) call(name string, args []syntax.Value, at Range) (syntax.Value, error) {
	var text string
	switch hasName := len(args) > 0 && args[0].Kind == abi.String; {
	case name == "env" && hasName && len(args) <= 2:
		var isSet bool
		text, isSet = os.LookupEnv(args[0].Text)
		if !isSet && len(args) == 2 {
			return args[1], nil
		} else if !isSet && l.secretsOptional {
			text = "unset-" + args[0].Text
		} else if !isSet {
			return syntax.Value{}, fmt.Errorf("the environment variable %s is not set: set it, or write env(%[1]q, \"default\")", args[0].Text)
		}
	case name == "file" && hasName && len(args) == 1:
		path := l.resolve(args[0].Text, at)
		l.noteFile(path)
		content, err := readText(path)
		if err != nil && l.secretsOptional {
			content = []byte("unset")
		} else if err != nil {
			return syntax.Value{}, fmt.Errorf("file() cannot read it: %w", err)
		}
		text = strings.TrimSuffix(string(content), "\n")
	default:
		return syntax.Value{}, fmt.Errorf(`wrong arguments to %s(): write env("NAME"), env("NAME", "default") or file("path")`, name)
	}
	if !utf8.ValidString(text) {
		return syntax.Value{}, fmt.Errorf("%s(%q) is not UTF-8 text", name, args[0].Text)
	}
	return syntax.String(text, at), nil
}
