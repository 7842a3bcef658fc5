package expression

import (
	"fmt"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
)

// verbPattern matches "%%", or flags, width, precision, an argument's number and a verb.
var verbPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^%(?:%|([-+#0 ]*\d{0,4}(?:\.\d{1,4})?)(?:\[(\d{1,4})\])?([vtbdoxXeEfgGsq]))`)
})

func format(s *state, args []event.Value) event.Value {
	var text []byte
	next := 1
	for rest := args[0].Text(); ; {
		at := strings.IndexByte(rest, '%')
		if at < 0 {
			return s.text(append(text, rest...))
		}
		text = append(text, rest[:at]...)
		verb := verbPattern().FindStringSubmatch(rest[at:])
		if verb == nil {
			return s.refuse("the format has an unknown verb")
		}
		rest = rest[at+len(verb[0]):]
		if verb[0] == "%%" {
			text = append(text, '%')
			continue
		}
		if verb[2] != "" {
			next, _ = strconv.Atoi(verb[2])
		}
		if next < 1 || next >= len(args) {
			return s.refuse("the format has more verbs than there are values")
		}
		piece, ok := s.formatValue(verb[1], verb[3], args[next])
		if !ok {
			return s.refuse("a value does not fit its verb")
		}
		s.afford(len(piece))
		text = append(text, piece...)
		next++
	}
}

func (s *state) formatValue(flags, verb string, v event.Value) (text string, ok bool) {
	asText := "%" + strings.ReplaceAll(flags, "#", "") + "s"
	switch verb {
	case "v":
		if v.IsContainer() || strings.Contains(flags, "#") {
			return fmt.Sprintf(asText, v.AppendJSON(nil)), true
		}
		return fmt.Sprintf(asText, v.Text()), true
	case "s":
		return fmt.Sprintf(asText, v.Text()), isScalar(v)
	case "q":
		return fmt.Sprintf(asText, event.String(v.Text()).AppendJSON(nil)), isScalar(v)
	case "t":
		return fmt.Sprintf(asText, v.Text()), v.Text() == "true" || v.Text() == "false"
	}
	v = s.toNumber(v)
	if strings.Contains("eEfgG", verb) {
		return fmt.Sprintf("%"+flags+verb, floatOf(v)), v.Exists()
	}
	n := parseBig(v.Text())
	if n == nil && v.Exists() && isSmallWhole(v) {
		n = big.NewInt(int64(intOf(v)))
	}
	return fmt.Sprintf("%"+flags+verb, n), n != nil
}
