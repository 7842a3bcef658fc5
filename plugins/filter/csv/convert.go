package csv

import (
	"bytes"
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/wasmpipe/wasmpipe/plugins/internal/letters"
	"github.com/wasmpipe/wasmpipe/plugins/internal/number"
	"github.com/wasmpipe/wasmpipe/plugins/internal/values"
	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

// newTimeParsers reads what Ruby's CSV converters do: a date as midnight here, and a time without a zone as UTC.
func newTimeParsers() (dates, times sdk.TimeParser, err error) {
	dateFormats, timeFormats := []string{"yyyy-MM-dd"}, []string{"ISO8601"}
	for _, weekday := range []string{"", "EEE ", "EEE, "} {
		for _, year := range []string{" yyyy", ", yyyy"} {
			dateFormats, timeFormats = append(dateFormats, weekday+"MMM d"+year), append(timeFormats, weekday+"MMM d HH:mm:ss"+year)
		}
	}
	utc, err := sdk.NewTemplate("UTC", sdk.ForText)
	if err == nil {
		times, err = sdk.NewTimeParser(timeFormats, "en", utc)
	}
	if err == nil {
		dates, err = sdk.NewTimeParser(dateFormats, "en", sdk.Template{})
	}
	return dates, times, err
}

func (f *filter) convert(e sdk.Event, c *column, cell []byte) {
	v, trimmed := sdk.Text(cell), bytes.TrimSpace(cell)
	switch c.kind {
	case "integer":
		// As in Ruby, 0x1F is hexadecimal, 017 is octal and 1_000 is a thousand.
		n, err := strconv.ParseInt(values.View(trimmed), 0, 64)
		if err == nil {
			e.SetInt(c.field, n)
			return
		}
		if decimal, ok := number.Parse(trimmed); ok && decimal.IsInteger() && errors.Is(err, strconv.ErrRange) {
			f.text = decimal.AppendInteger(f.text[:0])
			v = sdk.Value{Kind: sdk.Number, Data: f.text}
		}
	case "float":
		if n, ok := parseFloat(values.View(trimmed)); ok {
			e.SetFloat(c.field, n)
			return
		}
	case "boolean":
		f.text = letters.AppendLower(f.text[:0], trimmed)
		v = sdk.Text(f.text)
		if string(f.text) == "true" || string(f.text) == "false" {
			e.SetBool(c.field, f.text[0] == 't')
			return
		}
	}
	e.Set(c.field, v)
	switch c.kind {
	case "date":
		f.convertTime(e, f.dates, c.field, cell)
	case "date_time":
		f.convertTime(e, f.times, c.field, cell)
	}
}

func parseFloat(text string) (float64, bool) {
	if strings.HasSuffix(text, ".") || strings.HasPrefix(text, "_") || strings.HasSuffix(text, "_") {
		return 0, false
	}
	n, err := strconv.ParseFloat(strings.ReplaceAll(text, "_", ""), 64)
	return n, err == nil && !math.IsInf(n, 0) && !math.IsNaN(n)
}

func (f *filter) convertTime(e sdk.Event, parser sdk.TimeParser, field sdk.Field, cell []byte) {
	// ISO 8601 would also take a bare number for a year or a date.
	if len(cell) >= len("2006-01-02") && (cell[4] == '-' || cell[0] > '9') {
		f.job.Reset()
		f.job.Add(e, sdk.Text(cell))
		parser.Parse(&f.job, field)
	}
}
