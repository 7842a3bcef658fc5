package fingerprint

import (
	"strings"
	"testing"

	"github.com/wasmpipe/wasmpipe/plugins/internal/filtertest"
)

func init() { Register() }

// The Murmur3 values are those of Logstash's specs.
func TestMethods(t *testing.T) {
	filtertest.Run(t, "fingerprint", []filtertest.Case{
		{"murmur3 of a number", `method = "MURMUR3"`, `{"message":123}`, `{"message":123,"fingerprint":823512154}`},
		{"murmur3_128 of numbers", `method = "MURMUR3_128"`, `{"message":[123,2148483647]}`,
			`{"message":[123,2148483647],"fingerprint":["286816c693ac410ed63e1430dcd6f6fe","fdc7699a82556c8c584131f0133ee989"]}`},
		{"RFC 2202", `key = "Jefe"; base64encode = true`, `{"message":"what do ya want for nothing?"}`, `{"message":"what do ya want for nothing?","fingerprint":"7/zfauXrL6LSdBbV8YTfnCWafHk="}`},
		{"network", `method = "IPV4_NETWORK"; key = "20"`, `{"message":"10.1.255.9"}`, `{"message":"10.1.255.9","fingerprint":"10.1.240.0"}`},
	})
}

func TestSources(t *testing.T) {
	filtertest.Run(t, "fingerprint", []filtertest.Case{
		{"the last that is there", `method = "MD5"; source = ["a", "b"]`,
			`{"a":"abc"}
			{"a":"x","b":["abc"]}
			{}`,
			`{"a":"abc","fingerprint":"900150983cd24fb0d6963f7d28e17f72"}
			{"a":"x","b":["abc"],"fingerprint":["900150983cd24fb0d6963f7d28e17f72"]}
			{}`},
		{"concatenated as |a|1|b|x|y|", `method = "MD5"; source = ["b", "a"]; concatenate_sources = true`,
			`{"a":1,"b":["x","y"]}`,
			`{"a":1,"b":["x","y"],"fingerprint":"e1e43deb86e4813800de3caedb635cd8"}`},
		{"all fields, in order of name", `method = "MD5"; concatenate_all_fields = true`,
			`{"o":{"z":1,"a":2}}`,
			`{"o":{"z":1,"a":2},"fingerprint":"5fe4c727deca0975e773607f6cdebe48"}`},
		{"punctuation", `method = "PUNCTUATION"`, `{"message":"a.b, c+d!"}`, `{"message":"a.b, c+d!","fingerprint":".,+!"}`},
	})
}

func TestWhatIsNoAddressBecomesADeadLetter(t *testing.T) {
	got := filtertest.Start(t, "fingerprint", `method = "IPV4_NETWORK"; key = "24"`).Send(`{"message":"host"}`)
	got.Want()
	if len(got.DeadLetters) != 1 || !strings.Contains(got.DeadLetters[0].Reason, "not an IP address") {
		t.Errorf("the dead letters are %v", got.DeadLetters)
	}
}

func TestBadOptionsAreRefused(t *testing.T) {
	filtertest.Refuses(t, "fingerprint", map[string]string{
		`method = "IPV4_NETWORK"; key = "x"`: "prefix length",
	})
}

func TestECS(t *testing.T) {
	filtertest.Start(t, "fingerprint", `ecs_compatibility = "v8"; method = "MD5"`).Send(`{"message":"a"}`).
		Want(`{"message":"a","event":{"hash":"0cc175b9c0f1b6a831c399e269772661"}}`)
}
