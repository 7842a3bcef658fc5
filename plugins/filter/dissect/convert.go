package dissect

import (
	"errors"
	"strconv"
	"strings"

	"github.com/wasmpipe/wasmpipe/plugins/internal/number"
	"github.com/wasmpipe/wasmpipe/plugins/internal/reference"
	"github.com/wasmpipe/wasmpipe/plugins/internal/values"
	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

// conversion is one entry of convert_datatype.
type conversion struct {
	field                   sdk.Field
	isInt                   bool
	nullTag, uncoercibleTag string

	current sdk.Table
	digits  []byte
}

func newConversion(name, to string) (*conversion, error) {
	field, err := reference.Compile("convert_datatype", name)
	if kind := strings.ToLower(to); kind != "int" && kind != "float" {
		err = errors.New("convert_datatype: " + strconv.Quote(to) + " is not a type; the types are int and float")
	}
	return &conversion{
		field: field, isInt: strings.EqualFold(to, "int"),
		nullTag: "_dataconversionnullvalue_" + name + "_" + to, uncoercibleTag: "_dataconversionuncoercible_" + name + "_" + to,
	}, err
}

func (c *conversion) apply(b *sdk.Batch) {
	c.current.Read(c.field)
	for i := range b.Len() {
		e, v := b.Event(i), c.current.Get(i, 0)
		decimal, ok := number.Parse(values.Text(v))
		switch {
		case !v.Exists():
			e.Tag(c.nullTag)
		case !ok:
			e.Tag(c.uncoercibleTag)
		case c.isInt:
			c.digits = decimal.AppendInteger(c.digits[:0])
			e.Set(c.field, sdk.Value{Kind: sdk.Number, Data: c.digits})
		default:
			if f, ok := decimal.Float(); ok {
				e.SetFloat(c.field, f)
			} else {
				e.Tag(c.uncoercibleTag)
			}
		}
	}
}
