package urldecode

import (
	"testing"

	"github.com/wasmpipe/wasmpipe/plugins/internal/filtertest"
)

func init() { Register() }

func TestDecoding(t *testing.T) {
	filtertest.Run(t, "urldecode", []filtertest.Case{
		{"what is no escape stays", ``, `{"message":"%c3%A9+%zz%4"} {}`, `{"message":"é+%zz%4"} {}`},
		{"bytes that are no text", ``, `{"message":"%FF%0A%01\"é"}`, `{"message":"\\xFF\\n\\u0001\\\"é"}`},
		{"a charset", `charset = "ISO-8859-1"`, `{"message":"%E9 é %E8"}`, `{"message":"é é è"}`},
		{"every field", `all_fields = true`, `{"a":[{"b":"%20"},1],"c":"%41"}`, `{"a":[{"b":" "},1],"c":"A"}`},
	})
}

func TestBadOptionsAreRefused(t *testing.T) {
	filtertest.Refuses(t, "urldecode", map[string]string{
		`charset = "nonesuch"`: "nonesuch",
	})
}
