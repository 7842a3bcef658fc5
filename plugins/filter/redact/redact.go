// Package redact is the filter that takes personal data and credentials out of text.
package redact

import (
	"cmp"
	"errors"
	"slices"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/plugins/internal/logstash"
	"github.com/wasmpipe/wasmpipe/plugins/internal/values"
	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

type options struct {
	Fields      []sdk.Field `option:"fields" help:"The fields to search, with all that is in them. The default is every string of the event, outside @metadata."`
	Detect      *[]string   `option:"detect" choices:"email,card,ip,token" help:"The kinds to find. The default is all, or none if there are patterns."`
	Patterns    []string    `option:"patterns" help:"Regular expressions of your own. Where a group named secret takes part in a match, only that is replaced."`
	Replacement *string     `option:"replacement" help:"The text to put in place of each find. The default is [REDACTED]."`
	Key         sdk.Secret  `option:"key" help:"In place of replacement, the key of a hash, so that equal finds stay equal: 32 hex digits of their HMAC-SHA256."`
	ECS         string      `option:"ecs_compatibility" choices:"disabled,v1,v8" help:"Accepted for Logstash's sake. It changes nothing in this filter."`
}

// Register adds the filter to the module.
func Register() {
	sdk.RegisterFilter(sdk.Info{
		Name: "redact", Version: "1.0.0", Threadsafe: true,
		Summary:     "Replaces email addresses, card numbers, IP addresses and tokens.",
		Features:    []string{abi.ServicePatternCompile, abi.ServicePatternFind, abi.ServiceDigest},
		Unsupported: logstash.FilterAdvice(),
	}, configure)
}

const hashBytes = 16

type filter struct {
	targets     values.Targets
	detectors   []*detector
	replacement string
	hasher      *sdk.Digester
	// searchesNumbers is set where fields are named, since a card number may have been parsed as one.
	searchesNumbers bool
	// isLabel is set if tokens are looked for.
	isLabel func(name []byte) bool

	// texts has every scalar to search in the batch, owners its event, and finds what is in it.
	texts  [][]byte
	owners []sdk.Event
	finds  []find
	built  []byte
}

// find is the bytes from start to end of one of the texts.
type find struct{ text, start, end int }

func configure(s *sdk.Setup, o *options) (_ sdk.Filter, err error) {
	f := &filter{targets: values.ReadOrAll(s, o.Fields), replacement: "[REDACTED]", searchesNumbers: len(o.Fields) > 0}
	switch {
	case o.Key.IsSet() && o.Replacement != nil:
		return nil, errors.New("give replacement or key, not both")
	case o.Key.IsSet():
		f.hasher = &sdk.Digester{Algorithm: "sha256", Secret: o.Key}
	case o.Replacement != nil:
		f.replacement = *o.Replacement
	}
	var kinds []string
	if o.Detect != nil {
		kinds = *o.Detect
	} else if len(o.Patterns) == 0 {
		kinds = []string{"email", "card", "ip", "token"}
	}
	if slices.Contains(kinds, "token") {
		f.isLabel = isLabel
	}
	f.detectors, err = newDetectors(kinds, o.Patterns)
	return f.run, err
}

func (f *filter) isSearched(v sdk.Value, isLabelled bool) bool {
	return v.Kind == sdk.String || v.Kind == sdk.Number && (f.searchesNumbers || isLabelled)
}

// run walks the batch twice in the same way: to gather its texts, and then to replace what was found in them.
func (f *filter) run(b *sdk.Batch) {
	f.texts, f.owners, f.finds = f.texts[:0], f.owners[:0], f.finds[:0]
	var e sdk.Event
	walker := &values.Rewriter{Marks: f.isLabel}
	walker.Change = func(v sdk.Value) (sdk.Value, bool) {
		if !f.isSearched(v, walker.IsMarked()) {
			return v, false
		}
		text := v.Data
		if walker.IsMarked() && len(text) > 0 {
			f.finds, text = append(f.finds, find{len(f.texts), 0, len(text)}), nil
		}
		f.texts, f.owners = append(f.texts, text), append(f.owners, e)
		return v, false
	}
	for i := range b.Len() {
		e = b.Event(i)
		f.targets.Rewrite(e, walker)
	}
	for _, d := range f.detectors {
		f.search(d)
	}
	if len(f.finds) == 0 {
		b.All().Unmatched()
		return
	}
	slices.SortFunc(f.finds, func(a, b find) int { return cmp.Or(a.text-b.text, a.start-b.start) })
	finds, text := f.finds, -1
	walker.Change = func(v sdk.Value) (sdk.Value, bool) {
		if !f.isSearched(v, walker.IsMarked()) {
			return v, false
		}
		text++
		if len(finds) == 0 || finds[0].text != text {
			return v, false
		}
		finds = f.replace(v.Data, finds)
		return sdk.Text(f.built), true
	}
	for i := range b.Len() {
		if !f.targets.Rewrite(b.Event(i), walker) {
			b.Event(i).Unmatched()
		}
	}
}

func (f *filter) search(d *detector) {
	matches := d.pattern.FindIn(f.texts, 0)
	for i, status := range matches.Statuses {
		switch status {
		case sdk.StatusTimeout:
			f.owners[i].Fail("a pattern used up its step budget, so the event may still hold what it looks for")
		case sdk.StatusOK:
			d.each(f.texts[i], matches.Spans(i), func(start, end int) { f.finds = append(f.finds, find{i, start, end}) })
		}
	}
}

// replace builds text without the leading finds that are in it, of which those that overlap count as one. It returns the rest.
func (f *filter) replace(text []byte, finds []find) []find {
	f.built = f.built[:0]
	own, done := finds[0].text, 0
	for len(finds) > 0 && finds[0].text == own {
		start, end := finds[0].start, finds[0].end
		for ; len(finds) > 0 && finds[0].text == own && finds[0].start < end; finds = finds[1:] {
			end = max(end, finds[0].end)
		}
		f.built, done = append(f.built, text[done:start]...), end
		if f.hasher == nil {
			f.built = append(f.built, f.replacement...)
		} else {
			f.built = values.AppendHex(f.built, f.hasher.Sum([][]byte{text[start:end]})[:hashBytes])
		}
	}
	f.built = append(f.built, text[done:]...)
	return finds
}
