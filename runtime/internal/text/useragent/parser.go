package useragent

import (
	"strings"

	"github.com/wasmpipe/wasmpipe/runtime/internal/text/regex"
)

// MaxBytes is how much of a header is looked at.
const MaxBytes = 2048

// Parser is the memory that one goroutine parses with. Its zero value is ready.
type Parser struct {
	matcher regex.Matcher
	search  search
}

// Parse applies the first rule of each list that matches. The parts may alias the header.
// It tells spend of the steps that each rule took, and passes over a rule that uses up its budget.
func (p *Parser) Parse(r *Rules, header string, spend func(steps int)) (parts Parts) {
	if len(header) > MaxBytes {
		header = strings.ToValidUTF8(header[:MaxBytes], "")
	}
	for i, lacking := range p.search.run(&r.index, header) {
		if lacking > 0 {
			continue
		}
		rule := &r.rules[i]
		if into := parts[lists[rule.list].first:]; into[0] == "" {
			p.apply(rule, header, into)
			spend(p.matcher.Steps())
		}
	}
	for _, list := range lists {
		if parts[list.first] == "" {
			parts[list.first] = "Other"
		}
	}
	return parts
}

func (p *Parser) apply(r *rule, header string, into []string) {
	re, err := r.regexp()
	if err != nil {
		return
	}
	if result := p.matcher.Find(re, header, 0, regex.DefaultBudget(len(header))); result == regex.NoMatch || result == regex.OutOfSteps {
		return
	}
	for i, template := range r.parts {
		into[i] = strings.TrimSpace(expand(template, header, p.matcher.Spans()))
		if into[0] == "" {
			return
		}
	}
}

func expand(template, header string, spans []int32) (text string) {
	for {
		before, after, _ := strings.Cut(template, "$")
		if after == "" {
			return text + template
		}
		text += before
		if after[0] < '1' || after[0] > '9' {
			text += "$"
			template = after
			continue
		}
		if at := 2 * int(after[0]-'0'); at < len(spans) && spans[at] >= 0 {
			text += header[spans[at]:spans[at+1]]
		}
		template = after[1:]
	}
}
