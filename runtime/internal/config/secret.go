package config

import (
	"regexp"
	"slices"
	"strings"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/config/syntax"
)

// secretWords end the names that are taken for secret without asking a schema.
const secretWords = `password|passwd|passphrase|secret|token|api[_-]?key|authorization|bearer`

var secretName = regexp.MustCompile(`(?i)(?:` + secretWords + `)$`)

func isSecretName(name string) bool { return name == "auth" || secretName.MatchString(name) }

// concealByName conceals what its name shows to be secret, even if it is misplaced and so never read.
func (l *loader) concealByName(tree *syntax.Body) {
	for _, attribute := range tree.Attributes {
		if isSecretName(attribute.Name) {
			l.conceal(attribute.Expr)
		}
		syntax.Walk(attribute.Expr, l.concealByKey)
	}
	for _, block := range tree.Blocks {
		if block.Type == "auth" {
			l.concealBody(block.Body)
		}
		l.concealByName(block.Body)
	}
}

func (l *loader) concealByKey(expr syntax.Expr) {
	object, ok := expr.(*syntax.Map)
	if !ok {
		return
	}
	for _, entry := range object.Entries {
		if isSecretName(strings.Trim(l.spelling(entry.Key), `"'`)) {
			l.conceal(entry.Value)
		}
	}
}

func (l *loader) concealBody(tree *syntax.Body) {
	for _, attribute := range tree.Attributes {
		l.conceal(attribute.Expr)
	}
	for _, block := range tree.Blocks {
		l.concealBody(block.Body)
	}
}

// conceal keeps the values in an expression, and in the variables that it uses, out of quoted lines.
func (l *loader) conceal(expr syntax.Expr) {
	s := l.sourceOf(expr.Range())
	// The name that env() or file() is given stays visible: it is no secret, and errors are about it.
	var public Range
	syntax.Walk(expr, func(expr syntax.Expr) {
		switch expr := expr.(type) {
		case *syntax.Call:
			if len(expr.Args) > 0 && slices.Contains(loadFunctions, expr.Name) {
				public = expr.Args[0].Range()
			}
		case *syntax.Literal:
			if !public.Overlaps(expr.Range()) {
				s.hide(expr.Range())
			}
		case *syntax.Reference:
			if expr.Name != syntax.VariableName {
				s.hide(expr.Range()) // it may be a secret that lacks its quotes
			} else if v := l.variables[variableName(expr)]; v != nil && v.fallback != nil && !v.isSecret {
				v.isSecret = true
				l.conceal(v.fallback)
			}
		}
	})
}

// concealValue keeps the texts in a value out of messages.
func (l *loader) concealValue(v syntax.Value) {
	if v.Text != "" {
		l.config.report.secretValues = append(l.config.report.secretValues, v.Text)
	}
	for _, item := range v.Items {
		l.concealValue(item)
	}
}

// learnSecretNames lists every secret option that there is. Without a tree, only its name shows that a value is secret.
func (l *loader) learnSecretNames() {
	plugins := slices.Concat(l.schemas.Inputs, l.schemas.InputCodecs, l.schemas.OutputCodecs)
	if bundle, err := l.manifest("", ""); err == nil {
		plugins = append(plugins, bundle.Plugins...)
	}
	for _, plugin := range plugins {
		for _, option := range plugin.Options {
			if elementType(option.Type) == abi.TypeSecret {
				l.config.report.secretNames = append(l.config.report.secretNames, regexp.QuoteMeta(option.Name))
			}
		}
	}
}
