package hcl

import (
	"bytes"
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
)

// HCL rejects %{IP:client} and \d, and rewriting them would shift every later
// position. So the scanner decodes the text of strings itself and hands HCL a
// copy of the file, of the same length, with the troublesome bytes masked. After
// parsing, the decoded text is put back by position.

const (
	mask          = '_'
	heredocAdvice = "write it in a heredoc (<<EOT, the text, then EOT on a line of its own), which is taken exactly as written"
)

var (
	heredocStart  = regexp.MustCompile(`^<<(-?)([\pL_][\pL\pN_-]*)([ \t]*)\n`)
	directiveOpen = regexp.MustCompile(`^%\{~?\s*(?:if[\s(!]|for\s+[\pL_][\pL\pN_-]*\s*(?:,|\sin\b))`)
	directiveRest = regexp.MustCompile(`^%\{~?\s*(?:else|endif|endfor)\s*~?\}`)
	directiveEnd  = regexp.MustCompile(`%\{~?\s*end(?:if|for)\s*~?\}`)
)

// literal is a stretch of a string between its quotes and interpolations.
type literal struct {
	start, end int
	text       string
}

// literals are in source order.
type literals []literal

// at returns the decoded text of the first literal that overlaps a range.
func (all literals) at(r hcl.Range) (string, bool) {
	i := sort.Search(len(all), func(i int) bool { return all[i].end > r.Start.Byte })
	if i == len(all) || all[i].start >= r.End.Byte {
		return "", false
	}
	return all[i].text, true
}

// scanner finds and decodes the strings of a file.
type scanner struct {
	text, masked []byte
	at           int
	literals     literals
	fail         func(start, end int, format string, args ...any)
	// broken says that there is no point in parsing.
	broken bool
	// lastEnd is where the last %{endif} or %{endfor} of the file starts.
	lastEnd int
}

func (s *scanner) scan() {
	s.masked = bytes.Clone(s.text)
	if ends := directiveEnd.FindAllIndex(s.text, -1); ends != nil {
		s.lastEnd = ends[len(ends)-1][0]
	}
	s.code(0)
}

func (s *scanner) sees(prefix string) bool {
	return len(s.text)-s.at >= len(prefix) && string(s.text[s.at:s.at+len(prefix)]) == prefix
}

func (s *scanner) skipPast(end string) {
	if i := bytes.Index(s.text[s.at:], []byte(end)); i >= 0 {
		s.at += i + len(end)
	} else {
		s.at = len(s.text)
	}
}

func (s *scanner) abort(start, end int, format string, args ...any) {
	if !s.broken {
		s.fail(start, end, format, args...)
	}
	s.at = len(s.text)
	s.broken = true
}

// code scans to the end of the file or, inside depth strings, past the brace that ends an interpolation.
func (s *scanner) code(depth int) {
	for braces := 0; s.at < len(s.text); {
		switch c := s.text[s.at]; {
		case c == '"':
			s.quoted(depth + 1)
		case c == '#' || s.sees("//"):
			s.skipPast("\n")
		case s.sees("/*"):
			s.at += 2
			s.skipPast("*/")
		case s.sees("<<") && !s.sees("<<<"):
			s.heredoc()
		default:
			s.at++
			switch c {
			case '{':
				braces++
			case '}':
				braces--
				if braces < 0 && depth > 0 {
					return
				}
			}
		}
	}
}

// spellings records which ways of writing a quoted string has used.
type spellings struct {
	bareEscape, doubleBackslash, bareBrace, doubleBrace, slashBrace bool
}

func (u spellings) ambiguity() string {
	switch {
	case u.slashBrace:
		return `holds \\%{`
	case u.bareBrace && u.doubleBrace:
		return "mixes %{ with %%{"
	case u.bareEscape && u.doubleBackslash:
		return `mixes \\ with a backslash that is no escape`
	}
	return ""
}

func (s *scanner) quoted(depth int) {
	open := s.at
	if depth > maxNesting {
		s.abort(open, open+1, "this nests deeper than %d", maxNesting)
		return
	}
	s.at++
	var used spellings
	// text is the decoded form of the literal that began at start.
	var text []byte
	start := s.at
	hasDirective := false
	for {
		switch {
		case s.at == len(s.text) || s.text[s.at] == '\n':
			s.abort(open, s.at, "this string has no closing quote; for text of several lines, use a heredoc")
			return
		case s.text[s.at] == '"':
			s.keep(start, text)
			s.at++
			if why := used.ambiguity(); why != "" {
				s.fail(open, s.at, "this string is ambiguous, since it %s: %s", why, heredocAdvice)
			}
			return
		case s.sees("${") || s.sees("%{") && s.seesDirective(hasDirective):
			hasDirective = hasDirective || s.sees("%")
			s.keep(start, text)
			s.at += 2
			s.code(depth)
			start = s.at
			text = nil
		default:
			text = s.character(text, &used)
		}
	}
}

// seesDirective tells %{if x}...%{endif} from a field or pattern that is named like a keyword.
func (s *scanner) seesDirective(isInside bool) bool {
	return s.at < s.lastEnd && directiveOpen.Match(s.text[s.at:]) || isInside && directiveRest.Match(s.text[s.at:])
}

// character decodes the next character or escape of a quoted string.
func (s *scanner) character(text []byte, used *spellings) []byte {
	size := 1
	switch {
	case s.sees("%%{") || s.sees("$${"):
		used.doubleBrace = used.doubleBrace || s.sees("%")
		text = append(text, s.text[s.at], '{')
		size = 3
	case s.sees(`\`) && s.at+1 < len(s.text) && s.text[s.at+1] != '\n':
		text, size = s.escape(text, used)
	default:
		used.bareBrace = used.bareBrace || s.sees("%{")
		text = append(text, s.text[s.at])
	}
	s.mask(s.at, s.at+size)
	s.at += size
	return text
}

func (s *scanner) escape(text []byte, used *spellings) (_ []byte, size int) {
	selector := s.text[s.at+1]
	if i := strings.IndexByte(`nrt"\`, selector); i >= 0 {
		used.doubleBackslash = used.doubleBackslash || selector == '\\'
		used.slashBrace = used.slashBrace || s.sees(`\\%{`)
		return append(text, "\n\r\t\"\\"[i]), 2
	}
	r, size := unicodeEscape(s.text[s.at:])
	if size == 0 {
		used.bareEscape = true
		return append(text, '\\', selector), 2
	}
	// JSON writes characters past U+FFFF as two escapes.
	low, lowSize := unicodeEscape(s.text[s.at+size:])
	if pair := utf16.DecodeRune(r, low); pair != unicode.ReplacementChar {
		r = pair
		size += lowSize
	}
	if !utf8.ValidRune(r) {
		s.fail(s.at, s.at+size, "this escape is not a Unicode character")
	}
	return utf8.AppendRune(text, r), size
}

// unicodeEscape returns size 0 unless text starts with \uXXXX or \UXXXXXXXX.
func unicodeEscape(text []byte) (r rune, size int) {
	if bytes.HasPrefix(text, []byte(`\u`)) {
		size = 6
	} else if bytes.HasPrefix(text, []byte(`\U`)) {
		size = 10
	}
	if size == 0 || size > len(text) {
		return 0, 0
	}
	n, err := strconv.ParseUint(string(text[2:size]), 16, 32)
	if err != nil {
		return 0, 0
	}
	return rune(min(n, unicode.MaxRune+1)), size
}

func (s *scanner) mask(start, end int) {
	for i := start; i < end; i++ {
		if strings.IndexByte("\\\"%$\r", s.text[i]) >= 0 {
			s.masked[i] = mask
		}
	}
}

// keep records the text from start to here, less the space that ${~ and ~} strip.
func (s *scanner) keep(start int, text []byte) {
	if bytes.HasSuffix(s.text[:start], []byte("~}")) {
		text = bytes.TrimLeftFunc(text, unicode.IsSpace)
	}
	if s.sees("${~") || s.sees("%{~") {
		text = bytes.TrimRightFunc(text, unicode.IsSpace)
	}
	if start < s.at {
		s.literals = append(s.literals, literal{start, s.at, string(text)})
	}
}

// heredoc scans the heredoc that starts here.
func (s *scanner) heredoc() {
	opening := heredocStart.FindSubmatch(s.text[s.at:])
	open := s.at
	if opening == nil {
		s.abort(open, open+2, "a heredoc starts with <<EOT or <<-EOT, and nothing may follow on that line")
		return
	}
	start := open + len(opening[0])
	// HCL allows no spaces after the name, so it gets them before the <<.
	spaces := opening[3]
	copy(s.masked[open:], spaces)
	copy(s.masked[open+len(spaces):], s.text[open:start-1-len(spaces)])
	var lines []string
	for s.at = start; s.at < len(s.text); {
		end := s.at
		s.skipPast("\n")
		line := s.text[end:s.at]
		if !bytes.Equal(bytes.TrimSpace(line), opening[2]) {
			lines = append(lines, strings.TrimSuffix(string(line), "\n"))
			continue
		}
		if len(spaces) > 0 && trailingSpace(string(line)) != "" && !unpad(lines, string(spaces)) {
			s.fail(open, start-1, "every line of this heredoc ends in spaces, which would be part of its text: remove those that are not meant")
		}
		if len(opening[1]) > 0 {
			unindent(lines)
		}
		s.mask(start, end)
		s.literals = append(s.literals, literal{start, end, strings.Join(lines, "\n")})
		return
	}
	s.abort(open, start-1, "this heredoc never ends: %s must stand on a line of its own", opening[2])
}

func trailingSpace(line string) string {
	line = strings.TrimSuffix(line, "\n")
	return line[len(strings.TrimRight(line, " \t")):]
}

// unpad is for a heredoc whose first and last lines end in spaces. If all its other lines
// do too, they were added by copying the text, and it removes them. It reports false
// if their widths differ, since some of the spaces may then be meant.
func unpad(lines []string, padding string) bool {
	if slices.ContainsFunc(lines, func(line string) bool { return trailingSpace(line) == "" }) {
		return true
	}
	if slices.ContainsFunc(lines, func(line string) bool { return trailingSpace(line) != padding }) {
		return false
	}
	for i, line := range lines {
		lines[i] = strings.TrimSuffix(line, padding)
	}
	return true
}

// unindent removes the indentation that all lines with text share.
func unindent(lines []string) {
	indent := func(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }
	shared := -1
	for _, line := range lines {
		if n := indent(line); n < len(line) && (shared < 0 || n < shared) {
			shared = n
		}
	}
	for i, line := range lines {
		lines[i] = line[min(max(shared, 0), len(line)):]
	}
}
