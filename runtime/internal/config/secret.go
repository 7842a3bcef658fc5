package config

import (
	"regexp"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// secretWords end the names that are taken for secret without asking a schema.
const secretWords = `password|passwd|passphrase|secret|token|api[_-]?key|authorization|bearer`

var secretName = regexp.MustCompile(`(?i)(?:` + secretWords + `)$`)

// concealByName conceals what its name shows to be secret, even if it is misplaced and so never read.
func (l *loader) concealByName(node hclsyntax.Node) hcl.Diagnostics {
	isSecret := func(name string) bool { return name == "auth" || secretName.MatchString(name) }
	switch node := node.(type) {
	case *hclsyntax.Block:
		if node.Type == "auth" {
			l.conceal(node.Body)
		}
	case *hclsyntax.Attribute:
		if isSecret(node.Name) {
			l.conceal(node.Expr)
		}
	case *hclsyntax.ObjectConsExpr:
		for _, item := range node.Items {
			if isSecret(strings.Trim(string(item.KeyExpr.Range().SliceBytes(l.sourceOf(node.Range()).text)), `"`)) {
				l.conceal(item.ValueExpr)
			}
		}
	}
	return nil
}

// conceal keeps the values in a node, and in the variables that it uses, out of quoted lines.
func (l *loader) conceal(node hclsyntax.Node) {
	s := l.sourceOf(node.Range())
	// What env() and file() are asked for is no secret, and is what a fault would be about.
	var public hcl.Range
	_ = hclsyntax.VisitAll(node, func(node hclsyntax.Node) hcl.Diagnostics {
		switch node := node.(type) {
		case *hclsyntax.FunctionCallExpr:
			if len(node.Args) > 0 && (node.Name == "env" || node.Name == "file") {
				public = node.Args[0].Range()
			}
		case *hclsyntax.LiteralValueExpr:
			if !public.Overlaps(node.SrcRange) {
				s.secrets = append(s.secrets, node.SrcRange)
			}
		case *hclsyntax.ScopeTraversalExpr:
			if node.Traversal.RootName() != variableRoot {
				s.secrets = append(s.secrets, node.SrcRange) // text that lacks its quotes
			} else if v := l.variables[variableName(node.Traversal)]; v != nil && v.fallback != nil && !v.isSecret {
				v.isSecret = true
				l.conceal(v.fallback)
			}
		}
		return nil
	})
}
