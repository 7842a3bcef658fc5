package input

import (
	"slices"
	"testing"

	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
)

func TestClaims(t *testing.T) {
	const listening = `"max_connections":1,"max_body_bytes":1,"queue_timeout":1`
	tcp, udp := record.Claim{Kind: record.TCPPort, Name: "514"}, record.Claim{Kind: record.UDPPort, Name: "514"}
	state := record.Claim{Kind: record.SavedState, Name: "state"}
	for _, test := range []struct {
		name, options string
		want          []record.Claim
	}{
		{"tcp", `"address":"0.0.0.0:514",` + listening, []record.Claim{tcp}},
		{"tcp", `"address":"127.0.0.1:0",` + listening, nil},
		{"http", `"address":"[::1]:0514",` + listening, []record.Claim{tcp}},
		{"beats", `"address":"514",` + listening, []record.Claim{tcp}},
		{"udp", `"address":"514"`, []record.Claim{udp}},
		{"syslog", `"address":"514",` + listening, []record.Claim{tcp, udp}},
		{"syslog", `"address":"514","protocol":"udp"`, []record.Claim{udp}},
		{"stdin", ``, []record.Claim{{Kind: record.Stdin}}},
		{"generator", ``, nil},
		{"file", `"path":"a","mode":"tail"`, []record.Claim{state}},
		{"file", `"path":"a","mode":"read"`, nil},
		{"file", `"path":"a","mode":"read","resume":true`, []record.Claim{state}},
		{"kafka", `"bootstrap_servers":"127.0.0.1:9092","topics":"t","group_id":"g","session_timeout":1000000000,"sasl_mechanism":"PLAIN"`,
			[]record.Claim{{Kind: record.ConsumerGroup, Name: "g"}}},
	} {
		options, _ := event.NewArena().ParseJSON("{" + test.options + "}")
		in, err := New(Settings{Name: test.name, Options: options, StateDir: "state"})
		if err != nil {
			t.Fatalf("%s {%s}: %v", test.name, test.options, err)
		}
		var got []record.Claim
		if claimant, ok := in.(record.Claimant); ok {
			got = claimant.Claims()
		}
		if !slices.Equal(got, test.want) {
			t.Errorf("%s {%s}: got %v, want %v", test.name, test.options, got, test.want)
		}
	}
}
