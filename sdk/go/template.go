package sdk

import (
	"strings"

	"github.com/wasmpipe/wasmpipe/abi"
)

// Template is text with %{field} and %{+time} in it, which the host expands for
// each event. As an option's type, it takes such text.
type Template struct {
	handle uint32
	source string
}

// Use says what a template's text is for.
type Use string

const (
	// ForText leaves the placeholder of a missing field as written.
	ForText Use = "text"
	// ForName gives a Missing value if any field is missing.
	ForName Use = "name"
	// ForPath is ForName, with each field kept within one name of a file path.
	ForPath Use = "path"
	// ForURL is ForName, with each field percent-encoded.
	ForURL Use = "url"
)

// NewTemplate compiles a template. Call it while configuring.
func NewTemplate(text string, use Use) (Template, error) {
	r := newRequest()
	r.String(text)
	r.String(string(use))
	reply, err := call(abi.ServiceTemplateCompile)
	if err != nil {
		return Template{}, err
	}
	return Template{reply.handle(), text}, nil
}

// For returns the same template for another use. Call it while configuring.
func (t Template) For(use Use) Template {
	other, err := NewTemplate(t.source, use)
	if err != nil {
		panic(err.Error())
	}
	return other
}

// IsSet reports whether t is a template at all, which an option that was left out is not.
func (t Template) IsSet() bool { return t.handle != 0 }

// IsConstant reports whether t is the same for every event.
func (t Template) IsConstant() bool { return !strings.Contains(t.source, "%{") }

// String returns the template as written.
func (t Template) String() string { return t.source }

func (t Template) appendTo(b *abi.Buffer) { b.Handle(t.handle) }
