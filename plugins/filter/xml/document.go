package xml

import (
	"encoding/xml"
	"errors"
	"io"
	"strings"

	"github.com/antchfx/xpath"
)

const (
	maxDocumentBytes = 4 << 20
	// maxDepth leaves room in an event for an array and an object at each level.
	maxDepth = 90
	// maxNodes counts elements, attributes, texts and comments.
	maxNodes = 100_000
)

// errLimit is for a document that is refused whole, however lenient the parsing.
var errLimit = errors.New("the document is too large, nests too deep, or has entities that expand too far")

const strict, lenient = true, false

// node is a part of a document.
type node struct {
	kind xpath.NodeType
	// name has the prefix in its Space.
	name xml.Name
	// attributes includes the declarations of namespaces.
	attributes []xml.Attr
	text       string
	isCDATA    bool

	parent, first, last, previous, next *node
}

func (n *node) add(child *node) {
	child.parent = n
	child.previous = n.last
	if n.last == nil {
		n.first = child
	} else {
		n.last.next = child
	}
	n.last = child
}

func (n *node) rootElement() *node {
	child := n.first
	for child != nil && child.kind != xpath.ElementNode {
		child = child.next
	}
	return child
}

func qualified(name xml.Name) string {
	if name.Space == "" {
		return name.Local
	}
	return name.Space + ":" + name.Local
}

// parser builds a document from a decoder's tokens.
type parser struct {
	text         string
	decoder      *xml.Decoder
	open         *node
	depth, nodes int
}

// parse returns the document as far as it got, also with an error.
func parse(text string, isStrict bool) (*node, error) {
	document := &node{kind: xpath.RootNode}
	if len(text) > maxDocumentBytes {
		return document, errLimit
	}
	p := parser{text: text, decoder: xml.NewDecoder(strings.NewReader(text)), open: document}
	p.decoder.Strict = isStrict
	// A field is UTF-8 by now, whatever the document says that it was.
	p.decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	for {
		start := p.decoder.InputOffset()
		token, err := p.decoder.RawToken()
		if err == nil {
			err = p.take(token, text[start:])
		}
		if errors.Is(err, io.EOF) && p.depth == 0 && document.rootElement() != nil {
			return document, nil
		}
		if err != nil {
			return document, err
		}
	}
}

// take adds a token, with which rest starts.
func (p *parser) take(token xml.Token, rest string) (err error) {
	switch t := token.(type) {
	case xml.StartElement:
		if p.depth == 0 && p.open.rootElement() != nil {
			return errors.New("the document has a second root element")
		}
		element := &node{kind: xpath.ElementNode, name: t.Name, attributes: t.Attr}
		p.open.add(element)
		p.open = element
		p.depth++
		p.nodes += len(t.Attr)
	case xml.EndElement:
		if t.Name != p.open.name {
			return errors.New("</" + qualified(t.Name) + "> closes no open element")
		}
		p.open = p.open.parent
		p.depth--
		return nil
	case xml.CharData:
		if p.depth > 0 {
			p.open.add(&node{kind: xpath.TextNode, text: string(t), isCDATA: strings.HasPrefix(rest, "<![CDATA[")})
		} else if !isBlank(string(t)) {
			return errors.New("there is text outside the root element")
		}
	case xml.Comment:
		p.open.add(&node{kind: xpath.CommentNode, text: string(t)})
	case xml.Directive:
		if p.decoder.Entity == nil {
			p.decoder.Entity, err = entitiesOf(string(t), p.text)
		}
	}
	p.nodes++
	if p.depth > maxDepth || p.nodes > maxNodes {
		return errLimit
	}
	return err
}

func isBlank(text string) bool { return strings.Trim(text, " \t\r\n") == "" }
