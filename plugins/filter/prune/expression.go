package prune

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

// expression is a name or pattern, which with interpolate may differ from event to event.
type expression struct {
	// constant is nil if column has the text.
	constant []byte
	column   sdk.Column
	pattern  *sdk.Pattern
}

// compiler makes expressions, and keeps the first error.
type compiler struct {
	setup        *sdk.Setup
	interpolates bool
	isDynamic    bool
	err          error
}

func (c *compiler) text(text string) *expression {
	if !c.interpolates || !strings.Contains(text, "%{") {
		return &expression{constant: append([]byte{}, text...)}
	}
	template, err := sdk.NewTemplate(text, sdk.ForText)
	c.isDynamic, c.err = true, cmp.Or(c.err, err)
	return &expression{column: c.setup.Read(template)}
}

func (c *compiler) patterns(option string, texts ...string) (all []*expression) {
	for _, text := range texts {
		x := c.text(text)
		all = append(all, x)
		if x.constant == nil {
			continue
		}
		var err error
		if x.pattern, err = sdk.NewPattern(text); err != nil && c.err == nil {
			c.err = errors.New(option + ": " + err.Error())
		}
	}
	return all
}

func (x *expression) textIn(e sdk.Event) []byte {
	if x.constant != nil {
		return x.constant
	}
	return e.Get(x.column).Data
}

// find fails the event if it cannot tell, since the field might be one that must not get out.
func (x *expression) find(e sdk.Event, texts [][]byte) []sdk.Status {
	pattern := x.pattern
	if pattern == nil {
		var err error
		if pattern, err = sdk.TemporaryPattern(x.textIn(e)); err != nil {
			e.Fail("an interpolated pattern is malformed: " + err.Error())
			return make([]sdk.Status, len(texts))
		}
	}
	statuses := pattern.FindIn(texts, 1).Statuses
	if slices.Contains(statuses, sdk.StatusTimeout) {
		e.Fail("a pattern used up its step budget")
	}
	return statuses
}
