package abi

import (
	"bytes"
	"math"
	"strconv"
)

// AppendJSON appends v as JSON. Kinds that JSON lacks become null.
func (v Value) AppendJSON(dst []byte) []byte {
	switch v.Kind {
	case False:
		return append(dst, "false"...)
	case True:
		return append(dst, "true"...)
	case Number, JSON:
		return append(dst, v.Data...)
	case String, Bytes:
		return appendQuoted(dst, v.Data)
	case Int:
		n, _ := v.Int()
		return strconv.AppendInt(dst, n, 10)
	case Float:
		f, _ := v.Float()
		return AppendFloat(dst, f)
	case Array, Object:
		return v.appendContainer(dst)
	}
	return append(dst, "null"...)
}

func (v Value) appendContainer(dst []byte) []byte {
	brackets, separators := "[]", ",,"
	if v.Kind == Object {
		brackets, separators = "{}", ",:"
	}
	dst = append(dst, brackets[0])
	item, rest, ok := Next(v.Data)
	for i := 0; ok; i++ {
		if i > 0 {
			dst = append(dst, separators[i%2])
		}
		dst = item.AppendJSON(dst)
		item, rest, ok = Next(rest)
	}
	return append(dst, brackets[1])
}

// AppendFloat appends the spelling that a Float gets in an event: the shortest
// that reads back the same, always with a fraction or exponent so that
// destinations keep its type. NaN and the infinities become null.
func AppendFloat(dst []byte, f float64) []byte {
	size := math.Abs(f)
	switch {
	case !(size <= math.MaxFloat64):
		return append(dst, "null"...)
	case size != 0 && (size < 1e-6 || size >= 1e21):
		return strconv.AppendFloat(dst, f, 'e', -1, 64)
	}
	start := len(dst)
	dst = strconv.AppendFloat(dst, f, 'f', -1, 64)
	if bytes.IndexByte(dst[start:], '.') < 0 {
		dst = append(dst, ".0"...)
	}
	return dst
}

func appendQuoted(dst, text []byte) []byte {
	const hex = "0123456789abcdef"
	dst = append(dst, '"')
	for _, c := range text {
		switch {
		case c == '"' || c == '\\':
			dst = append(dst, '\\', c)
		case c == '\n':
			dst = append(dst, '\\', 'n')
		case c < ' ':
			dst = append(dst, '\\', 'u', '0', '0', hex[c>>4], hex[c&15])
		default:
			dst = append(dst, c)
		}
	}
	return append(dst, '"')
}
