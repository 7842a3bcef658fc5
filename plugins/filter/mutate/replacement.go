package mutate

import (
	"bytes"
	"errors"
	"slices"

	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

// replacement is the third item of a gsub triple, in Ruby's syntax. It aliases that text.
type replacement struct {
	pieces []piece
	groups []sdk.Group
}

type piece struct {
	kind  pieceKind
	text  []byte // a literal, or a group's name
	group int
}

type pieceKind uint8

const (
	literal pieceKind = iota
	numberedGroup
	namedGroup
	lastGroup
	beforeMatch
	afterMatch
)

func (r *replacement) parse(text []byte, groups []sdk.Group) (err error) {
	r.pieces, r.groups = r.pieces[:0], groups
	for len(text) > 0 && err == nil {
		size := bytes.IndexByte(text[:len(text)-1], '\\')
		if size < 0 {
			size = len(text)
		}
		next := piece{text: text[:size]}
		if size == 0 {
			next, size, err = r.parseEscape(text)
		}
		r.pieces, text = append(r.pieces, next), text[size:]
	}
	return err
}

func (r *replacement) parseEscape(text []byte) (p piece, size int, err error) {
	switch c := text[1]; {
	case c == '0' || c == '&':
		return piece{kind: numberedGroup}, 2, nil
	case c >= '1' && c <= '9':
		// Ruby gives nothing for a number once any group has a name.
		if int(c-'0') >= len(r.groups) || slices.ContainsFunc(r.groups, func(g sdk.Group) bool { return g.Name != "" }) {
			return piece{}, 2, nil
		}
		return piece{kind: numberedGroup, group: int(c - '0')}, 2, nil
	case c == '+':
		return piece{kind: lastGroup}, 2, nil
	case c == '`':
		return piece{kind: beforeMatch}, 2, nil
	case c == '\'':
		return piece{kind: afterMatch}, 2, nil
	case c == '\\':
		return piece{text: text[:1]}, 2, nil
	case c == 'k' && len(text) > 2 && text[2] == '<':
		name, _, closed := bytes.Cut(text[3:], []byte(">"))
		if !closed || len(name) == 0 || !slices.ContainsFunc(r.groups, func(g sdk.Group) bool { return g.Name == string(name) }) {
			return piece{}, 0, errors.New(`the replacement has a \k<name> that names no group`)
		}
		return piece{kind: namedGroup, text: name}, len(name) + len(`\k<>`), nil
	}
	return piece{text: text[:2]}, 2, nil
}

// appendTo appends the replacement for one match, whose groups lie at spans in subject.
func (r *replacement) appendTo(dst, subject []byte, spans []int32) []byte {
	for i := range r.pieces {
		switch p := &r.pieces[i]; p.kind {
		case literal:
			dst = append(dst, p.text...)
		case beforeMatch:
			dst = append(dst, subject[:spans[0]]...)
		case afterMatch:
			dst = append(dst, subject[spans[1]:]...)
		default:
			if group := r.groupOf(p, spans); group >= 0 && spans[2*group] >= 0 {
				dst = append(dst, subject[spans[2*group]:spans[2*group+1]]...)
			}
		}
	}
	return dst
}

// groupOf returns the group that p stands for in a match, or -1. Of several that fit, the last to take part wins.
func (r *replacement) groupOf(p *piece, spans []int32) int {
	if p.kind == numberedGroup {
		return p.group
	}
	for group := len(r.groups) - 1; group > 0; group-- {
		if spans[2*group] >= 0 && (p.kind == lastGroup || r.groups[group].Name == string(p.text)) {
			return group
		}
	}
	return -1
}
