package xml

import (
	"errors"
	"math"
	"strings"

	"github.com/antchfx/xpath"

	"github.com/wasmpipe/wasmpipe/abi"
	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

// maxResultBytes bounds one expression's results, in which nested elements repeat their content.
const maxResultBytes = 4 * maxDocumentBytes

type query struct {
	expression *xpath.Expr
	target     sdk.Field
}

func compileQueries(o *options) (queries []query, err error) {
	var namespaces map[string]string
	if len(o.Namespaces) > 0 {
		namespaces = map[string]string{}
	}
	for _, namespace := range o.Namespaces {
		namespaces[namespace.Key] = namespace.Value
	}
	for _, entry := range o.XPath {
		text := entry.Key
		if namespaces == nil {
			// In Logstash this prefix stands for the document's default namespace.
			text = strings.ReplaceAll(text, "xmlns:", "")
		}
		expression, err := xpath.CompileWithNS(text, namespaces)
		if err != nil {
			return nil, errors.New("xpath: " + entry.Key + ": " + err.Error())
		}
		queries = append(queries, query{expression, entry.Value})
	}
	return queries, nil
}

// run returns the results as Logstash spells them: a node as XML, but an attribute as its value.
func (q query) run(document *node, hidesPrefixes bool) (results []string, err error) {
	// The library panics where a function gets an argument of the wrong type.
	defer func() {
		if recover() != nil {
			err = errors.New("cannot evaluate " + q.expression.String())
		}
	}()
	switch result := q.expression.Evaluate(&navigator{node: document, attribute: -1, hidesPrefixes: hidesPrefixes}).(type) {
	case string:
		return []string{result}, nil
	case float64:
		if math.IsNaN(result) {
			return []string{"NaN"}, nil
		}
		return []string{string(abi.AppendFloat(nil, result))}, nil
	case bool:
		if result {
			return []string{"true"}, nil
		}
	case *xpath.NodeIterator:
		return spellNodes(result)
	}
	return nil, nil
}

func spellNodes(nodes *xpath.NodeIterator) (results []string, err error) {
	size := 0
	for nodes.MoveNext() {
		at := nodes.Current().(*navigator)
		var text strings.Builder
		if at.attribute >= 0 {
			text.WriteString(at.Value())
		} else {
			at.write(&text, at.node)
		}
		results = append(results, text.String())
		size += text.Len()
		if size > maxResultBytes || len(results) > maxNodes {
			return nil, errLimit
		}
	}
	return results, nil
}

func (v *navigator) write(b *strings.Builder, n *node) {
	switch {
	case n.isCDATA:
		b.WriteString("<![CDATA[" + n.text + "]]>")
	case n.kind == xpath.TextNode:
		writeEscaped(b, n.text, "&<>")
	case n.kind == xpath.CommentNode:
		b.WriteString("<!--" + n.text + "-->")
	case n.kind == xpath.RootNode:
		v.writeChildren(b, n)
	default:
		v.writeElement(b, n)
	}
}

func (v *navigator) writeChildren(b *strings.Builder, n *node) {
	for child := n.first; child != nil; child = child.next {
		v.write(b, child)
	}
}

func (v *navigator) writeElement(b *strings.Builder, n *node) {
	b.WriteString("<" + qualified(v.shown(n.name)))
	for _, attribute := range n.attributes {
		if !v.hidesPrefixes || !isDeclaration(attribute.Name) {
			b.WriteString(" " + qualified(v.shown(attribute.Name)) + `="`)
			writeEscaped(b, attribute.Value, `&<>"`)
			b.WriteByte('"')
		}
	}
	if n.first == nil {
		b.WriteString("/>")
		return
	}
	b.WriteByte('>')
	v.writeChildren(b, n)
	b.WriteString("</" + qualified(v.shown(n.name)) + ">")
}

// writeEscaped takes as special the start of &<>".
func writeEscaped(b *strings.Builder, text, special string) {
	for at := strings.IndexAny(text, special); at >= 0; at = strings.IndexAny(text, special) {
		b.WriteString(text[:at])
		b.WriteString([...]string{"&amp;", "&lt;", "&gt;", "&quot;"}[strings.IndexByte(special, text[at])])
		text = text[at+1:]
	}
	b.WriteString(text)
}
