// Package csv is the filter that reads one row of CSV.
package csv

import (
	"bytes"
	"errors"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/wasmpipe/wasmpipe/plugins/internal/logstash"
	"github.com/wasmpipe/wasmpipe/plugins/internal/reference"
	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

type options struct {
	Source           sdk.Field       `option:"source" default:"message" help:"The field that holds the row."`
	Target           sdk.Field       `option:"target" help:"The field to put the cells under."`
	Columns          []string        `option:"columns" help:"The names of the columns."`
	Separator        string          `option:"separator" default:"," help:"The text between cells."`
	Quote            string          `option:"quote_char" default:"\"" help:"The character that quotes a cell. The four characters \\x00 turn quoting off."`
	Generate         bool            `option:"autogenerate_column_names" default:"true" help:"Whether cells without a name are kept, as column1, column2 and so on."`
	Detect           bool            `option:"autodetect_column_names" default:"false" help:"Whether the first row names the columns. That makes the filter not threadsafe."`
	SkipHeader       bool            `option:"skip_header" default:"false" help:"Whether to drop a row that equals the names of the columns."`
	SkipEmptyColumns bool            `option:"skip_empty_columns" default:"false" help:"Whether to leave out empty cells."`
	SkipEmptyRows    bool            `option:"skip_empty_rows" default:"false" help:"Whether an empty row is tagged _csvskippedemptyfield, and not as a failure."`
	Convert          sdk.Map[string] `option:"convert" choices:"integer,float,boolean,date,date_time" help:"Types by column. A cell that does not fit stays text."`
	ECS              string          `option:"ecs_compatibility" choices:"disabled,v1,v8" help:"Accepted for Logstash's sake. It changes nothing in this filter."`
}

// Register adds the filter to the module.
func Register() {
	sdk.RegisterFilter(sdk.Info{
		Name: "csv", Version: "1.0.0", Threadsafe: true,
		Summary:     "Reads one row of CSV.",
		Unsupported: logstash.FilterAdvice(),
	}, configure)
}

type filter struct {
	*options
	source sdk.Column
	row    row
	// columns has those that are named, and then the numbered ones that rows have needed.
	columns      []column
	named        int
	dates, times sdk.TimeParser
	job          sdk.Jobs
	text         []byte
}

type column struct {
	name, kind string
	// field is unset for a column that is left out.
	field sdk.Field
}

// maxKeptColumns bounds what one long row leaves behind.
const maxKeptColumns = 1024

func configure(s *sdk.Setup, o *options) (_ sdk.Filter, err error) {
	f := &filter{options: o, source: s.Read(o.Source), row: row{separator: []byte(strings.ReplaceAll(o.Separator, `\t`, "\t")), quote: []byte(o.Quote)}}
	if o.Quote == `\x00` {
		f.row.quote = []byte{0}
	}
	if utf8.RuneCount(f.row.quote) != 1 || o.Separator == "" || bytes.Contains(f.row.separator, f.row.quote) {
		return nil, errors.New("quote_char must be one character, and separator some other text")
	}
	for i, name := range o.Columns {
		f.columns = append(f.columns, f.newColumn(i, name, reference.CompileBeneath))
	}
	f.named = len(f.columns)
	if o.Detect && f.named == 0 {
		s.Stateful()
	}
	if slices.ContainsFunc(o.Convert, func(c sdk.Entry[string]) bool { return strings.HasPrefix(c.Value, "date") }) {
		f.dates, f.times, err = newTimeParsers()
	}
	s.TagFailures("_csvparsefailure")
	return sdk.EachEvent(f.run), err
}

func (f *filter) newColumn(i int, name string, beneath func(sdk.Field, string) sdk.Field) column {
	if name == "" && !f.Generate {
		return column{}
	}
	c := column{name: name}
	if name == "" {
		name = "column" + strconv.Itoa(i+1)
	}
	for _, conversion := range f.Convert {
		if conversion.Key == name {
			c.kind = conversion.Value
		}
	}
	c.field = beneath(f.Target, name)
	return c
}

func uncompiled(base sdk.Field, name string) sdk.Field { return reference.Beneath(base, []byte(name)) }

func (f *filter) run(e sdk.Event) {
	source := e.Get(f.source)
	source.Data = bytes.TrimPrefix(source.Data, []byte("\uFEFF")) // a spreadsheet's first row
	switch isEmpty := source.Kind == sdk.String && len(source.Data) == 0; {
	case source.Kind <= sdk.False:
		e.Unmatched()
	case isEmpty && f.SkipEmptyRows:
		e.Tag("_csvskippedemptyfield")
		e.Unmatched()
	case isEmpty || source.Kind != sdk.String || !f.row.parse(source.Data):
		e.Fail("the source is not a row of CSV")
	case f.Detect && f.named == 0:
		f.columns = f.columns[:0]
		for i, cell := range f.row.cells {
			f.columns = append(f.columns, f.newColumn(i, string(cell), uncompiled))
		}
		f.named = len(f.columns)
		e.Drop()
	case f.SkipHeader && f.named > 0 && slices.EqualFunc(f.columns[:f.named], f.row.cells, func(c column, cell []byte) bool { return c.name == string(cell) }):
		e.Drop()
	default:
		f.assign(e)
	}
}

func (f *filter) assign(e sdk.Event) {
	for i := len(f.columns); i < len(f.row.cells); i++ {
		f.columns = append(f.columns, f.newColumn(i, "", uncompiled))
	}
	for i, cell := range f.row.cells {
		switch c := &f.columns[i]; {
		case !c.field.IsSet() || len(cell) == 0 && f.SkipEmptyColumns:
		case cell == nil:
			e.Set(c.field, sdk.Value{Kind: sdk.Null})
		case c.kind == "":
			e.Set(c.field, sdk.Text(cell))
		default:
			f.convert(e, c, cell)
		}
	}
	if len(f.columns) > f.named+maxKeptColumns {
		f.columns = slices.Clone(f.columns[:f.named])
	}
}
