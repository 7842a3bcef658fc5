package expression

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"hash"
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/config/syntax"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
)

// first is for the conversions that a parameter's type makes.
func first(_ *state, args []event.Value) event.Value { return args[0] }

func toBool(s *state, args []event.Value) event.Value {
	if text := args[0].Text(); text != "true" && text != "false" {
		return s.refuse(`it needs a bool, "true" or "false"`)
	}
	return event.Bool(isTrue(args[0]))
}

func typeName(_ *state, args []event.Value) event.Value {
	names := [...]string{abi.Null: "null", abi.True: "bool", abi.Number: "number", abi.String: "string", abi.Array: "list", abi.Object: "map"}
	return event.String(names[typeOf(args[0])])
}

// attempt evaluates an operand, and keeps its failure from counting.
func (s *state) attempt(get getter, e *event.Event) (v event.Value, ok bool) {
	earlier := s.failure
	s.failure = ""
	s.trying++
	v = get(s, e)
	s.trying--
	ok = s.failure == ""
	s.failure = earlier
	return v, ok && v.Exists()
}

// can and try take null for a failure, since a field that is missing here would be an error in Terraform.
func (c *compiler) can(_ *syntax.Call, args []operand) operand {
	c.isMetered = true
	get := args[0].asGetter()
	return operand{test: func(s *state, e *event.Event) bool {
		_, ok := s.attempt(get, e)
		return ok
	}}
}

func (c *compiler) try(_ *syntax.Call, args []operand) operand {
	c.isMetered = true
	choices := gettersOf(args)
	last := len(choices) - 1
	return operand{get: func(s *state, e *event.Event) event.Value {
		for _, choice := range choices[:last] {
			if v, ok := s.attempt(choice, e); ok {
				return v
			}
		}
		return choices[last](s, e)
	}}
}

func encodeJSON(s *state, args []event.Value) event.Value {
	return s.text(args[0].AppendJSON(s.scratch[:0]))
}

func decodeJSON(s *state, args []event.Value) event.Value {
	text := args[0].Text()
	s.afford(len(text) + elementBytes*(strings.Count(text, ",")+strings.Count(text, "[")+strings.Count(text, "{")))
	v, ok := s.arena.ParseJSON(text)
	if !ok {
		return s.refuse("the text is not JSON")
	}
	return v
}

func encodeBase64(s *state, args []event.Value) event.Value {
	return s.text(base64.StdEncoding.AppendEncode(s.scratch[:0], []byte(args[0].Text())))
}

func decodeBase64(s *state, args []event.Value) event.Value {
	decoded, err := base64.StdEncoding.AppendDecode(s.scratch[:0], []byte(args[0].Text()))
	if err != nil || !utf8.Valid(decoded) {
		return s.refuse("the text is not Base64 of UTF-8")
	}
	return s.text(decoded)
}

func encodeURL(s *state, args []event.Value) event.Value {
	return s.own(url.QueryEscape(args[0].Text()))
}

func decodeURL(s *state, args []event.Value) event.Value {
	decoded, err := url.QueryUnescape(args[0].Text())
	if err != nil || !utf8.ValidString(decoded) {
		return s.refuse("the text is not percent-encoded UTF-8")
	}
	return s.own(decoded)
}

func digestMD5(s *state, args []event.Value) event.Value    { return s.digest(md5.New(), args[0]) }
func digestSHA1(s *state, args []event.Value) event.Value   { return s.digest(sha1.New(), args[0]) }
func digestSHA256(s *state, args []event.Value) event.Value { return s.digest(sha256.New(), args[0]) }
func digestSHA512(s *state, args []event.Value) event.Value { return s.digest(sha512.New(), args[0]) }

func (s *state) digest(h hash.Hash, v event.Value) event.Value {
	h.Write([]byte(v.Text()))
	return s.text(hex.AppendEncode(s.scratch[:0], h.Sum(nil)))
}
