package expression

import (
	"net/netip"
	"strings"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/config/syntax"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/text/regex"
)

// minSetSize is the length from which a constant list is hashed instead of scanned.
const minSetSize = 6

func (c *compiler) exists(expr *syntax.Call, args []operand) operand {
	if args[0].isConstant && IsText(expr.Args[0]) {
		return c.fail(expr.Args[0].Range(), "exists() takes a field, not its name: write exists(event.name)")
	}
	subject := args[0].asGetter()
	return operand{test: func(s *state, e *event.Event) bool { return subject(s, e).Exists() }}
}

// truthy is Logstash's test of a field on its own.
func (c *compiler) truthy(_ *syntax.Call, args []operand) operand {
	subject := args[0].asGetter()
	return operand{test: func(s *state, e *event.Event) bool {
		v := subject(s, e)
		return isTruthy(v) && (v.Kind() != abi.String || v.Text() != "" && v.Text() != "false")
	}}
}

func (c *compiler) startsWith(expr *syntax.Call, args []operand) operand {
	return textTest(strings.HasPrefix, expr, args)
}

func (c *compiler) endsWith(expr *syntax.Call, args []operand) operand {
	return textTest(strings.HasSuffix, expr, args)
}

func textTest(holds func(a, b string) bool, expr *syntax.Call, args []operand) operand {
	left, right := args[0].asGetter(), args[1].asGetter()
	why := detail(expr, "both arguments must be text")
	return operand{test: func(s *state, e *event.Event) bool {
		a, b := left(s, e), right(s, e)
		if a.Kind() == abi.String && b.Kind() == abi.String {
			s.weighInLoop(b)
			return holds(a.Text(), b.Text())
		}
		s.mismatch(why, a, b)
		return false
	}}
}

func (c *compiler) contains(expr *syntax.Call, args []operand) operand {
	getWhole, getPart := args[0].asGetter(), args[1].asGetter()
	set := stringSet(args[0].value)
	why := c.hint(expr, "it needs text and text, a list and a value, or a map and a key")
	return operand{test: func(s *state, e *event.Event) bool {
		whole, part := getWhole(s, e), getPart(s, e)
		if set == nil {
			s.weighInLoop(whole)
		}
		switch isText := part.Kind() == abi.String; {
		case isText && set != nil:
			return set[part.Text()]
		case isText && whole.Kind() == abi.String:
			return strings.Contains(whole.Text(), part.Text())
		case isText && whole.Kind() == abi.Object:
			return whole.Get(part.Text()).Kind() != abi.Missing
		case whole.Kind() == abi.Array:
			couldMatch := whole.Len() == 0
			for i := range whole.Len() {
				item := whole.Index(i)
				if equal(item, part) {
					return true
				}
				couldMatch = couldMatch || typeOf(item) == typeOf(part) || !item.Exists()
			}
			if couldMatch {
				return false
			}
		}
		s.mismatch(why, whole, part)
		return false
	}}
}

// isIn is Logstash's "in", whose rules depend on which side is written out.
func (c *compiler) isIn(_ *syntax.Call, args []operand) operand {
	getPart, getWhole := args[0].asGetter(), args[1].asGetter()
	if args[1].value.Kind() == abi.Array {
		texts := map[string]bool{}
		for _, item := range args[1].value.All() {
			texts[item.Text()] = texts[item.Text()] || isScalar(item)
		}
		return operand{test: func(s *state, e *event.Event) bool {
			part := getPart(s, e)
			return isScalar(part) && texts[part.Text()]
		}}
	}
	bothVary := !args[0].isConstant && !args[1].isConstant
	return operand{test: func(s *state, e *event.Event) bool {
		part, whole := getPart(s, e), getWhole(s, e)
		s.weighInLoop(whole)
		switch {
		case !isScalar(part):
			return false
		case part.Kind() == abi.String && (whole.Kind() == abi.String || whole.Kind() == abi.Number && args[1].isConstant):
			return strings.Contains(whole.Text(), part.Text())
		case whole.Kind() != abi.Array:
			return bothVary && equal(part, whole)
		}
		for i := range whole.Len() {
			if equal(part, whole.Index(i)) {
				return true
			}
		}
		return false
	}}
}

// stringSet returns nil unless list is a long list of strings.
func stringSet(list event.Value) map[string]bool {
	if list.Kind() != abi.Array || list.Len() < minSetSize {
		return nil
	}
	set := make(map[string]bool, list.Len())
	for _, item := range list.All() {
		if item.Kind() != abi.String {
			return nil
		}
		set[item.Text()] = true
	}
	return set
}

func (c *compiler) matches(expr *syntax.Call, args []operand) operand {
	subject := args[0].asGetter()
	compiled := c.pattern(expr, 1, args[1].value)
	notText := detail(expr, "only text can match")
	gaveUp := detail(expr, "the match took too many steps, and counts as false")
	return operand{test: func(s *state, e *event.Event) bool {
		v := subject(s, e)
		if v.Kind() != abi.String {
			s.mismatch(notText, v, v)
			return false
		}
		result := s.matcher.Find(compiled, v.Text(), 0, regex.DefaultBudget(len(v.Text())))
		if result == regex.OutOfSteps {
			s.fail(gaveUp)
		}
		if len(s.locals) > 0 {
			s.Spend(s.matcher.Steps())
		}
		return result == regex.Match
	}}
}

func (c *compiler) cidr(expr *syntax.Call, args []operand) operand {
	subject, written := args[0].asGetter(), args[1].value
	items := []event.Value{written}
	if written.Kind() == abi.Array {
		items = itemsOf(written)
	}
	networks := make([]netip.Prefix, len(items))
	for i, item := range items {
		if item.Kind() != abi.String {
			return c.fail(expr.Args[1].Range(), `cidr() takes an address, then a fixed network such as "10.0.0.0/8" or a list of them`)
		}
		var err error
		if networks[i], err = parseNetwork(item.Text()); err != nil {
			return c.fail(expr.Args[1].Range(), `%q is not a network such as "10.0.0.0/8"`, item.Text())
		}
	}
	notText := detail(expr, "the address must be text")
	return operand{test: func(s *state, e *event.Event) bool {
		v := subject(s, e)
		if v.Kind() != abi.String {
			s.mismatch(notText, v, v)
			return false
		}
		// Text that is not an address parses to the zero Addr, which no network contains.
		address, _ := netip.ParseAddr(v.Text())
		address = address.WithZone("")
		for _, network := range networks {
			if network.Contains(address) || network.Contains(address.Unmap()) {
				return true
			}
		}
		return false
	}}
}

func parseNetwork(text string) (netip.Prefix, error) {
	if address, err := netip.ParseAddr(text); err == nil {
		return address.Prefix(address.BitLen())
	}
	return netip.ParsePrefix(text)
}
