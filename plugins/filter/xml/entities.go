package xml

import (
	"encoding/xml"
	"strings"
)

const (
	maxEntities = 100
	// maxExpansionBytes is how much text the entities of one document may stand for, in all.
	maxExpansionBytes = 1 << 20
)

// entitiesOf returns the text of each entity that a DOCTYPE spells out. It leaves out those
// that name a file or URL, so that a reference to one is an error. An entity may use earlier ones.
func entitiesOf(doctype, document string) (map[string]string, error) {
	entities := map[string]string{}
	room := maxExpansionBytes
	_, declarations, _ := strings.Cut(doctype, "<!ENTITY")
	for declaration := range strings.SplitSeq(declarations, "<!ENTITY") {
		name, value, ok := cutDeclaration(declaration)
		if !ok {
			continue
		}
		room -= expansionOf(value, entities)
		if room < 0 || len(entities) == maxEntities {
			return nil, errLimit
		}
		decoder := xml.NewDecoder(strings.NewReader(value))
		decoder.Entity = entities
		token, _ := decoder.RawToken()
		// One that holds markup is left out too.
		if text, _ := token.(xml.CharData); !strings.Contains(value, "<") && (len(text) > 0 || value == "") {
			entities[name] = string(text)
		}
	}
	if expansionOf(document, entities) > room {
		return nil, errLimit
	}
	return entities, nil
}

// cutDeclaration reads `name "value"`.
func cutDeclaration(declaration string) (name, value string, ok bool) {
	quote := strings.IndexAny(declaration, `"'`)
	if quote < 0 {
		return "", "", false
	}
	words := strings.Fields(declaration[:quote])
	value, _, ok = strings.Cut(declaration[quote+1:], declaration[quote:quote+1])
	if len(words) != 1 {
		return "", "", false
	}
	return words[0], value, ok
}

// expansionOf returns how many bytes the references in text stand for.
func expansionOf(text string, entities map[string]string) (size int) {
	for reference := range strings.SplitSeq(text, "&") {
		name, _, _ := strings.Cut(reference, ";")
		size += len(entities[name])
	}
	return size
}
