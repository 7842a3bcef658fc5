package syslog

import (
	"slices"
	"strings"

	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
)

// element is one [id name="value" ...] of RFC 5424's structured data.
type element struct {
	id     string
	params []param
}

type param struct{ name, value string }

var unescaper = strings.NewReplacer(`\"`, `"`, `\\`, `\`, `\]`, `]`)

func parseElements(text string) (elements []element, rest string, ok bool) {
	places := map[string]int{}
	for strings.HasPrefix(text, "[") {
		end := strings.IndexAny(text, " ]")
		if end < 2 || strings.ContainsAny(text[:end], `="`) {
			return nil, "", false
		}
		e := element{id: text[1:end]}
		for text = text[end:]; !strings.HasPrefix(text, "]"); {
			name, quoted, ok := strings.Cut(text, `="`)
			end = closingQuote(quoted)
			if !ok || end < 0 || !strings.HasPrefix(name, " ") || strings.ContainsAny(name[1:], " ]") {
				return nil, "", false
			}
			e.params = append(e.params, param{name[1:], unescaper.Replace(quoted[:end])})
			text = quoted[end+1:]
		}
		if place, isRepeated := places[e.id]; isRepeated {
			elements[place].params = append(elements[place].params, e.params...)
		} else {
			places[e.id] = len(elements)
			elements = append(elements, e)
		}
		text = text[1:]
	}
	return elements, text, len(elements) > 0
}

func closingQuote(text string) int {
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '"':
			return i
		}
	}
	return -1
}

// appendElements writes an object of objects. A repeated name gives an array.
func appendElements(data []byte, elements []element) []byte {
	for i, e := range elements {
		data = append(appendKey(append(data, "{,"[min(i, 1)]), e.id), '{')
		slices.SortStableFunc(e.params, func(a, b param) int { return strings.Compare(a.name, b.name) })
		for j, p := range e.params {
			repeats := j > 0 && e.params[j-1].name == p.name
			isRepeated := j+1 < len(e.params) && e.params[j+1].name == p.name
			if j > 0 {
				data = append(data, ',')
			}
			if !repeats {
				data = appendKey(data, p.name)
				if isRepeated {
					data = append(data, '[')
				}
			}
			data = event.AppendQuoted(data, p.value)
			if repeats && !isRepeated {
				data = append(data, ']')
			}
		}
		data = append(data, '}')
	}
	return append(data, '}')
}
