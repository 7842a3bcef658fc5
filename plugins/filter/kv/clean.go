package kv

import (
	"bytes"
	"errors"
	"unicode/utf8"

	"github.com/wasmpipe/wasmpipe/plugins/internal/letters"
	"github.com/wasmpipe/wasmpipe/plugins/internal/values"
	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

// cleaner trims keys or values, removes characters from them and changes their case.
type cleaner struct {
	isActive     bool
	trim, remove *class
	appendInCase func(dst, text []byte) []byte
}

func newCleaner(side, trim, remove, transform string) (c cleaner, err error) {
	c.isActive = trim != "" || remove != "" || transform != ""
	switch transform {
	case "lowercase":
		c.appendInCase = letters.AppendLower
	case "uppercase":
		c.appendInCase = letters.AppendUpper
	case "capitalize":
		c.appendInCase = letters.AppendCapitalized
	}
	if c.trim, err = newClass("trim_"+side, trim); err == nil {
		c.remove, err = newClass("remove_char_"+side, remove)
	}
	return c, err
}

// clean may append its result to buffer.
func (c *cleaner) clean(buffer *[]byte, text []byte) []byte {
	if c.trim != nil {
		text = bytes.TrimFunc(text, c.trim.has)
	}
	if start := len(*buffer); c.remove != nil {
		for _, r := range values.View(text) {
			if !c.remove.has(r) {
				*buffer = utf8.AppendRune(*buffer, r)
			}
		}
		text = (*buffer)[start:]
	}
	if start := len(*buffer); c.appendInCase != nil {
		*buffer = c.appendInCase(*buffer, text)
		text = (*buffer)[start:]
	}
	return text
}

// class is a character class. The host says, once for each character, whether that is in it.
type class struct {
	pattern *sdk.Pattern
	ascii   [utf8.RuneSelf]bool
	others  map[rune]bool
}

func newClass(option, characters string) (*class, error) {
	if characters == "" {
		return nil, nil
	}
	pattern, err := sdk.NewPattern("[" + characters + "]")
	if err != nil {
		return nil, errors.New(option + ": " + err.Error())
	}
	c := &class{pattern: pattern, others: map[rune]bool{}}
	for r := range rune(utf8.RuneSelf) {
		c.ascii[r] = c.ask(r)
	}
	return c, nil
}

func (c *class) ask(r rune) bool {
	return c.pattern.FindIn([][]byte{utf8.AppendRune(nil, r)}, 1).Statuses[0] == sdk.StatusOK
}

func (c *class) has(r rune) bool {
	if r < utf8.RuneSelf {
		return c.ascii[r]
	}
	isIn, isKnown := c.others[r]
	if !isKnown {
		isIn = c.ask(r)
		c.others[r] = isIn
	}
	return isIn
}
