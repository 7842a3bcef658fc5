package hcl

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
	"unicode"
)

// fitsHeredoc reports whether text has several lines, and a heredoc would keep it as it is.
func fitsHeredoc(text string) bool {
	for line := range strings.Lines(text) {
		if strings.TrimSpace(line) == "EOT" {
			return false
		}
	}
	return strings.Contains(strings.TrimSpace(text), "\n") &&
		!strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && r != '\t' && !unicode.IsGraphic(r) })
}

// quote spells text with as few escapes as the scanner allows, so that patterns stay readable.
func quote(text string) string { return `"` + escape(text, false) + `"` }

// mayBeDirective matches what the scanner could take for HCL's own %{...}.
var mayBeDirective = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`%%\{|%\{~?\s*(?:if|for|else|end(?:if|for))\b`) })

// escape returns the inside of a quoted string. All parts of one string must be spelled alike, which isPart sees to.
func escape(text string, isPart bool) string {
	doublesBraces := isPart || mayBeDirective().MatchString(text)
	doublesBackslashes := doublesBraces || !hasOnlyBareBackslashes(text)
	doublesBraces = doublesBraces || doublesBackslashes && strings.Contains(text, `\%{`)
	var out strings.Builder
	for i, r := range text {
		switch at := strings.IndexRune("\n\r\t\"", r); {
		case at >= 0:
			out.WriteString(`\` + `nrt"`[at:at+1])
		case r == '\\' && doublesBackslashes, strings.HasPrefix(text[i:], "${"), doublesBraces && strings.HasPrefix(text[i:], "%{"):
			out.WriteString(text[i:i+1] + text[i:i+1])
		case !unicode.IsGraphic(r):
			fmt.Fprintf(&out, `\U%08X`, r)
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}

// hasOnlyBareBackslashes reports whether no backslash in text would be read as the start of an escape.
func hasOnlyBareBackslashes(text string) bool {
	for _, after := range strings.Split(text, `\`)[1:] {
		if after == "" || after[0] < ' ' || after[0] > '~' || strings.IndexByte(`nrtuU"`, after[0]) >= 0 || strings.HasPrefix(after, "${") {
			return false
		}
	}
	return true
}
