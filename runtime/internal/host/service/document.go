package service

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/host/wire"
)

// yamlExpansion is about how many bytes of memory the library needs for one of text.
const yamlExpansion = 16

func decodeText(s *Session, r request) error {
	label := r.view()
	charset, err := htmlindex.Get(label)
	if err != nil {
		return refused(fmt.Errorf("charset %q is not supported: write a name such as UTF-8, windows-1252 or Shift_JIS", label))
	}
	mark := s.reply.Begin(abi.String)
	s.reply, _, err = transform.Append(unicode.BOMOverride(charset.NewDecoder()), s.reply, r.next().Data)
	s.reply.End(mark)
	return refused(err)
}

func parseDocument(s *Session, r request) error {
	format := r.view()
	text := []byte(r.view())
	defer s.checkLimits()
	switch format {
	case "json":
		return refused(s.appendJSONDocument(text))
	case "csv":
		return refused(s.appendCSVDocument(text))
	case "yaml":
		if len(text) > s.plugin.Budget/yamlExpansion {
			return refused(fmt.Errorf("YAML above %d bytes needs a higher memory limit", s.plugin.Budget/yamlExpansion))
		}
		var root yaml.Node
		if err := yaml.Unmarshal(text, &root); err != nil {
			return refused(err)
		}
		return refused(s.appendYAML(&root, 0))
	}
	return refused(fmt.Errorf("there is no format %q", format))
}

func (s *Session) appendJSONDocument(text []byte) error {
	s.checkExpansion(abi.JSON, event.View(text))
	if v, ok := s.scratch.ParseJSON(event.View(text)); ok {
		wire.Append(&s.reply, v)
		return nil
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text, new(json.RawMessage))); ok {
		return fmt.Errorf("line %d: %w", 1+bytes.Count(text[:syntax.Offset], []byte("\n")), syntax)
	}
	return fmt.Errorf("it nests deeper than %d", event.MaxDepth)
}

func (s *Session) appendCSVDocument(text []byte) error {
	endLinesWithLF(text)
	separator, text := separatorOf(text)
	rows := s.reply.Begin(abi.Array)
	defer s.reply.End(rows)
	return eachRow(text, separator, func(row []string) {
		cells := s.reply.Begin(abi.Array)
		for _, cell := range row {
			s.reply.String(cell)
		}
		s.reply.End(cells)
		s.checkReply()
	})
}

// endLinesWithLF replaces each lone CR outside quotes, which encoding/csv takes for text.
func endLinesWithLF(text []byte) {
	isQuoted := false
	for i, c := range text {
		if c == '"' {
			isQuoted = !isQuoted
		} else if c == '\r' && !isQuoted && !bytes.HasPrefix(text[i+1:], []byte("\n")) {
			text[i] = '\n'
		}
	}
}

// separatorOf returns what a first line such as "sep=;" names, or else the first of those that split the most rows.
func separatorOf(text []byte) (best rune, rows []byte) {
	line, _, _ := bytes.Cut(text, []byte("\n"))
	if named, ok := bytes.CutPrefix(bytes.TrimSuffix(line, []byte("\r")), []byte("sep=")); ok && len(named) == 1 {
		return rune(named[0]), text[len(line):] // the line end stays, so that errors count lines rightly
	}
	best, bestCount := ',', 0
	for _, separator := range ",;\t|" {
		count := 0
		if bytes.ContainsRune(text, separator) {
			_ = eachRow(text, separator, func(row []string) { count += min(len(row)-1, 1) }) // the wrong separator may give an error
		}
		if count > bestCount {
			best, bestCount = separator, count
		}
	}
	return best, text
}

func eachRow(text []byte, separator rune, take func([]string)) error {
	rows := csv.NewReader(bytes.NewReader(text))
	rows.Comma = separator
	rows.FieldsPerRecord = -1
	rows.ReuseRecord = true
	for {
		row, err := rows.Read()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		take(row)
	}
}

func (s *Session) appendYAML(node *yaml.Node, depth int) error {
	s.spend(editWork)
	s.checkReply()
	if depth > event.MaxDepth {
		return fmt.Errorf("line %d: it nests deeper than %d", node.Line, event.MaxDepth)
	}
	switch node.Kind {
	case yaml.DocumentNode:
		return s.appendYAML(node.Content[0], depth)
	case yaml.AliasNode:
		return s.appendYAML(node.Alias, depth+1)
	case yaml.MappingNode:
		defer s.reply.End(s.reply.Begin(abi.Object))
		return s.appendYAMLMembers(node, depth)
	case yaml.SequenceNode:
		defer s.reply.End(s.reply.Begin(abi.Array))
		for _, item := range node.Content {
			if err := s.appendYAML(item, depth+1); err != nil {
				return err
			}
		}
		return nil
	}
	switch tag := node.ShortTag(); {
	case node.IsZero() || tag == "!!null":
		s.reply.Null()
	case tag == "!!bool":
		s.reply.Bool(strings.EqualFold(node.Value, "true"))
	case (tag == "!!int" || tag == "!!float") && event.IsNumber(node.Value):
		s.reply.Value(abi.Value{Kind: abi.Number, Data: []byte(node.Value)})
	default:
		s.reply.String(node.Value)
	}
	return nil
}

func (s *Session) appendYAMLMembers(node *yaml.Node, depth int) (err error) {
	for pair := node.Content; len(pair) >= 2 && err == nil; pair = pair[2:] {
		key, member := pair[0], pair[1]
		switch {
		case key.Kind != yaml.ScalarNode:
			err = fmt.Errorf("line %d: a key must be text or a number", key.Line)
		case key.ShortTag() == "!!merge" && member.Kind == yaml.AliasNode && member.Alias.Kind == yaml.MappingNode && depth < event.MaxDepth:
			s.spend(editWork)
			err = s.appendYAMLMembers(member.Alias, depth+1)
		default:
			s.reply.String(key.Value)
			err = s.appendYAML(member, depth+1)
		}
	}
	return err
}
