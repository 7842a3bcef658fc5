// Package urldecode is the filter that undoes percent-encoding.
package urldecode

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/plugins/internal/logstash"
	"github.com/wasmpipe/wasmpipe/plugins/internal/values"
	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

type options struct {
	Field        sdk.Field `option:"field" default:"message" help:"The field to decode. Arrays and objects are decoded throughout."`
	All          bool      `option:"all_fields" default:"false" help:"Whether to decode every field."`
	Charset      string    `option:"charset" default:"UTF-8" help:"The encoding of the escaped bytes."`
	TagOnFailure []string  `option:"tag_on_failure" default:"[\"_urldecodefailure\"]" help:"Tags for an event in which a decoded value cannot be set."`
	ECS          string    `option:"ecs_compatibility" choices:"disabled,v1,v8" help:"Accepted for Logstash's sake. It changes nothing in this filter."`
}

// Register adds the filter to the module.
func Register() {
	sdk.RegisterFilter(sdk.Info{
		Name: "urldecode", Version: "1.0.0", Threadsafe: true,
		Summary:     "Undoes percent-encoding.",
		Features:    []string{abi.ServiceTextDecode},
		Unsupported: logstash.FilterAdvice(),
	}, configure)
}

type decoder struct {
	// charset is empty for UTF-8.
	charset       string
	text, escaped []byte
}

func configure(s *sdk.Setup, o *options) (sdk.Filter, error) {
	d := new(decoder)
	switch strings.ToLower(o.Charset) {
	case "utf-8", "utf8", "ascii-8bit", "binary": // the last two are Ruby's names for bytes of no charset
	default:
		if _, err := sdk.DecodeText(o.Charset, nil); err != nil {
			return nil, err
		}
		d.charset = o.Charset
	}
	fields := []sdk.Field{o.Field}
	if o.All {
		fields = nil
	}
	targets, rewriter := values.ReadOrAll(s, fields), &values.Rewriter{Change: d.decode}
	s.TagFailures(o.TagOnFailure...)
	return sdk.EachEvent(func(e sdk.Event) { targets.Rewrite(e, rewriter) }), nil
}

func (d *decoder) decode(v sdk.Value) (sdk.Value, bool) {
	if v.Kind != sdk.String || bytes.IndexByte(v.Data, '%') < 0 {
		return v, false
	}
	d.text = d.text[:0]
	pending := 0 // where the bytes that are in charset begin
	for i := 0; i < len(v.Data); i++ {
		c := v.Data[i]
		if c == '%' && i+2 < len(v.Data) && digit(v.Data[i+1])|digit(v.Data[i+2]) < 16 {
			c, i = digit(v.Data[i+1])<<4|digit(v.Data[i+2]), i+2
		} else if c >= utf8.RuneSelf && d.charset != "" {
			// Text that was not escaped is UTF-8 already.
			d.convert(pending)
			pending = len(d.text) + 1
		}
		d.text = append(d.text, c)
	}
	if d.charset != "" {
		d.convert(pending)
	} else if !utf8.Valid(d.text) {
		d.escaped = appendInspected(d.escaped[:0], d.text)
		return sdk.Text(d.escaped), true
	}
	return sdk.Text(d.text), true
}

func (d *decoder) convert(from int) {
	if from < len(d.text) {
		converted, _ := sdk.DecodeText(d.charset, d.text[from:]) // the charset has been checked
		d.text = append(d.text[:from], converted...)
	}
}

// digit returns a hex digit's value, or 16.
func digit(c byte) byte {
	switch {
	case c-'0' < 10:
		return c - '0'
	case (c|0x20)-'a' < 6:
		return (c | 0x20) - 'a' + 10
	}
	return 16
}

// appendInspected escapes text that is not UTF-8 as Logstash does, which is as inside a Ruby string.
func appendInspected(dst, text []byte) []byte {
	const hex, controls, names = "0123456789ABCDEF", "\"\\\a\b\t\n\v\f\r\x1b", `"\abtnvfre`
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		switch c, named := text[0], strings.IndexByte(controls, text[0]); {
		case named >= 0:
			dst = append(dst, '\\', names[named])
		case r == utf8.RuneError && size == 1 || c == 0x7f:
			dst = append(dst, '\\', 'x', hex[c>>4], hex[c&15])
		case c < ' ':
			dst = append(dst, '\\', 'u', '0', '0', hex[c>>4], hex[c&15])
		default:
			dst = append(dst, text[:size]...)
		}
		text = text[size:]
	}
	return dst
}
