package expression

import (
	"bytes"
	"cmp"
	"math"
	"math/big"
	"strconv"
	"strings"
)

// decimal is sign × 0.digits × 10^exponent. The digits neither begin nor end
// with a zero, and may hold a point, which means nothing.
type decimal struct {
	sign     int
	digits   string
	exponent int64
}

func parseDecimal(spelling string) decimal {
	d := decimal{sign: 1}
	if spelling[0] == '-' {
		d.sign = -1
		spelling = spelling[1:]
	}
	// These are the offsets of the point, and of the first and last digits that are not 0.
	point, first, last := -1, -1, -1
	end := 0
	for ; end < len(spelling) && spelling[end] <= '9'; end++ {
		if spelling[end] == '.' {
			point = end
		} else if spelling[end] != '0' {
			last = end
			if first < 0 {
				first = end
			}
		}
	}
	if first < 0 {
		return decimal{}
	}
	if end < len(spelling) {
		// Out of range, ParseInt returns the nearest value, which still orders well.
		d.exponent, _ = strconv.ParseInt(spelling[end+1:], 10, 62)
	}
	if point < 0 {
		point = end
	} else if point < first {
		point++
	}
	d.digits = spelling[first : last+1]
	d.exponent += int64(point - first)
	return d
}

// compareNumbers orders two JSON numbers exactly, whatever their size.
func compareNumbers(a, b string) int {
	if isNatural(a) && isNatural(b) {
		if len(a) != len(b) {
			return cmp.Compare(len(a), len(b))
		}
		return strings.Compare(a, b)
	}
	x, y := parseDecimal(a), parseDecimal(b)
	if x.sign != y.sign {
		return cmp.Compare(x.sign, y.sign)
	}
	if x.exponent != y.exponent {
		return x.sign * cmp.Compare(x.exponent, y.exponent)
	}
	for a, b = x.digits, y.digits; a != "" && b != ""; a, b = a[1:], b[1:] {
		a = strings.TrimPrefix(a, ".")
		b = strings.TrimPrefix(b, ".")
		if a[0] != b[0] {
			return x.sign * cmp.Compare(a[0], b[0])
		}
	}
	return x.sign * cmp.Compare(len(a), len(b))
}

func isNatural(text string) bool {
	for i := range len(text) {
		if text[i]-'0' > 9 {
			return false
		}
	}
	return text != ""
}

func parseInt(spelling string) (int64, bool) {
	// Looking first spares the error that ParseInt would allocate for a fraction.
	if !isNatural(strings.TrimPrefix(spelling, "-")) {
		return 0, false
	}
	n, err := strconv.ParseInt(spelling, 10, 64)
	return n, err == nil
}

// appendResult appends a op b, or nothing if that is no number.
func appendResult(dst []byte, op byte, a, b string) []byte {
	if x, ok := parseInt(a); ok {
		if y, ok := parseInt(b); ok {
			if n, ok := exactResult(op, x, y); ok {
				return strconv.AppendInt(dst, n, 10)
			}
		}
	}
	if n := bigResult(op, a, b); n != nil {
		return n.Append(dst, 10)
	}
	if op == '+' || op == '-' {
		if sum, ok := appendDecimalSum(dst, op, a, b); ok {
			return sum
		}
	}
	// A number out of range becomes infinite.
	x, _ := strconv.ParseFloat(a, 64)
	y, _ := strconv.ParseFloat(b, 64)
	switch op {
	case '+':
		x += y
	case '-':
		x -= y
	case '*':
		x *= y
	case '/':
		x /= y
	default:
		x = math.Mod(x, y)
	}
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return dst
	}
	return appendFloat(dst, x)
}

// appendFloat writes a whole number without a fraction, and zero without a sign.
func appendFloat(dst []byte, x float64) []byte {
	if x == 0 {
		return append(dst, '0')
	}
	return strconv.AppendFloat(dst, x, 'f', -1, 64)
}

// appendDecimalSum adds or subtracts numbers with up to 9 decimals exactly. In floating point,
// the difference of two times in seconds would end in noise.
func appendDecimalSum(dst []byte, op byte, a, b string) ([]byte, bool) {
	x, xOK := parseNanos(a)
	y, yOK := parseNanos(b)
	n, ok := exactResult(op, x, y)
	if !xOK || !yOK || !ok || n == math.MinInt64 {
		return dst, false
	}
	if n < 0 {
		dst = append(dst, '-')
		n = -n
	}
	return appendFraction(strconv.AppendInt(dst, n/1e9, 10), n%1e9), true
}

// parseNanos returns a number in billionths, if that is whole and fits.
func parseNanos(spelling string) (int64, bool) {
	const decimals, largest = 9, math.MaxInt64/1_000_000_000 - 1
	digits, isNegative := strings.CutPrefix(spelling, "-")
	integer, fraction, _ := strings.Cut(digits, ".")
	whole, ok := parseInt(integer)
	if !ok || whole > largest || len(fraction) > decimals || fraction != "" && !isNatural(fraction) {
		return 0, false
	}
	for i := range decimals {
		whole *= 10
		if i < len(fraction) {
			whole += int64(fraction[i] - '0')
		}
	}
	if isNegative {
		return -whole, true
	}
	return whole, true
}

// appendFraction appends a point and the decimals of so many billionths, or nothing for none.
func appendFraction(dst []byte, nanos int64) []byte {
	if nanos == 0 {
		return dst
	}
	// The 1 that keeps the leading zeros becomes the point.
	point := len(dst)
	dst = bytes.TrimRight(strconv.AppendInt(dst, 1e9+nanos, 10), "0")
	dst[point] = '.'
	return dst
}

// maxExactDigits bounds the time that one operation takes.
const maxExactDigits = 300

// parseBig returns nil unless the spelling is that of a whole number of at most maxExactDigits.
func parseBig(spelling string) *big.Int {
	if digits := strings.TrimPrefix(spelling, "-"); len(digits) > maxExactDigits || !isNatural(digits) {
		return nil
	}
	n, _ := new(big.Int).SetString(spelling, 10)
	return n
}

// bigResult is exactResult beyond 64 bits. It returns nil unless the operands and the result are whole.
func bigResult(op byte, a, b string) *big.Int {
	const safeDigits = 18
	if len(a)+len(b) <= safeDigits {
		return nil
	}
	x, y := parseBig(a), parseBig(b)
	switch {
	case x == nil || y == nil:
		return nil
	case op == '+':
		return x.Add(x, y)
	case op == '-':
		return x.Sub(x, y)
	case op == '*':
		return x.Mul(x, y)
	case y.Sign() == 0:
		return nil
	}
	quotient, remainder := x.QuoRem(x, y, new(big.Int))
	if op == '%' {
		return remainder
	}
	if remainder.Sign() != 0 {
		return nil
	}
	return quotient
}

func exactResult(op byte, x, y int64) (int64, bool) {
	switch {
	case op == '+':
		return x + y, x+y > x == (y > 0)
	case op == '-':
		return x - y, x-y < x == (y > 0)
	case y == 0:
		return 0, op == '*'
	case op == '%':
		return x % y, true
	case x == math.MinInt64 && y == -1:
		return 0, false
	case op == '*':
		return x * y, x*y/y == x
	}
	return x / y, x%y == 0
}

// appendNumber appends decimal text such as "+5", "007" or ".5" as JSON spells
// it. The result is only a number if the text was one.
func appendNumber(dst []byte, text string) []byte {
	if text != "" && (text[0] == '+' || text[0] == '-') {
		if text[0] == '-' {
			dst = append(dst, '-')
		}
		text = text[1:]
	}
	for len(text) > 1 && text[0] == '0' && isNatural(text[1:2]) {
		text = text[1:]
	}
	if text == "" || text[0] == '-' {
		return dst
	}
	if text[0] == '.' {
		dst = append(dst, '0')
	}
	return append(dst, text...)
}
