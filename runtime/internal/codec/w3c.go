package codec

import (
	"bytes"
	"cmp"
	"regexp"
)

// Logs in the W3C extended format, such as those of IIS, Exchange and CloudFront,
// name their columns in a "#Fields:" directive, which may change midway. Zeek's do much the same.

var (
	fieldsDirective = regexp.MustCompile(`^#(?i:fields)(:|\t)`)
	// openingDirective begins a block of directives wherever it stands.
	openingDirective = regexp.MustCompile(`^#(Software:|separator \\x)`)
	anyDirective     = regexp.MustCompile(`^#[A-Za-z][A-Za-z -]*:`)
)

// takeDirective reports whether a line is a directive, and so no row.
func (c *csvReader) takeDirective(line []byte) bool {
	if !c.hasHeader || !bytes.HasPrefix(line, []byte("#")) {
		return false
	}
	if name := fieldsDirective.Find(line); name != nil {
		c.takeFields(bytes.TrimSpace(line[len(name):]))
		return true
	}
	if openingDirective.Match(line) {
		c.layout.HasDirectives = true
	}
	return c.layout.HasDirectives || c.layout.Header == nil && c.titleLines < 0 && anyDirective.Match(line)
}

// takeFields makes a directive's names the header. What separates them is taken to separate the cells.
func (c *csvReader) takeFields(names []byte) {
	separator := " "
	for _, other := range []string{cmp.Or(c.separator, " "), ",", "\t"} {
		if other != " " && bytes.Contains(names, []byte(other)) {
			separator = other
		}
	}
	if separator == " " {
		names = bytes.Join(bytes.Fields(names), []byte(" "))
	}
	c.row.reset()
	c.row.add(names, []byte(separator), nil)
	c.layout.Header = c.header()
	c.layout.Separator = cmp.Or(c.separator, separator)
	c.layout.IsSettled = true
	c.layout.HasDirectives = true
}

// separatorOf returns what separates the cells of a row. Names that spaces separate may head rows that tabs do.
func (c *csvReader) separatorOf(line []byte) []byte {
	tab := []byte("\t")
	if c.separator == "" && c.layout.Separator == " " && c.layout.HasDirectives {
		if bytes.Count(line, tab) >= max(len(c.layout.Header)/2, 1) {
			return tab
		}
	}
	return []byte(c.layout.Separator)
}

// HeaderMarker returns the bytes that begin a new header, if the stream has proved to be of a kind that can change it.
func (d *Decoder) HeaderMarker() []byte {
	if d.chain == nil || d.chain.csv == nil || !d.chain.csv.layout.HasDirectives {
		return nil
	}
	marker, _ := d.charset.encoding.NewEncoder().Bytes([]byte("#Fields:")) // every charset has ASCII
	return marker
}
