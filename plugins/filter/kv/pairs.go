package kv

import (
	"bytes"

	"github.com/wasmpipe/wasmpipe/plugins/internal/values"
	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

// fewPairs is how many keys are searched one by one.
const fewPairs = 24

// pairs gathers values by key, in the order of the text.
type pairs struct {
	list []pair
	// initials has a bit for the length and ends of each key, which rules out most searches.
	initials uint64
	places   map[string]int
}

type pair struct {
	key    []byte
	first  sdk.Value
	others []sdk.Value
	// texts has the values so far, where repeats are refused.
	texts map[string]bool
}

func (p *pairs) reset() { p.list, p.initials, p.places = p.list[:0], 0, nil }

func bitOf(key []byte) uint64 {
	if len(key) == 0 {
		return 1
	}
	return 1 << ((uint(len(key))*11 + uint(key[0])*5 + uint(key[len(key)-1])) & 63)
}

func (p *pairs) find(key []byte) int {
	if p.places != nil {
		return p.places[string(key)] - 1
	}
	for i := range p.list {
		if string(p.list[i].key) == string(key) {
			return i
		}
	}
	return -1
}

func (p *pairs) add(key []byte, value sdk.Value) {
	bit := bitOf(key)
	if p.initials&bit != 0 {
		if i := p.find(key); i >= 0 {
			p.list[i].others = append(p.list[i].others, value)
			return
		}
	}
	p.list, p.initials = append(p.list, pair{key: key, first: value}), p.initials|bit
	if len(p.list) <= fewPairs {
		return
	}
	if p.places == nil {
		p.places = map[string]int{}
	}
	for i := len(p.places); i < len(p.list); i++ {
		p.places[values.View(p.list[i].key)] = i + 1
	}
}

// repeats follows Logstash, where a key's only value so far is repeated by any part of it.
func (p *pairs) repeats(key, text []byte) bool {
	i := p.find(key)
	if i < 0 {
		return false
	}
	known := &p.list[i]
	if len(known.others) == 0 {
		return known.first.Kind == sdk.String && bytes.Contains(known.first.Data, text)
	}
	if known.texts == nil {
		known.texts = map[string]bool{string(known.first.Data): true, string(known.others[0].Data): true}
	}
	isKnown := known.texts[string(text)]
	known.texts[values.View(text)] = true
	return isKnown
}

// value returns a key's one value, or builds an array of its several.
func (p *pair) value(b *sdk.Builder) sdk.Value {
	if len(p.others) == 0 {
		return p.first
	}
	mark := b.Begin(sdk.Array)
	b.Value(p.first)
	for _, v := range p.others {
		b.Value(v)
	}
	return b.End(mark)
}

func (p *pairs) object(b *sdk.Builder) sdk.Value {
	mark := b.Begin(sdk.Object)
	for i := range p.list {
		b.Value(sdk.Text(p.list[i].key))
		if v := p.list[i].value(b); len(p.list[i].others) == 0 {
			b.Value(v)
		}
	}
	return b.End(mark)
}
