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

// Functions names the functions that can be applied to an event.
func Functions() []string {
	return []string{"exists", "contains", "matches", "startswith", "endswith", "number", "cidr"}
}

func (c *compiler) call(expr *syntax.Call) operand {
	count, wanted := 2, "two arguments"
	if expr.Name == "exists" || expr.Name == "number" {
		count, wanted = 1, "one argument"
	}
	if len(expr.Args) != count || expr.ExpandsLast {
		return c.fail(expr.Range(), "%s() takes %s", expr.Name, wanted)
	}
	errorsBefore := len(c.errors)
	args := make([]operand, count)
	for i, arg := range expr.Args {
		args[i] = c.compile(arg)
	}
	if len(c.errors) > errorsBefore {
		return constant(event.Null())
	}
	c.record(expr.Name, count)
	subject := args[0].asGetter()
	switch expr.Name {
	case "exists":
		if args[0].isConstant && args[0].value.Kind() == abi.String {
			if IsText(expr.Args[0]) {
				return c.fail(expr.Args[0].Range(), "exists() takes a field, not its name: write exists(event.name)")
			}
		}
		return operand{test: func(s *state, e *event.Event) bool { return subject(s, e).Exists() }}
	case "number":
		return c.toNumber(subject)
	case "startswith":
		return textTest(strings.HasPrefix, subject, args[1].asGetter(), detail(expr, "both arguments must be text"))
	case "endswith":
		return textTest(strings.HasSuffix, subject, args[1].asGetter(), detail(expr, "both arguments must be text"))
	case "contains":
		return contains(args[0], args[1].asGetter(), detail(expr, "it needs text and text, a list and a value, or a map and a key"))
	case "matches":
		return c.matches(expr, subject, args[1].value)
	}
	return c.cidr(expr, subject, args[1].value)
}

func (c *compiler) toNumber(subject getter) operand {
	buffer := c.newBuffer()
	return operand{get: func(s *state, e *event.Event) event.Value {
		v := subject(s, e)
		if v.Kind() == abi.Number {
			return v
		}
		spelling := appendNumber(s.buffers[buffer][:0], strings.TrimSpace(v.Text()))
		if !event.IsNumber(event.View(spelling)) {
			spelling = spelling[:0]
		}
		return s.number(buffer, spelling)
	}}
}

func textTest(holds func(a, b string) bool, left, right getter, why string) operand {
	return operand{test: func(s *state, e *event.Event) bool {
		a, b := left(s, e), right(s, e)
		if a.Kind() == abi.String && b.Kind() == abi.String {
			return holds(a.Text(), b.Text())
		}
		s.mismatch(why, a, b)
		return false
	}}
}

func contains(whole operand, getPart getter, why string) operand {
	getWhole := whole.asGetter()
	set := stringSet(whole.value)
	return operand{test: func(s *state, e *event.Event) bool {
		whole, part := getWhole(s, e), getPart(s, e)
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

func (c *compiler) matches(expr *syntax.Call, subject getter, pattern event.Value) operand {
	if pattern.Kind() != abi.String {
		return c.fail(expr.Args[1].Range(), "the pattern of matches() must be text that does not depend on the event")
	}
	compiled, err := regex.Compile(pattern.Text(), regex.Options{})
	if err != nil {
		return c.fail(expr.Args[1].Range(), "bad pattern: %v", err)
	}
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
			s.onMismatch(gaveUp)
		}
		return result == regex.Match
	}}
}

func (c *compiler) cidr(expr *syntax.Call, subject getter, written event.Value) operand {
	items := []event.Value{written}
	if written.Kind() == abi.Array {
		items = nil
		for _, item := range written.All() {
			items = append(items, item)
		}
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
