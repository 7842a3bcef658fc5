package kube

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Selector is a Kubernetes label selector. An empty one matches everything.
// It is applied here and not by the server, which would leave a pod that
// does not match indistinguishable from one that is not yet known.
type Selector []requirement

type requirement struct {
	key string
	// values is nil if the label need only exist, or pass bound.
	values    []string
	isNegated bool
	// sign, unless zero, is how the label must compare with bound.
	sign  int
	bound int64
}

// Matches reports whether labels meet every requirement.
func (s Selector) Matches(labels map[string]string) bool {
	return !slices.ContainsFunc(s, func(r requirement) bool { return !r.matches(labels) })
}

func (r *requirement) matches(labels map[string]string) bool {
	value, holds := labels[r.key]
	if r.sign != 0 {
		n, err := strconv.ParseInt(value, 10, 64)
		return err == nil && (r.sign > 0 && n > r.bound || r.sign < 0 && n < r.bound)
	}
	if r.values != nil {
		holds = holds && slices.Contains(r.values, value)
	}
	return holds != r.isNegated
}

// ParseSelector reads what kubectl takes after -l.
func ParseSelector(text string) (Selector, error) {
	var selector Selector
	p := selectorParser{rest: strings.TrimSpace(text)}
	for more := p.rest != ""; more; {
		r, err := p.requirement()
		more = p.take(",")
		if err == nil && !more && p.rest != "" {
			err = p.expected("a comma")
		}
		if err != nil {
			return nil, fmt.Errorf(`%w: a selector is like "app=web,tier!=db,env in (prod,test),!canary"`, err)
		}
		selector = append(selector, r)
	}
	return selector, nil
}

// selectorParser keeps rest free of leading space.
type selectorParser struct{ rest string }

func (p *selectorParser) take(symbol string) bool {
	rest, ok := strings.CutPrefix(p.rest, symbol)
	p.rest = strings.TrimSpace(rest)
	return ok
}

func (p *selectorParser) word() string {
	word := p.rest
	if end := strings.IndexAny(word, " \t\r\n,()=!<>"); end >= 0 {
		word = word[:end]
	}
	p.take(word)
	return word
}

func (p *selectorParser) expected(what string) error {
	if p.rest == "" {
		return fmt.Errorf("expected %s at the end", what)
	}
	return fmt.Errorf("expected %s at %q", what, p.rest)
}

func (p *selectorParser) requirement() (r requirement, err error) {
	r.isNegated = p.take("!")
	r.key = p.word()
	switch {
	case r.key == "":
		return r, p.expected("a label's key")
	case !isLabelKey(r.key):
		return r, fmt.Errorf("%q cannot be a label's key", r.key)
	case r.isNegated || p.rest == "" || p.rest[0] == ',':
	case p.take("==") || p.take("="):
		r.values = []string{p.word()}
	case p.take("!="):
		r.isNegated = true
		r.values = []string{p.word()}
	case p.take(">"):
		r.sign = 1
		r.bound, err = p.number()
	case p.take("<"):
		r.sign = -1
		r.bound, err = p.number()
	case p.take("in"):
		r.values, err = p.set()
	case p.take("notin"):
		r.isNegated = true
		r.values, err = p.set()
	default:
		return r, p.expected("=, !=, in or notin")
	}
	for _, value := range r.values {
		if value != "" && !isLabelName(value) {
			return r, fmt.Errorf("%q cannot be a label's value", value)
		}
	}
	return r, err
}

func (p *selectorParser) number() (int64, error) {
	n, err := strconv.ParseInt(p.word(), 10, 64)
	if err != nil {
		return 0, errors.New("< and > need a whole number")
	}
	return n, nil
}

func (p *selectorParser) set() ([]string, error) {
	if !p.take("(") {
		return nil, p.expected(`"("`)
	}
	values := []string{p.word()}
	for p.take(",") {
		values = append(values, p.word())
	}
	if !p.take(")") {
		return nil, p.expected(`")"`)
	}
	return values, nil
}

const lowerAndDigits = "abcdefghijklmnopqrstuvwxyz0123456789"

func isLabelKey(key string) bool {
	prefix, name, hasPrefix := strings.Cut(key, "/")
	if !hasPrefix {
		return isLabelName(key)
	}
	return prefix != "" && len(prefix) <= 253 && strings.Trim(prefix, lowerAndDigits+"-.") == "" && isLabelName(name)
}

func isLabelName(name string) bool {
	const inner = "-_."
	return name != "" && len(name) <= 63 && strings.Trim(name, inner) == name &&
		strings.Trim(name, lowerAndDigits+"ABCDEFGHIJKLMNOPQRSTUVWXYZ"+inner) == ""
}
