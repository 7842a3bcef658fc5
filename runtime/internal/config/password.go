package config

import (
	"bytes"
	"regexp"
)

const (
	// passwordText runs to the last @ of a string, since a password may hold anything.
	passwordText = `(?:\$\{[^}\n]*\}|[^"\\\n]|\\.)*`
	// bareUser has no opening bracket, which tells it from the start of a pattern.
	bareUser = `(?:\$\{[^}\n]*\}|[^\s"=:{(\[])*`
	// atHost is an @ with the start of a host after it.
	atHost = `@[\pL\pN_\[$]`
	// filler takes the place of text that only looks like part of a URL.
	filler = "\x00"
)

var (
	urlPassword = regexp.MustCompile(`://(?:\$\{[^}\n]*\}|[^/:"\n])*:(` + passwordText + `)@`)
	// barePasswords are for user:password@host without a scheme. A colon with a space
	// after it is prose. The password may hold spaces only where the URL starts a string.
	barePasswords = []*regexp.Regexp{
		regexp.MustCompile(`(?:^|["'=])\s*` + bareUser + `:((?:\$\{[^}\n]*\}|[^\s"\\]|\\.)` + passwordText + `)` + atHost),
		regexp.MustCompile(`\s` + bareUser + `:([^\s"]+)` + atHost),
	}
	// fieldSyntax is a grok pattern, a sprintf placeholder or a field such as [@metadata] or @timestamp.
	fieldSyntax = regexp.MustCompile(`%\{[\w@\[\]:.+ -]+\}|\[@[\w.-]+\]|[\s"']@(?:metadata|timestamp|version)\b`)
)

// passwordsIn returns where the passwords of URLs start and end.
func passwordsIn(text []byte) (spans [][2]int) {
	if !bytes.ContainsRune(text, '@') {
		return nil
	}
	// The colons and @s of field syntax separate nothing.
	text = fieldSyntax.ReplaceAllFunc(text, func(match []byte) []byte {
		if match[0] == '%' || match[0] == '[' {
			return bytes.Repeat([]byte(filler), len(match))
		}
		return bytes.Replace(match, []byte("@"), []byte(filler), 1)
	})
	for _, match := range urlPassword.FindAllSubmatchIndex(text, -1) {
		if len(bytes.Trim(text[match[2]:match[3]], filler)) > 0 {
			spans = append(spans, [2]int{match[2], match[3]})
		}
	}
	for _, pattern := range barePasswords {
		for _, match := range pattern.FindAllSubmatchIndex(text, -1) {
			// After the colon comes // in a URL with a scheme, and a placeholder in a pattern.
			password := text[match[2]:match[3]]
			if !bytes.HasPrefix(password, []byte("//")) && !bytes.HasPrefix(password, []byte(filler)) {
				spans = append(spans, [2]int{match[2], match[3]})
			}
		}
	}
	return spans
}
