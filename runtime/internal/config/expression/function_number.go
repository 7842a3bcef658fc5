package expression

import (
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/config/syntax"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
)

func floatOf(v event.Value) float64 {
	// A number out of range becomes infinite.
	x, _ := strconv.ParseFloat(v.Text(), 64)
	return x
}

func isSmallWhole(v event.Value) bool {
	x := floatOf(v)
	return x == math.Trunc(x) && math.Abs(x) < 1<<53
}

func intOf(v event.Value) int { return int(floatOf(v)) }

func (s *state) float(x float64) event.Value {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return s.refuse("the result is not a number")
	}
	return s.number(appendFloat(s.scratch[:0], x))
}

// toNumber returns null unless v is a number or spells one.
func (s *state) toNumber(v event.Value) event.Value {
	if v.Kind() == abi.Number {
		return v
	}
	spelling := appendNumber(s.scratch[:0], strings.TrimSpace(v.Text()))
	if !event.IsNumber(event.View(spelling)) {
		return event.Null()
	}
	return s.number(spelling)
}

func number(s *state, args []event.Value) event.Value { return s.toNumber(args[0]) }

func abs(_ *state, args []event.Value) event.Value {
	return event.Number(strings.TrimPrefix(args[0].Text(), "-"))
}

func signum(s *state, args []event.Value) event.Value {
	return s.integer(int64(parseDecimal(args[0].Text()).sign))
}

func (c *compiler) floor(expr *syntax.Call, args []operand) operand {
	c.isMetered = true
	site := siteOf(expr)
	roundDown := func(s *state, v event.Value) event.Value {
		s.site = site
		if !s.convert(&v, 'n') {
			return event.Null()
		}
		return s.whole(v, -1)
	}
	d := args[0].division
	if d == nil {
		get := args[0].asGetter()
		return operand{get: func(s *state, e *event.Event) event.Value { return roundDown(s, get(s, e)) }}
	}
	// This is how whole numbers are divided, so it must not lose digits to a float.
	return operand{get: func(s *state, e *event.Event) event.Value {
		a, b := d.dividend(s, e), d.divisor(s, e)
		if a.Kind() == abi.Number && b.Kind() == abi.Number {
			if quotient := appendFlooredQuotient(s.scratch[:0], a.Text(), b.Text()); len(quotient) > 0 {
				return s.number(quotient)
			}
		}
		return roundDown(s, d.divide(s, a, b))
	}}
}

// appendFlooredQuotient appends nothing unless both numbers are whole and the divisor is positive.
func appendFlooredQuotient(dst []byte, a, b string) []byte {
	if x, ok := parseInt(a); ok && x >= 0 {
		if y, ok := parseInt(b); ok && y > 0 {
			return strconv.AppendInt(dst, x/y, 10)
		}
	}
	if x, y := parseBig(a), parseBig(b); x != nil && y != nil && y.Sign() > 0 {
		return x.Div(x, y).Append(dst, 10)
	}
	return dst
}

func ceil(s *state, args []event.Value) event.Value { return s.whole(args[0], 1) }

// whole rounds a number down for a direction of -1, and up for 1. It works on the digits, and so loses none.
func (s *state) whole(v event.Value, direction int) event.Value {
	spelling := v.Text()
	if strings.ContainsAny(spelling, "eE") {
		spelling = s.float(floatOf(v)).Text()
	}
	integer, fraction, _ := strings.Cut(spelling, ".")
	if integer == "" {
		return event.Null()
	}
	step := "0"
	if strings.Trim(fraction, "0") != "" && (integer[0] == '-') == (direction < 0) {
		step = strconv.Itoa(direction)
	}
	return s.number(appendResult(s.scratch[:0], '+', integer, step))
}

// round takes halves away from zero, by the number's decimal digits.
func round(s *state, args []event.Value) event.Value {
	const maxDecimals = 100
	decimals := 0
	if len(args) > 1 {
		decimals = intOf(args[1])
	}
	if decimals < 0 || decimals > maxDecimals {
		return s.refuse("the decimals must be from 0 to 100")
	}
	spelling := args[0].Text()
	if len(spelling) > maxExactDigits || strings.ContainsAny(spelling, "eE") {
		spelling = s.float(floatOf(args[0])).Text()
	}
	exact, ok := new(big.Rat).SetString(spelling)
	if !ok {
		return event.Null()
	}
	return s.decimal(exact.FloatString(decimals))
}

// decimal returns a number without the zeros that end its fraction.
func (s *state) decimal(spelling string) event.Value {
	if strings.Contains(spelling, ".") {
		spelling = strings.TrimSuffix(strings.TrimRight(spelling, "0"), ".")
	}
	if spelling == "-0" {
		spelling = "0"
	}
	return s.number(append(s.scratch[:0], spelling...))
}

func byNumber(a, b event.Value) int { return compareNumbers(a.Text(), b.Text()) }

func maximum(_ *state, args []event.Value) event.Value { return slices.MaxFunc(args, byNumber) }
func minimum(_ *state, args []event.Value) event.Value { return slices.MinFunc(args, byNumber) }

func logarithm(s *state, args []event.Value) event.Value {
	x, base := floatOf(args[0]), floatOf(args[1])
	result := math.Log(x) / math.Log(base)
	if rounded := math.Round(result); math.Pow(base, rounded) == x {
		result = rounded
	}
	return s.float(result)
}

func power(s *state, args []event.Value) event.Value {
	const maxExactBits = 1000
	base := parseBig(args[0].Text())
	exponent, isWhole := parseInt(args[1].Text())
	if base != nil && isWhole && exponent >= 0 && exponent <= maxExactBits/int64(max(base.BitLen(), 1)) {
		return s.number(base.Exp(base, big.NewInt(exponent), nil).Append(s.scratch[:0], 10))
	}
	return s.float(math.Pow(floatOf(args[0]), floatOf(args[1])))
}

func parseInteger(s *state, args []event.Value) event.Value {
	text, base := args[0].Text(), intOf(args[1])
	if base < 2 || base > big.MaxBase {
		return s.refuse("the base must be from 2 to 62")
	}
	if len(text) > maxExactDigits {
		return s.refuse("the text has more than 300 digits")
	}
	n, ok := new(big.Int).SetString(text, base)
	if !ok {
		return s.refuse("the text is not a whole number in that base")
	}
	return s.number(n.Append(s.scratch[:0], 10))
}

func sum(s *state, args []event.Value) event.Value {
	total := event.Number("0")
	for _, item := range args[0].All() {
		if item = s.toNumber(item); !item.Exists() {
			return s.refuse("each item must be a number")
		}
		if total = s.number(appendResult(s.scratch[:0], '+', total.Text(), item.Text())); !total.Exists() {
			return s.refuse("the result is not a number")
		}
	}
	return total
}

func rangeOf(s *state, args []event.Value) event.Value {
	const maxItems = 1024
	next, end := event.Number("0"), args[0]
	if len(args) > 1 {
		next, end = args[0], args[1]
	}
	step := event.Number("1")
	if len(args) > 2 {
		step = args[2]
	} else if byNumber(end, next) < 0 {
		step = event.Number("-1")
	}
	direction := parseDecimal(step.Text()).sign
	if direction == 0 {
		return s.refuse("the step cannot be 0")
	}
	list := s.arena.Array()
	for next.Exists() && byNumber(end, next) == direction {
		if list.Len() == maxItems {
			return s.refuse("a range has at most 1,024 items")
		}
		list = s.append(list, next)
		next = s.number(appendResult(s.scratch[:0], '+', next.Text(), step.Text()))
	}
	return list
}
