package fingerprint

import (
	"bytes"
	"slices"

	"github.com/wasmpipe/wasmpipe/plugins/internal/values"
	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

type member struct {
	name  []byte
	value sdk.Value
}

func membersOf(object sdk.Value) (members []member) {
	for name, value := range object.Members() {
		members = append(members, member{name, value})
	}
	return members
}

// appendEvent counts the @version that every event has in Logstash, so that digests agree with those made there.
func appendEvent(dst []byte, root sdk.Value) []byte {
	members := membersOf(root)
	if root.Get("@version").Kind == sdk.Missing {
		members = append(members, member{[]byte("@version"), sdk.TextOf("1")})
	}
	return appendMembers(append(dst, '|'), members)
}

// appendCanonical writes a value as Logstash does for a digest: all its parts with bars between, and names in order.
func appendCanonical(dst []byte, v sdk.Value) []byte {
	switch v.Kind {
	case sdk.Object:
		return appendMembers(dst, membersOf(v))
	case sdk.Array:
		separator := ""
		for item := range v.Items() {
			dst, separator = appendCanonical(append(dst, separator...), item), "|"
		}
		return dst
	}
	return append(dst, values.Text(v)...)
}

func appendMembers(dst []byte, members []member) []byte {
	slices.SortFunc(members, func(a, b member) int { return bytes.Compare(a.name, b.name) })
	for i, m := range members {
		if i > 0 {
			dst = append(dst, '|')
		}
		dst = appendCanonical(append(append(dst, m.name...), '|'), m.value)
	}
	return dst
}
