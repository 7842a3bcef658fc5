package mutate

import (
	"bytes"
	"math"
	"strconv"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/plugins/internal/letters"
	"github.com/wasmpipe/wasmpipe/plugins/internal/number"
	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

// The usual spellings of numbers, short enough that none overflows.
const (
	plainInteger = `\A-?[0-9]{1,18}\z`
	plainDecimal = `\A-?[0-9]{1,18}(?:\.[0-9]+)?\z`
)

// conversion reports false for a value that cannot have the new type.
type conversion func(sdk.Value) (sdk.Value, bool)

// converter gives values one type. A result lasts until the next conversion.
type converter struct {
	grouping, point byte // the marks in a number's text
	cleaned, result []byte
}

func (p *plan) convert(field sdk.Field, to string) {
	c := &converter{grouping: ',', point: '.'}
	if to == "integer_eu" || to == "float_eu" {
		c.grouping, c.point = '.', ','
	}
	switch to {
	case "string":
		p.edit(field, p.converting(field, c.toString))
	case "boolean":
		p.edit(field, p.converting(field, c.toBoolean))
	case "integer", "integer_eu":
		p.convertNumbers(field, plainInteger, "int", c.toInteger)
	case "float":
		p.convertNumbers(field, plainDecimal, "float", c.toFloat)
	case "float_eu":
		p.convertNumbers(field, plainInteger, "float", c.toFloat)
	default:
		p.refuse("convert", strconv.Quote(to)+" is not a type: use string, integer, float, integer_eu, float_eu or boolean")
	}
}

// convertNumbers has the host convert the values that match plain, as a typed
// capture into the field itself, and reads only the others.
func (p *plan) convertNumbers(field sdk.Field, plain, captureType string, convert conversion) {
	pattern, err := sdk.NewPattern(plain)
	if err != nil {
		p.refuse("convert", err.Error())
		return
	}
	extractor := pattern.Bind([]sdk.Capture{{Field: field, Type: captureType}})
	everyEvent, change := sdk.AllOf(field), p.converting(field, convert)
	var others []sdk.Event
	var values sdk.Table
	p.add(func(b *sdk.Batch) {
		others = others[:0]
		for i, status := range sdk.Extract(everyEvent, extractor) {
			if status != sdk.StatusOK && status != sdk.StatusMissing {
				others = append(others, b.Event(i))
			}
		}
		if len(others) > 0 {
			values.ReadEvents(others, &field)
			for row, e := range others {
				change(e, values.Get(row, 0))
			}
		}
	}, field)
}

// converting returns the edit that converts a field, or each of its elements.
func (p *plan) converting(field sdk.Field, convert conversion) func(sdk.Event, sdk.Value) {
	failure := "convert: " + field.String() + " is not a number"
	return func(e sdk.Event, v sdk.Value) {
		var ok bool
		switch v.Kind {
		case sdk.Null, sdk.Object:
			return
		case sdk.Array:
			v, ok = p.convertElements(v, convert)
		default:
			v, ok = convert(v)
		}
		if ok {
			e.Set(field, v)
		} else {
			e.Fail(failure)
		}
	}
}

func (p *plan) convertElements(array sdk.Value, convert conversion) (sdk.Value, bool) {
	mark, ok := p.begin(sdk.Array), true
	for item := range array.Items() {
		if item.Exists() {
			if item, ok = convert(item); !ok {
				break
			}
		}
		p.scratch.Value(item)
	}
	return p.scratch.End(mark), ok
}

func (c *converter) toString(v sdk.Value) (sdk.Value, bool) {
	c.result = appendText(c.result[:0], v)
	return sdk.Text(c.result), true
}

// toBoolean leaves a value that it does not know as it is.
func (c *converter) toBoolean(v sdk.Value) (sdk.Value, bool) {
	c.cleaned = appendText(c.cleaned[:0], v)
	c.result = letters.AppendLower(c.result[:0], c.cleaned)
	switch string(c.result) {
	case "true", "t", "yes", "y", "1", "1.0":
		return sdk.Value{Kind: sdk.True}, true
	case "false", "f", "no", "n", "0", "0.0", "":
		return sdk.Value{Kind: sdk.False}, true
	}
	return v, true
}

func (c *converter) toInteger(v sdk.Value) (sdk.Value, bool) {
	decimal, ok := number.Parse(c.decimalText(v))
	if !ok {
		return v, false
	}
	c.result = decimal.AppendInteger(c.result[:0])
	return sdk.Value{Kind: sdk.Number, Data: c.result}, true
}

func (c *converter) toFloat(v sdk.Value) (sdk.Value, bool) {
	decimal, ok := number.Parse(c.decimalText(v))
	if !ok {
		return v, false
	}
	f, ok := decimal.Float()
	c.result = abi.AppendFloat(c.result[:0], f)
	return sdk.Value{Kind: sdk.Number, Data: c.result}, ok
}

// decimalText spells a value for number.Parse, which has the last word on whether it is a number.
func (c *converter) decimalText(v sdk.Value) []byte {
	c.cleaned = c.cleaned[:0]
	switch v.Kind {
	case sdk.Number:
		return v.Data
	case sdk.True:
		c.cleaned = append(c.cleaned, '1')
	case sdk.False:
		c.cleaned = append(c.cleaned, '0')
	case sdk.String:
		text := strip(v.Data)
		for i, char := range text {
			switch {
			case char == c.point:
				c.cleaned = append(c.cleaned, '.')
			case char == '_' && i > 0 && i+1 < len(text) && text[i-1]-'0' <= 9 && text[i+1]-'0' <= 9:
			case char != c.grouping:
				c.cleaned = append(c.cleaned, char)
			}
		}
		c.cleaned = fromHexadecimal(c.cleaned)
	}
	return c.cleaned
}

// fromHexadecimal respells text such as 0x7b or -0x1.8p1 in decimal, in place.
func fromHexadecimal(text []byte) []byte {
	negative, digits := number.CutSign(text)
	if len(digits) < 3 || digits[0] != '0' || digits[1]|0x20 != 'x' {
		return text
	}
	if n, err := strconv.ParseUint(string(digits[2:]), 16, 64); err == nil {
		text = text[:0]
		if negative {
			text = append(text, '-')
		}
		return strconv.AppendUint(text, n, 10)
	}
	if !bytes.ContainsAny(digits, "pP") {
		text = append(text, "p0"...)
	}
	f, err := strconv.ParseFloat(string(text), 64)
	if err != nil {
		return text
	}
	return strconv.AppendFloat(text[:0], f, 'f', -1, 64)
}

// appendText appends a scalar as Ruby spells it, and a container as JSON.
func appendText(dst []byte, v sdk.Value) []byte {
	if v.Kind == sdk.String {
		return append(dst, v.Data...)
	}
	if v.Kind == sdk.Number && bytes.ContainsAny(v.Data, ".eE") {
		if f, ok := v.Float(); ok {
			return appendRubyFloat(dst, f)
		}
	}
	return v.AppendJSON(dst)
}

func appendRubyFloat(dst []byte, f float64) []byte {
	if size := math.Abs(f); size == 0 || size >= 1e-4 && size < 1e16 {
		return abi.AppendFloat(dst, f)
	}
	var buffer [32]byte
	mantissa, exponent, _ := bytes.Cut(strconv.AppendFloat(buffer[:0], f, 'e', -1, 64), []byte("e"))
	dst = append(dst, mantissa...)
	if bytes.IndexByte(mantissa, '.') < 0 {
		dst = append(dst, ".0"...)
	}
	return append(append(dst, 'e'), exponent...)
}
