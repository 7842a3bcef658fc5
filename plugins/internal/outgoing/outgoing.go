// Package outgoing has what several outputs need to address and describe events.
package outgoing

import (
	"errors"
	"math"
	"strings"
	"time"

	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

// Endpoint returns url, with the protocol's usual path if it has none.
func Endpoint(url, usualPath string) (string, error) {
	if strings.Contains(url, "%{") {
		return "", errors.New("url cannot hold sprintf")
	}
	base, query, hasQuery := strings.Cut(url, "?")
	base = strings.TrimRight(base, "/")
	if strings.Count(base, "/") > len("//") {
		return url, nil
	}
	if hasQuery {
		usualPath += "?" + query
	}
	return base + usualPath, nil
}

// Text is an option's template, which may have been left out. A constant one costs nothing for each event.
type Text struct {
	constant sdk.Value
	column   sdk.Column
	// Varies says that the text depends on the event.
	Varies bool
}

// ReadText asks for a template's text with every event.
func ReadText(s *sdk.Setup, t sdk.Template) Text {
	switch {
	case !t.IsSet():
		return Text{}
	case t.IsConstant():
		return Text{constant: sdk.TextOf(t.String())}
	}
	return Text{column: s.Read(t.For(sdk.ForName)), Varies: true}
}

// Of is Missing if the option was left out, or the event lacks a field of it.
func (t *Text) Of(e sdk.Outgoing) sdk.Value {
	if t.Varies {
		return e.Get(t.column)
	}
	return t.constant
}

// Split returns the events in groups that have the same text.
func (t *Text) Split(events sdk.Events) []sdk.Events {
	if t.Varies {
		return events.GroupBy(t.column)
	}
	return []sdk.Events{events}
}

// ReadTexts is ReadText for each value of a map.
func ReadTexts(s *sdk.Setup, templates sdk.Map[sdk.Template]) (texts sdk.Map[Text]) {
	for _, entry := range templates {
		texts = append(texts, sdk.Entry[Text]{Key: entry.Key, Value: ReadText(s, entry.Value)})
	}
	return texts
}

// AppendMembers appends the texts that are not missing or empty as the members of a JSON object, with commas between them.
func AppendMembers(dst []byte, texts sdk.Map[Text], e sdk.Outgoing) []byte {
	start := len(dst)
	for i := range texts {
		value := texts[i].Value.Of(e)
		if len(value.Data) == 0 {
			continue
		}
		if len(dst) > start {
			dst = append(dst, ',')
		}
		dst = sdk.TextOf(texts[i].Key).AppendJSON(dst)
		dst = value.AppendJSON(append(dst, ':'))
	}
	return dst
}

// Timestamp is the field of an event's time.
func Timestamp() sdk.Field { return sdk.Root().Key([]byte("@timestamp")) }

// Clock reads events' times. It remembers the last, since neighbours often have the same.
type Clock struct {
	text  []byte
	nanos int64
}

// Nanos returns an @timestamp as nanoseconds since 1970, from 0 up to what 64 bits hold. A missing one gives the present.
func (c *Clock) Nanos(timestamp sdk.Value) int64 {
	if len(c.text) > 0 && string(c.text) == string(timestamp.Data) {
		return c.nanos
	}
	var t time.Time
	if err := t.UnmarshalText(timestamp.Data); err != nil {
		return sdk.Now().UnixNano()
	}
	c.text = append(c.text[:0], timestamp.Data...)
	switch {
	case t.Unix() < 0:
		c.nanos = 0
	case t.Unix() >= math.MaxInt64/int64(time.Second):
		c.nanos = math.MaxInt64
	default:
		c.nanos = t.UnixNano()
	}
	return c.nanos
}

// GroupBy splits events by the key that appendKey gives each, keeping their order within each group.
func GroupBy(events sdk.Events, appendKey func([]byte, sdk.Outgoing) []byte) (groups []sdk.Events, keys []string) {
	places := map[string]int{}
	var key []byte
	place := 0
	for _, e := range events {
		key = appendKey(key[:0], e)
		if len(keys) == 0 || keys[place] != string(key) {
			var isKnown bool
			if place, isKnown = places[string(key)]; !isKnown {
				place = len(keys)
				keys = append(keys, string(key))
				groups = append(groups, nil)
				places[keys[place]] = place
			}
		}
		groups[place] = append(groups[place], e)
	}
	return groups, keys
}
