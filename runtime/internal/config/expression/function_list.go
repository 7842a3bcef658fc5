package expression

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
)

func length(s *state, args []event.Value) event.Value {
	if args[0].IsContainer() {
		return s.integer(int64(args[0].Len()))
	}
	if args[0].Kind() != abi.String {
		return s.refuse("it needs text, a list or a map")
	}
	return s.integer(int64(utf8.RuneCountInString(args[0].Text())))
}

func isTrue(v event.Value) bool { return v.Text() == "true" }

func allTrue(_ *state, args []event.Value) event.Value {
	return event.Bool(!slices.ContainsFunc(itemsOf(args[0]), func(v event.Value) bool { return !isTrue(v) }))
}

func anyTrue(_ *state, args []event.Value) event.Value {
	return event.Bool(slices.ContainsFunc(itemsOf(args[0]), isTrue))
}

func isBlank(v event.Value) bool { return !v.Exists() || v.Kind() == abi.String && v.Text() == "" }

func coalesce(_ *state, args []event.Value) event.Value {
	for _, v := range args {
		if !isBlank(v) {
			return v
		}
	}
	return event.Null()
}

func coalesceList(_ *state, args []event.Value) event.Value {
	for _, v := range args {
		if v.Kind() == abi.Array && v.Len() > 0 {
			return v
		}
	}
	return event.Null()
}

func compact(s *state, args []event.Value) event.Value {
	return s.listOf(slices.DeleteFunc(itemsOf(args[0]), isBlank))
}

func concat(s *state, args []event.Value) event.Value {
	all := s.arena.Array()
	for _, list := range args {
		for _, item := range list.All() {
			all = s.append(all, item)
		}
	}
	return all
}

func flatten(s *state, args []event.Value) event.Value { return s.appendFlat(s.arena.Array(), args[0]) }

func (s *state) appendFlat(list, v event.Value) event.Value {
	if v.Kind() != abi.Array {
		return s.append(list, v)
	}
	s.Spend(elementWork)
	for _, item := range v.All() {
		list = s.appendFlat(list, item)
	}
	return list
}

func chunkList(s *state, args []event.Value) event.Value {
	items, size := itemsOf(args[0]), intOf(args[1])
	if size < 0 {
		return s.refuse("the size cannot be negative")
	}
	chunks := s.arena.Array()
	for chunk := range slices.Chunk(items, cmp.Or(size, len(items), 1)) {
		chunks = s.append(chunks, s.listOf(chunk))
	}
	return chunks
}

func element(s *state, args []event.Value) event.Value {
	if args[0].Len() == 0 {
		return s.refuse("the list is empty")
	}
	return args[0].Index(intOf(args[1]) % args[0].Len())
}

func indexOf(s *state, args []event.Value) event.Value {
	s.weigh(args[0])
	for i := range args[0].Len() {
		if equal(args[0].Index(i), args[1]) {
			return s.integer(int64(i))
		}
	}
	return s.refuse("the list does not hold the value")
}

func one(s *state, args []event.Value) event.Value {
	if args[0].Len() > 1 {
		return s.refuse("the list has more than one item")
	}
	return args[0].Index(0)
}

func reverse(s *state, args []event.Value) event.Value {
	items := itemsOf(args[0])
	slices.Reverse(items)
	return s.listOf(items)
}

func slice(s *state, args []event.Value) event.Value {
	from, to := intOf(args[1]), intOf(args[2])
	if from < 0 || to < from || to > args[0].Len() {
		return s.refuse("the indexes are outside the list")
	}
	return s.listOf(itemsOf(args[0])[from:to])
}

func sortTexts(s *state, args []event.Value) event.Value {
	items := itemsOf(args[0])
	for i, item := range items {
		if !isScalar(item) {
			return s.refuse("each item must be text, a number or a bool")
		}
		items[i] = event.String(item.Text())
	}
	slices.SortFunc(items, func(a, b event.Value) int { return strings.Compare(a.Text(), b.Text()) })
	return s.listOf(items)
}

// identity is the same text for equal values, and for no others.
func (s *state) identity(v event.Value) string {
	s.afford(elementBytes + len(v.Text()))
	switch v.Kind() {
	case abi.Number:
		d := parseDecimal(v.Text())
		return fmt.Sprint(d.sign, " ", strings.ReplaceAll(d.digits, ".", ""), " ", d.exponent)
	case abi.Object:
		v = s.sortedByKey(v)
	case abi.Array:
	default:
		return string(v.AppendJSON(nil))
	}
	text := strconv.AppendInt([]byte{'('}, int64(v.Kind()), 10)
	for key, item := range v.All() {
		text = append(strconv.AppendQuote(text, key), s.identity(item)...)
	}
	return string(append(text, ')'))
}

// unique returns the items without repeats, in order. keep, unless it is nil, chooses among them.
func (s *state) unique(items []event.Value, keep func(identity string) bool) []event.Value {
	seen := map[string]bool{}
	return slices.DeleteFunc(items, func(item event.Value) bool {
		identity := s.identity(item)
		isNew := !seen[identity]
		seen[identity] = true
		return !isNew || keep != nil && !keep(identity)
	})
}

func (s *state) identities(list event.Value) map[string]bool {
	set := map[string]bool{}
	for _, item := range list.All() {
		set[s.identity(item)] = true
	}
	return set
}

// setOf returns items in Terraform's order for a set: numbers by size, and text by its bytes.
func (s *state) setOf(items []event.Value) event.Value {
	slices.SortStableFunc(items, func(a, b event.Value) int {
		if a.Kind() == abi.Number && b.Kind() == abi.Number {
			return byNumber(a, b)
		}
		return cmp.Or(cmp.Compare(a.Kind(), b.Kind()), strings.Compare(a.Text(), b.Text()))
	})
	return s.listOf(items)
}

func distinct(s *state, args []event.Value) event.Value {
	return s.listOf(s.unique(itemsOf(args[0]), nil))
}

func setUnion(s *state, args []event.Value) event.Value {
	return s.setOf(s.unique(itemsOf(concat(s, args)), nil))
}

func setSubtract(s *state, args []event.Value) event.Value {
	unwanted := s.identities(args[1])
	return s.setOf(s.unique(itemsOf(args[0]), func(identity string) bool { return !unwanted[identity] }))
}

func setIntersection(s *state, args []event.Value) event.Value {
	items := s.unique(itemsOf(args[0]), nil)
	for _, list := range args[1:] {
		wanted := s.identities(list)
		items = s.unique(items, func(identity string) bool { return wanted[identity] })
	}
	return s.setOf(items)
}
