package translate

import (
	"bytes"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/wasmpipe/wasmpipe/plugins/internal/values"
	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

type dictionary struct {
	isExact, isRegex bool
	entries          sdk.Map[sdk.Value]
	places           map[string]int
	// patterns is kept across updates, because the host never frees one.
	patterns map[string]*sdk.Pattern
	// sizes has the sizes of the keys that start with each byte.
	sizes [256][]int

	found []outcome
	text  []byte
}

// outcome is what a subject gave. Its value is Missing if it has none.
type outcome struct {
	value    sdk.Value
	timedOut bool
}

// update changes nothing if it fails.
func (d *dictionary) update(entries sdk.Map[sdk.Value], replaces bool) error {
	if d.isExact && d.isRegex {
		if err := d.compile(entries); err != nil {
			return err
		}
	}
	old := d.entries
	if replaces {
		old = nil
	}
	fresh := make(map[string]int, len(entries))
	for i, entry := range entries {
		fresh[entry.Key] = i
	}
	d.entries, d.places, d.sizes = make(sdk.Map[sdk.Value], 0, len(entries)), make(map[string]int, len(entries)), [256][]int{}
	for _, entry := range old {
		if i, ok := fresh[entry.Key]; ok {
			d.put(entries[i])
		} else {
			// A copy, or one key would keep all of an old file in memory.
			d.put(sdk.Entry[sdk.Value]{Key: strings.Clone(entry.Key), Value: sdk.Keep(entry.Value)})
		}
	}
	for _, entry := range entries {
		d.put(entry)
	}
	return nil
}

func (d *dictionary) put(entry sdk.Entry[sdk.Value]) {
	if i, ok := d.places[entry.Key]; ok {
		d.entries[i] = entry
		return
	}
	d.places[entry.Key], d.entries = len(d.entries), append(d.entries, entry)
	if key := entry.Key; !d.isExact && key != "" && !slices.Contains(d.sizes[key[0]], len(key)) {
		d.sizes[key[0]] = append(d.sizes[key[0]], len(key))
	}
}

func (d *dictionary) compile(entries sdk.Map[sdk.Value]) error {
	if d.patterns == nil {
		d.patterns = map[string]*sdk.Pattern{}
	}
	for _, entry := range entries {
		if d.patterns[entry.Key] != nil {
			continue
		}
		pattern, err := sdk.NewPattern(entry.Key)
		if err != nil {
			return errors.New("the key " + strconv.Quote(entry.Key) + ": " + err.Error())
		}
		d.patterns[strings.Clone(entry.Key)] = pattern
	}
	return nil
}

// lookUp returns an outcome for each subject. It may reorder subjects.
func (d *dictionary) lookUp(subjects [][]byte) []outcome {
	d.found, d.text = append(d.found[:0], make([]outcome, len(subjects))...), d.text[:0]
	if d.isExact && d.isRegex {
		d.match(subjects)
		return d.found
	}
	for i, subject := range subjects {
		if !d.isExact {
			d.found[i].value = d.replaceKeys(subject)
		} else if place, ok := d.places[string(subject)]; ok {
			d.found[i].value = d.entries[place].Value
		}
	}
	return d.found
}

// match tries each key on the subjects that no earlier one has matched.
func (d *dictionary) match(subjects [][]byte) {
	origins := make([]int, len(subjects))
	for i := range origins {
		origins[i] = i
	}
	for _, entry := range d.entries {
		if len(subjects) == 0 {
			return
		}
		left := 0
		for i, status := range d.patterns[entry.Key].FindIn(subjects, 1).Statuses {
			switch status {
			case sdk.StatusOK:
				d.found[origins[i]].value = entry.Value
			case sdk.StatusTimeout: // this key may be the right one, so no later one can stand in
				d.found[origins[i]].timedOut = true
			default:
				subjects[left], origins[left] = subjects[i], origins[i]
				left++
			}
		}
		subjects = subjects[:left]
	}
}

// replaceKeys works from the left. Of the keys that start at one place, the first in the dictionary wins.
func (d *dictionary) replaceKeys(subject []byte) sdk.Value {
	start := len(d.text)
	for rest := subject; len(rest) > 0; {
		best := len(d.entries)
		for _, size := range d.sizes[rest[0]] {
			if place, ok := d.places[string(rest[:min(size, len(rest))])]; ok {
				best = min(best, place)
			}
		}
		if best == len(d.entries) {
			d.text, rest = append(d.text, rest[0]), rest[1:]
		} else {
			d.text, rest = append(d.text, values.Text(d.entries[best].Value)...), rest[len(d.entries[best].Key):]
		}
	}
	if bytes.Equal(d.text[start:], subject) {
		d.text = d.text[:start]
		return sdk.Value{}
	}
	return sdk.Text(d.text[start:])
}
