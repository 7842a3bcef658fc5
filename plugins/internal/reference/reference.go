// Package reference compares and combines field references as text, while a plugin is configured.
package reference

import (
	"errors"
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

// Bracketed spells name as [name], so that references can be compared and joined.
func Bracketed(reference string) string {
	if strings.HasPrefix(reference, "[") {
		return reference
	}
	return "[" + reference + "]"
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

func keys(reference string) []string { return strings.Split(strings.Trim(reference, "[]"), "][") }

func isIndex(key string) bool {
	_, err := strconv.Atoi(key)
	return err == nil
}
