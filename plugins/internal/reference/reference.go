// Package reference compares and combines field references as text, while a plugin is configured.
package reference

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

// Compile is sdk.NewField for a reference inside an option, which the error names.
func Compile(option, reference string) (sdk.Field, error) {
	field, err := sdk.NewField(reference)
	if err != nil {
		return field, errors.New(option + ": " + err.Error())
	}
	return field, nil
}

// Bracketed spells name as [name], and [[a][b]] as [a][b], so that references can be compared and joined.
func Bracketed(reference string) string {
	if !strings.HasPrefix(reference, "[") {
		return "[" + reference + "]"
	}
	if !strings.Contains(reference, "[[") || strings.Contains(reference, "%{") {
		return reference
	}
	// Of each run of brackets, one is enough. A reference that is malformed stays so.
	flat := make([]byte, 0, len(reference))
	open := 0
	for i, c := range []byte(reference) {
		switch c {
		case '[':
			open++
		case ']':
			open--
		}
		if open < 0 {
			return reference
		}
		if isRepeat := (c == '[' || c == ']') && i > 0 && reference[i-1] == c; !isRepeat {
			flat = append(flat, c)
		}
	}
	if open > 0 {
		return reference
	}
	return string(flat)
}

// MayOverlap reports whether a change to one field could change the other.
// Text that holds sprintf could be, or depend on, any field.
func MayOverlap(a, b string) bool {
	if strings.Contains(a, "%{") || strings.Contains(b, "%{") {
		return true
	}
	aKeys, bKeys := keys(a), keys(b)
	for i := range min(len(aKeys), len(bKeys)) {
		// Different indexes can meet: one may count from the end, and a removal shifts the rest.
		if isIndex(aKeys[i]) && isIndex(bKeys[i]) {
			return true
		}
		if aKeys[i] != bKeys[i] {
			return false
		}
	}
	return true
}

func keys(reference string) []string {
	if strings.HasPrefix(reference, "[") {
		reference = Bracketed(reference)
	}
	return strings.Split(strings.Trim(reference, "[]"), "][")
}

func isIndex(key string) bool {
	_, err := strconv.Atoi(key)
	return err == nil
}

// Beneath returns what a name that is no template leads to from base: a path if it
// starts with a bracket, and otherwise one key. An unset base is the whole event.
func Beneath(base sdk.Field, name []byte) sdk.Field {
	if len(name) > 0 && name[0] == '[' {
		return base.Ref(name)
	}
	return base.Key(name)
}

// CompileBeneath is Beneath while configuring, when it can give a field that is faster to use.
func CompileBeneath(base sdk.Field, name string) sdk.Field {
	reference := Bracketed(name)
	if base.IsSet() {
		reference = Bracketed(base.String()) + reference
	}
	if isPlain := !strings.Contains(name, "%{") && (reference == name || !strings.ContainsAny(name, "[]")); isPlain {
		if field, err := sdk.NewField(reference); err == nil {
			return field
		}
	}
	return Beneath(base, []byte(name))
}

// Follow returns what a reference leads to in an object.
func Follow(v sdk.Value, reference string) sdk.Value {
	for _, key := range keys(reference) {
		if index, err := strconv.Atoi(key); err == nil && v.Kind == sdk.Array {
			items := slices.Collect(v.Items())
			if index < 0 {
				index += len(items)
			}
			v = (sdk.Value{})
			if index >= 0 && index < len(items) {
				v = items[index]
			}
		} else {
			v = v.Get(key)
		}
	}
	return v
}
