package config

import (
	"slices"
	"strings"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/config/syntax"
)

// Spelling is where a condition is written. The zero Spelling is of none.
type Spelling struct {
	at      Range
	secrets []Range
}

// whenSpelling finds the condition of a block.
func (b *body) whenSpelling() Spelling {
	attribute := b.written("when")
	if attribute == nil {
		return Spelling{}
	}
	if literal, ok := attribute.Expr.(*syntax.Literal); ok && literal.Value.Kind == abi.Null {
		return Spelling{}
	}
	return Spelling{attribute.Expr.Range(), secretsIn(attribute.Expr)}
}

// secretsIn finds the texts in those tests of a condition that name a secret, as in event.token == "text".
func secretsIn(condition syntax.Expr) (secrets []Range) {
	if joinsTests(condition) {
		for _, operand := range condition.Children() {
			secrets = append(secrets, secretsIn(operand)...)
		}
		return secrets
	}
	var names []string
	// What env() or file() is given is a name, and stays visible.
	var loaded syntax.Expr
	syntax.Walk(condition, func(expr syntax.Expr) {
		switch expr := expr.(type) {
		case *syntax.Reference:
			for _, step := range expr.Steps {
				names = append(names, step.Key.Text)
			}
		case *syntax.Call:
			if len(expr.Args) > 0 && slices.Contains(loadFunctions, expr.Name) {
				loaded = expr.Args[0]
			}
		case *syntax.Literal:
			if loaded == expr || loaded != nil && slices.Contains(loaded.Children(), syntax.Expr(expr)) {
				names = append(names, expr.Value.Text)
			} else if expr.Value.Kind == abi.String && expr.Value.Text != "" {
				secrets = append(secrets, expr.Range())
			}
		}
	})
	if !slices.ContainsFunc(names, secretName.MatchString) {
		return nil
	}
	return secrets
}

func joinsTests(expr syntax.Expr) bool {
	switch expr := expr.(type) {
	case *syntax.Binary:
		return expr.Operator == "&&" || expr.Operator == "||"
	case *syntax.Unary, *syntax.Group:
		return true
	}
	return false
}

// Spell returns a condition as it is written, in either language, with its secrets hidden.
// Variables, env() and file() stand in it by name.
func (c *Config) Spell(condition Spelling) string {
	s := c.report.sources[condition.at.Filename]
	if s == nil {
		return ""
	}
	end := min(condition.at.End.Byte, len(s.text))
	start := min(condition.at.Start.Byte, end)
	secret := make([]bool, end-start)
	if s.isSecret != nil {
		copy(secret, s.isSecret[start:])
	}
	for _, at := range condition.secrets {
		if at.Overlaps(condition.at) {
			fill(secret[max(at.Start.Byte, start)-start : min(at.End.Byte, end)-start])
		}
	}
	return strings.TrimSpace(c.report.redact(masked(string(s.text[start:end]), secret)))
}
