package xml

import (
	"slices"
	"strings"

	"github.com/antchfx/xpath"

	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

// contentKey is where an element's text goes when the element is an object.
const contentKey = "content"

// member is a key of an element's object, and all that has that name.
type member struct {
	key      string
	texts    []string
	elements []*node
}

// members keeps keys in the order in which they first appear.
type members struct {
	all   []*member
	byKey map[string]*member
}

func (m *members) named(key string) *member {
	const fewEnoughToScan = 16
	if len(m.all) <= fewEnoughToScan {
		if i := slices.IndexFunc(m.all, func(known *member) bool { return known.key == key }); i >= 0 {
			return m.all[i]
		}
	} else if known := m.byKey[key]; known != nil {
		return known
	}
	added := &member{key: key}
	m.all = append(m.all, added)
	if len(m.all) > fewEnoughToScan {
		if m.byKey == nil {
			m.byKey = map[string]*member{}
		}
		for _, unindexed := range m.all[len(m.byKey):] {
			m.byKey[unindexed.key] = unindexed
		}
	}
	return added
}

// appendElement appends an element's value, in the shape that Ruby's XmlSimple gives it for Logstash.
func (f *filter) appendElement(element *node) {
	var m members
	for _, attribute := range element.attributes {
		m.named(qualified(attribute.Name)).texts = []string{attribute.Value}
	}
	var texts []string
	hasElements := false
	for child := element.first; child != nil; child = child.next {
		switch child.kind {
		case xpath.TextNode:
			texts = append(texts, child.text)
		case xpath.ElementNode:
			hasElements = true
			if !f.SuppressEmpty || len(element.attributes) > 0 || !isEmpty(child) {
				named := m.named(child.name.Local)
				named.elements = append(named.elements, child)
			}
		}
	}
	text := strings.Join(texts, "")
	switch isOnlyText := !hasElements && len(texts) > 0; {
	case isOnlyText && len(m.all) == 0 && isBlank(text):
	case isOnlyText && len(m.all) == 0 && !f.ForceContent:
		f.built.String(text)
		return
	case isOnlyText:
		content := m.named(contentKey)
		content.texts = append(content.texts, text)
	case !isBlank(text):
		*m.named(contentKey) = member{key: contentKey, texts: texts}
	case len(m.all) == 0 && f.SuppressEmpty:
		f.built.Null()
		return
	}
	object := f.built.Begin(sdk.Object)
	for _, named := range m.all {
		f.appendMember(named)
	}
	f.built.End(object)
}

func (f *filter) appendMember(m *member) {
	f.built.String(m.key)
	if len(m.texts)+len(m.elements) > 1 || f.ForceArray && len(m.elements) > 0 && m.key != contentKey {
		defer f.built.End(f.built.Begin(sdk.Array))
	}
	for _, text := range m.texts {
		f.built.String(text)
	}
	for _, element := range m.elements {
		f.appendElement(element)
	}
}

// isEmpty reports whether there is no attribute and no text in a node, at any depth.
func isEmpty(n *node) bool {
	if len(n.attributes) > 0 || n.kind == xpath.TextNode && !isBlank(n.text) {
		return false
	}
	for child := n.first; child != nil; child = child.next {
		if !isEmpty(child) {
			return false
		}
	}
	return true
}
