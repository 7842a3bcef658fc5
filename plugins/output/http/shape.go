package http

import (
	"errors"
	"strings"

	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

// shape is the option body: JSON text with holes that each event fills. It has one more text than holes.
type shape struct {
	texts [][]byte
	holes []sdk.Column
}

func newShape(s *sdk.Setup, body sdk.Value) (*shape, error) {
	sh := &shape{texts: [][]byte{nil}}
	if err := sh.add(s, body); err != nil {
		return nil, errors.New("body: " + err.Error())
	}
	return sh, nil
}

func (sh *shape) addText(text string) {
	last := &sh.texts[len(sh.texts)-1]
	*last = append(*last, text...)
}

func (sh *shape) add(s *sdk.Setup, v sdk.Value) error {
	switch {
	case v.Kind == sdk.Object:
		return sh.addObject(s, v)
	case v.Kind == sdk.Array:
		return sh.addArray(s, v)
	case v.Kind == sdk.String && strings.Contains(v.String(), "%{"):
		source, err := sourceOf(v.String())
		if err == nil {
			sh.addHole(s, source)
		}
		return err
	}
	sh.addText(string(v.AppendJSON(nil)))
	return nil
}

func (sh *shape) addObject(s *sdk.Setup, object sdk.Value) error {
	sh.addText("{")
	separator := ""
	for key, member := range object.Members() {
		sh.addText(separator)
		if err := sh.addKey(s, string(key)); err != nil {
			return err
		}
		sh.addText(":")
		if err := sh.add(s, member); err != nil {
			return err
		}
		separator = ","
	}
	sh.addText("}")
	return nil
}

// addKey fills in a key as text, even if it is one placeholder.
func (sh *shape) addKey(s *sdk.Setup, key string) error {
	if !strings.Contains(key, "%{") {
		return sh.add(s, sdk.TextOf(key))
	}
	template, err := sdk.NewTemplate(key, sdk.ForText)
	if err == nil {
		sh.addHole(s, template)
	}
	return err
}

func (sh *shape) addHole(s *sdk.Setup, source sdk.Source) {
	sh.holes = append(sh.holes, s.Read(source))
	sh.texts = append(sh.texts, nil)
}

func (sh *shape) addArray(s *sdk.Setup, array sdk.Value) error {
	sh.addText("[")
	separator := ""
	for item := range array.Items() {
		sh.addText(separator)
		if err := sh.add(s, item); err != nil {
			return err
		}
		separator = ","
	}
	sh.addText("]")
	return nil
}

// sourceOf returns the field itself for a text that is just its placeholder, so that its value keeps its type.
func sourceOf(text string) (sdk.Source, error) {
	inner := strings.TrimSuffix(strings.TrimPrefix(text, "%{"), "}")
	if len(inner) == len(text)-len("%{}") && !strings.ContainsAny(inner, "{}") && !strings.HasPrefix(inner, "+") {
		return sdk.NewField(inner)
	}
	return sdk.NewTemplate(text, sdk.ForText)
}

func (sh *shape) appendFilled(dst []byte, e sdk.Outgoing) []byte {
	for i, hole := range sh.holes {
		dst = e.Get(hole).AppendJSON(append(dst, sh.texts[i]...))
	}
	return append(dst, sh.texts[len(sh.holes)]...)
}

// appendAll fills the shape from each event, and joins the results as format says.
func (sh *shape) appendAll(dst []byte, events sdk.Events, format string) []byte {
	opening, separator, closing := "", "", ""
	switch format {
	case "json_batch":
		opening, separator, closing = "[", ",", "]"
	case "json_lines":
		separator, closing = "\n", "\n"
	}
	dst = append(dst, opening...)
	for i, e := range events {
		if i > 0 {
			dst = append(dst, separator...)
		}
		dst = sh.appendFilled(dst, e)
	}
	return append(dst, closing...)
}
