package aggregate

import (
	"math"
	"math/bits"
	"strconv"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/plugins/internal/number"
	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

// maxExactDigits is the most that always fit in 127 bits.
const maxExactDigits = 38

// amount is an exact 128-bit integer, until a fraction or an overflow makes it a float.
type amount struct {
	high, low uint64 // two's complement
	float     float64
	isFloat   bool
}

func parseAmount(v sdk.Value, scratch *[]byte) (amount, bool) {
	if v.Kind != sdk.Number && v.Kind != sdk.String {
		return amount{}, false
	}
	decimal, ok := number.Parse(v.Data)
	if !ok {
		return amount{}, false
	}
	if decimal.IsInteger() {
		*scratch = decimal.AppendInteger((*scratch)[:0])
		if negative, digits := number.CutSign(*scratch); len(digits) <= maxExactDigits {
			return exactAmount(negative, digits), true
		}
	}
	f, ok := decimal.Float()
	return amount{float: f, isFloat: true}, ok
}

func exactAmount(negative bool, digits []byte) (a amount) {
	for _, digit := range digits {
		spill, low := bits.Mul64(a.low, 10)
		low, carry := bits.Add64(low, uint64(digit-'0'), 0)
		a.high, a.low = a.high*10+spill+carry, low
	}
	if negative {
		return a.negated()
	}
	return a
}

func (a amount) isNegative() bool { return int64(a.high) < 0 }

func (a amount) negated() amount {
	low, borrow := bits.Sub64(0, a.low, 0)
	return amount{high: -a.high - borrow, low: low}
}

func (a amount) toFloat() float64 {
	if a.isFloat {
		return a.float
	}
	sign := 1.0
	if a.isNegative() {
		a, sign = a.negated(), -1
	}
	return sign * (float64(a.high)*(1<<64) + float64(a.low))
}

func (a amount) plus(b amount) amount {
	if !a.isFloat && !b.isFloat {
		low, carry := bits.Add64(a.low, b.low, 0)
		total := amount{high: a.high + b.high + carry, low: low}
		if a.isNegative() != b.isNegative() || a.isNegative() == total.isNegative() {
			return total
		}
	}
	return amount{float: a.toFloat() + b.toFloat(), isFloat: true}
}

func (a amount) less(b amount) bool {
	if a.isFloat || b.isFloat {
		return a.toFloat() < b.toFloat()
	}
	return int64(a.high) < int64(b.high) || a.high == b.high && a.low < b.low
}

// value returns a number that aliases scratch, or null for a float that overflowed.
func (a amount) value(scratch *[]byte) sdk.Value {
	switch {
	case !a.isFloat:
		*scratch = a.appendExact((*scratch)[:0])
	case math.IsInf(a.float, 0):
		return sdk.Value{Kind: sdk.Null}
	default:
		*scratch = abi.AppendFloat((*scratch)[:0], a.float)
	}
	return sdk.Value{Kind: sdk.Number, Data: *scratch}
}

func (a amount) appendExact(dst []byte) []byte {
	if a.isNegative() {
		a, dst = a.negated(), append(dst, '-')
	}
	upper, lower := bits.Div64(a.high, a.low, 1e19)
	if upper > 0 {
		dst = strconv.AppendUint(dst, upper, 10)
		for place := uint64(1e18); place > max(lower, 1); place /= 10 {
			dst = append(dst, '0')
		}
	}
	return strconv.AppendUint(dst, lower, 10)
}
