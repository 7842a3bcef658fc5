package xml

import (
	"encoding/xml"
	"strings"

	"github.com/antchfx/xpath"
)

// navigator is a place in a document. It implements xpath.NodeNavigator.
type navigator struct {
	node *node
	// attribute is an index in the node's attributes, or -1 for the node itself.
	attribute     int
	hidesPrefixes bool
}

func isDeclaration(name xml.Name) bool {
	return name.Space == "xmlns" || name == xml.Name{Local: "xmlns"}
}

func (v *navigator) shown(name xml.Name) xml.Name {
	if v.hidesPrefixes {
		name.Space = ""
	}
	return name
}

func (v *navigator) name() xml.Name {
	if v.attribute >= 0 {
		return v.shown(v.node.attributes[v.attribute].Name)
	}
	return v.shown(v.node.name)
}

func (v *navigator) NodeType() xpath.NodeType {
	if v.attribute >= 0 {
		return xpath.AttributeNode
	}
	return v.node.kind
}

func (v *navigator) LocalName() string { return v.name().Local }

func (v *navigator) Prefix() string { return v.name().Space }

func (v *navigator) NamespaceURL() string {
	declaration := xml.Name{Space: "xmlns", Local: v.Prefix()}
	if declaration.Local == "" {
		if v.hidesPrefixes || v.attribute >= 0 {
			return ""
		}
		declaration = xml.Name{Local: "xmlns"}
	}
	for n := v.node; n != nil; n = n.parent {
		for _, attribute := range n.attributes {
			if attribute.Name == declaration {
				return attribute.Value
			}
		}
	}
	return ""
}

func (v *navigator) Value() string {
	if v.attribute >= 0 {
		return v.node.attributes[v.attribute].Value
	}
	if v.node.first == nil {
		return v.node.text
	}
	var text strings.Builder
	writeTexts(&text, v.node)
	return text.String()
}

func writeTexts(b *strings.Builder, n *node) {
	if n.kind == xpath.TextNode {
		b.WriteString(n.text)
	}
	for child := n.first; child != nil; child = child.next {
		writeTexts(b, child)
	}
}

func (v *navigator) Copy() xpath.NodeNavigator {
	copied := *v
	return &copied
}

func (v *navigator) MoveTo(other xpath.NodeNavigator) bool {
	to, ok := other.(*navigator)
	if ok {
		*v = *to
	}
	return ok
}

func (v *navigator) MoveToRoot() {
	for v.MoveToParent() {
		continue
	}
}

func (v *navigator) MoveToParent() bool {
	if v.attribute >= 0 {
		v.attribute = -1
		return true
	}
	return v.move(v.node.parent)
}

func (v *navigator) MoveToNextAttribute() bool {
	for i := v.attribute + 1; i < len(v.node.attributes); i++ {
		if !isDeclaration(v.node.attributes[i].Name) {
			v.attribute = i
			return true
		}
	}
	return false
}

func (v *navigator) MoveToChild() bool { return v.move(v.node.first) }

func (v *navigator) MoveToFirst() bool { return v.node.previous != nil && v.move(v.node.parent.first) }

func (v *navigator) MoveToNext() bool { return v.move(v.node.next) }

func (v *navigator) MoveToPrevious() bool { return v.move(v.node.previous) }

func (v *navigator) move(to *node) bool {
	if to == nil || v.attribute >= 0 {
		return false
	}
	v.node = to
	return true
}
