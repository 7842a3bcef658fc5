package codec

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
)

const (
	tagCSVFailure = "_csvparsefailure"
	// maxRowLines is where a quote that is still open counts as a stray one.
	maxRowLines = 1000
)

type csvOptions struct {
	columns []string
	// separator is empty if each stream's first row is to show it.
	separator                             string
	quote                                 []byte
	hasHeader, generatesNames, skipsEmpty bool
	convert                               map[string]string
	target                                event.Path
	// titleLines is -1 if a title is to be recognised.
	titleLines int
}

func newCSVOptions(options event.Value) (o *csvOptions, err error) {
	o = &csvOptions{
		separator:      strings.ReplaceAll(options.Get("separator").Text(), `\t`, "\t"),
		quote:          []byte(textOption(options, "quote_char", `"`)),
		hasHeader:      options.Get("autodetect_column_names").Kind() == abi.True,
		generatesNames: options.Get("autogenerate_column_names").Kind() != abi.False,
		skipsEmpty:     options.Get("skip_empty_columns").Kind() == abi.True,
		convert:        map[string]string{},
	}
	o.titleLines, err = strconv.Atoi(textOption(options, "skip_lines", "-1"))
	if err != nil || o.titleLines < 0 && options.Get("skip_lines").Exists() {
		return nil, errors.New("skip_lines must be 0 or more")
	}
	for _, name := range options.Get("columns").All() {
		o.columns = append(o.columns, name.Text())
	}
	for name, to := range options.Get("convert").All() {
		o.convert[name] = to.Text()
	}
	switch {
	case o.hasHeader && len(o.columns) > 0:
		return nil, errors.New("give columns or autodetect_column_names, not both")
	case utf8.RuneCount(o.quote) > 1 || len(o.quote) > 0 && strings.Contains(o.separator, string(o.quote)):
		return nil, errors.New("quote_char must be one character that is not in separator, or empty for none")
	case options.Get("target").Exists():
		if o.target, err = event.ParsePath(options.Get("target").Text()); err != nil {
			return nil, fmt.Errorf("target: %w", err)
		}
	}
	return o, nil
}

// csvLayout is what a stream's first rows have shown.
type csvLayout struct {
	Separator string   `json:"separator"`
	Header    []string `json:"header,omitempty"`
	// IsSettled is false while later rows may still show that those so far were a title.
	IsSettled bool `json:"settled,omitempty"`
	IsStated  bool `json:"stated,omitempty"`
	Skipped   int  `json:"skipped,omitempty"`
	// HasDirectives says that this is a W3C log, in which no line that starts with # is a row.
	HasDirectives bool `json:"directives,omitempty"`
}

// csvReader makes an event of each row.
type csvReader struct {
	*csvOptions
	chain  *chain
	layout csvLayout
	row    csvRow
	// raw is the row as it came, in case it cannot be read.
	raw   held
	lines []rawLine
	// hasRows is true once the stream has given an event, as far as is known.
	hasRows bool
}

// rawLine is where one line of a row ends in its text, and starts in the stream.
type rawLine struct {
	end    int
	offset int64
}

func (c *csvReader) restore(saved csvLayout) {
	c.layout = saved
	c.hasRows = true
	if c.separator != "" {
		c.layout.Separator = c.separator
	}
	if !c.hasHeader {
		c.layout.Header = nil
	}
}

func (c *csvReader) take(line *item) {
	if c.raw.isOpen {
		c.chain.decoder.grow(&c.raw.item, []byte("\n"))
	} else if c.isTitle(line.text) || c.takeDirective(line.text) || isBlank(line.text) || !c.layout.IsSettled && c.learnSeparator(line.text) {
		return
	} else {
		c.raw.open(line)
		c.lines = c.lines[:0]
		c.row.reset()
	}
	c.chain.decoder.grow(&c.raw.item, line.text)
	c.raw.isCut = c.raw.isCut || line.isCut
	if c.raw.isCut {
		c.raw.isOpen = false
		c.chain.write(&c.raw.item)
		return
	}
	c.lines = append(c.lines, rawLine{len(c.raw.text), line.offset})
	c.row.add(line.text, c.separatorOf(line.text), c.quote)
	switch {
	case len(c.row.ends) > maxCells:
		c.fail()
	case !c.row.inQuotes:
		c.raw.isOpen = false
		c.takeRow()
	case line.stream != plain || c.layout.HasDirectives || len(c.lines) == maxRowLines:
		// The next line may be of another stream, and a W3C log has one row to a line.
		c.takeApart()
	}
}

func (c *csvReader) fail() {
	c.raw.isOpen = false
	c.chain.writeMessage(&c.raw.item, tagCSVFailure)
}

// takeApart gives up on a quote, and reads each line since then as a row of its own.
func (c *csvReader) takeApart() {
	whole := c.raw.item
	lines := c.lines
	if len(lines) == 1 {
		c.fail()
		return
	}
	c.raw = held{}
	c.lines = nil
	start := 0
	for _, line := range lines {
		c.take(&item{text: whole.text[start:line.end], offset: line.offset, tags: whole.tags})
		if c.raw.isOpen {
			c.fail()
		}
		start = line.end + 1
	}
}

func (c *csvReader) finish() {
	if c.raw.isOpen {
		c.takeApart()
	}
	if c.layout.Header != nil && !c.hasRows && !c.layout.HasDirectives {
		c.chain.decoder.notice().Strs("header", c.layout.Header[:min(len(c.layout.Header), 10)]).
			Msg("A CSV stream gave no event, since its only row was taken for the header: give columns if it has none")
	}
}

// isTitle reports whether a line is one of skip_lines, or else a comment above the header.
func (c *csvReader) isTitle(line []byte) bool {
	if c.layout.Skipped < c.titleLines {
		c.layout.Skipped++
		return true
	}
	isComment := c.titleLines < 0 && c.hasHeader && c.layout.Header == nil && bytes.HasPrefix(line, []byte("# "))
	if isComment {
		c.noticeTitle(string(line))
	}
	return isComment
}

func (c *csvReader) noticeTitle(title string) {
	c.chain.decoder.notice().Str("title", title[:min(len(title), 200)]).
		Msg("Skipped a title above the header of a CSV stream: write skip_lines = 0 if that line is the header")
}

// learnSeparator reports whether the line only states it, as Excel's "sep=;" does.
func (c *csvReader) learnSeparator(line []byte) bool {
	if stated, ok := bytes.CutPrefix(line, []byte("sep=")); ok && len(stated) == 1 {
		c.layout.Separator = cmp.Or(c.separator, string(stated))
		c.layout.IsStated = true
		return true
	}
	if !c.layout.IsStated {
		c.layout.Separator = cmp.Or(c.separator, c.likelySeparator(line))
	}
	return false
}

// likelySeparator prefers the comma, unless another makes more of a header, or the number of cells that columns names.
func (c *csvReader) likelySeparator(line []byte) string {
	best, bestScore := ",", 1
	for _, candidate := range [...]string{",", ";", "\t", "|"} {
		c.row.reset()
		c.row.add(line, []byte(candidate), c.quote)
		score := len(c.row.ends)
		if c.row.inQuotes {
			score++
		}
		if score == len(c.columns) {
			return candidate
		}
		if !c.hasHeader {
			score = min(score, 2)
		}
		if score > bestScore {
			best, bestScore = candidate, score
		}
	}
	return best
}

func (c *csvReader) takeRow() {
	filled := c.row.filled()
	switch {
	case filled == 0:
	case c.hasHeader && (c.layout.Header == nil || !c.layout.IsSettled && filled > 1):
		if c.layout.Header != nil {
			c.noticeTitle(c.layout.Header[0])
		}
		c.layout.Header = c.header()
		c.layout.IsSettled = filled > 1 || isBlank(c.row.cell(0)) || c.titleLines >= 0
	default:
		if c.hasHeader && filled > len(c.layout.Header) {
			c.chain.decoder.notice().Msg("A CSV row has more cells than its header: set skip_lines if there are lines above the header")
		}
		if !c.repeatsNames() {
			c.hasRows = true
			c.chain.out.AppendBuilt(c.raw.offset, c.appendEvent)
			c.chain.sendIfLarge()
		}
		c.layout.IsSettled = c.layout.IsSettled || c.hasHeader || len(c.row.ends) > 1
	}
}

// header names the columns after the row. Blank and repeated names would lose cells, so those get numbers.
func (c *csvReader) header() []string {
	names, seen := make([]string, len(c.row.ends)), map[string]bool{}
	for i := range names {
		name := string(bytes.TrimSpace(c.row.cell(i)))
		for seen[name] && name != "" {
			name += "_" + strconv.Itoa(i+1)
		}
		names[i] = name
		seen[name] = true
	}
	return names
}

func (c *csvReader) names() []string {
	if c.hasHeader {
		return c.layout.Header
	}
	return c.columns
}

func (c *csvReader) repeatsNames() bool {
	names := c.names()
	if len(names) != len(c.row.ends) || len(names) == 1 && c.layout.IsSettled {
		return false
	}
	for i, name := range names {
		if !strings.EqualFold(name, event.View(bytes.TrimSpace(c.row.cell(i)))) {
			return false
		}
	}
	return true
}

func (c *csvReader) appendEvent(data []byte) []byte {
	data = appendExtras(append(data, '{'), &c.raw.item, "")
	for _, key := range c.target {
		data = append(event.AppendQuoted(data, key), ":{"...)
	}
	names := c.names()
	for i := range c.row.ends {
		name, cell := "", event.View(c.row.cell(i))
		if i < len(names) {
			name = names[i]
		}
		if name == "" && c.generatesNames && (cell != "" || len(names) == 0) {
			name = "column" + strconv.Itoa(i+1)
		}
		if name != "" && (cell != "" || !c.skipsEmpty) {
			data = append(appendCell(append(event.AppendQuoted(data, name), ':'), cell, c.convert[name]), ',')
		}
	}
	for range len(c.target) + 1 {
		data = closeObject(data)
	}
	return data
}

// appendCell converts a cell if it is of that type, and otherwise leaves it text.
func appendCell(data []byte, cell, to string) []byte {
	switch trimmed := strings.TrimSpace(cell); to {
	case "integer":
		if n, err := strconv.ParseInt(trimmed, 10, 64); err == nil {
			return strconv.AppendInt(data, n, 10)
		} else if event.IsNumber(trimmed) && !strings.ContainsAny(trimmed, ".eE") {
			return append(data, trimmed...)
		}
	case "float":
		if f, err := strconv.ParseFloat(trimmed, 64); err == nil && !math.IsInf(f, 0) && !math.IsNaN(f) {
			return abi.AppendFloat(data, f)
		}
	case "boolean":
		if lower := strings.ToLower(trimmed); slices.Contains([]string{"true", "false"}, lower) {
			return append(data, lower...)
		}
	}
	return event.AppendQuoted(data, cell)
}
