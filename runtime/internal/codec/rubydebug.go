package codec

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
)

// debugIndent is the width of one level.
const debugIndent = 4

// newRubyDebug returns the encoder for the layout of Ruby's amazing_print, with its keys aligned to the right.
func newRubyDebug(showsMetadata bool) Encoder {
	return func(dst []byte, e *event.Event) []byte {
		members := membersOf(e.Fields())
		if showsMetadata && e.Metadata().Len() > 0 {
			members = append(members, debugMember{`"` + event.KeyMetadata + `"`, e.Metadata()})
		}
		return append(appendDebugMembers(dst, members, "{}", 0), '\n')
	}
}

type debugMember struct {
	label string
	value event.Value
}

func membersOf(v event.Value) (members []debugMember) {
	width := len(strconv.Itoa(v.Len() - 1))
	for key, member := range v.All() {
		label := fmt.Sprintf("[%*d]", width, len(members))
		if v.Kind() == abi.Object {
			label = string(appendRubyString(nil, key))
		}
		members = append(members, debugMember{label, member})
	}
	return members
}

func appendDebugMembers(dst []byte, members []debugMember, brackets string, depth int) []byte {
	if len(members) == 0 {
		return append(dst, brackets...)
	}
	width := 0
	for _, m := range members {
		width = max(width, utf8.RuneCountInString(m.label))
	}
	// One long key would otherwise multiply the size of a wide event.
	const widest = 200
	width = min(width, widest)
	separator := " => "
	if brackets == "[]" {
		separator = " "
	}
	dst = append(dst, brackets[0])
	for i, m := range members {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = fmt.Appendf(dst, "\n%*s%*s%s", debugIndent*(depth+1), "", width, m.label, separator)
		switch v := m.value; {
		case v.Kind() == abi.Object:
			dst = appendDebugMembers(dst, membersOf(v), "{}", depth+1)
		case v.Kind() == abi.Array:
			dst = appendDebugMembers(dst, membersOf(v), "[]", depth+1)
		case v.Kind() == abi.Null:
			dst = append(dst, "nil"...)
		case v.Kind() == abi.String && (depth > 0 || m.label != `"`+event.KeyTimestamp+`"`):
			dst = appendRubyString(dst, v.Text())
		default:
			dst = append(dst, v.Text()...)
		}
	}
	return fmt.Appendf(dst, "\n%*s", debugIndent*depth+1, brackets[1:])
}

// appendRubyString spells text as Ruby's inspect does.
func appendRubyString(dst []byte, text string) []byte {
	dst = append(dst, '"')
	for i, r := range text {
		switch at := strings.IndexRune("\"\\\n\r\t\f\v\b\a\x1b", r); {
		case at >= 0:
			dst = append(dst, '\\', `"\nrtfvbae`[at])
		case r == '#' && i+1 < len(text) && strings.IndexByte("{$@", text[i+1]) >= 0:
			dst = append(dst, `\#`...)
		case unicode.IsControl(r):
			dst = fmt.Appendf(dst, `\u%04X`, r)
		default:
			dst = utf8.AppendRune(dst, r)
		}
	}
	return append(dst, '"')
}
