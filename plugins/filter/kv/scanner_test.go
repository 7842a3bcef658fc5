package kv

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/wasmpipe/wasmpipe/plugins/internal/filtertest"
	"github.com/wasmpipe/wasmpipe/sdk/go/plugintest"
)

// A class within a class has the same characters, but only the pattern reads it.
func TestTheHandScannerAgreesWithThePattern(t *testing.T) {
	pieces := []string{
		"a", "b", "key", "a-word-longer-than-one-vector", "é", "\u00a0", "=", "=", "=", " ", " ", " ", ":", ",", "&", "\t", "\n", "\r",
		`="`, `" `, `"`, "'", "(", ")", "[", "]", "<", ">", `\`, `\\`, `\"`,
	}
	random := rand.New(rand.NewPCG(1, 2))
	for _, c := range []struct{ field, value, others string }{
		{" ", "=", ``},
		{" ", "=:", `whitespace = "strict"`},
		{",&", "=", `include_brackets = false`},
		{`\n`, ": ", ``},
		{`\s,`, "=", ``},
		{`é"`, "=,", ``},
	} {
		events := make([]string, 1500)
		for i := range events {
			var text strings.Builder
			for range random.IntN(24) {
				text.WriteString(pieces[random.IntN(len(pieces))])
			}
			events[i] = plugintest.Event{"message": text.String()}.String()
		}
		run := func(field string) []plugintest.Event {
			options := fmt.Sprintf(`target = "pairs"; allow_empty_values = true; field_split = %q; value_split = %q; %s`, field, c.value, c.others)
			return filtertest.Start(t, "kv", options).Send(events...).Events
		}
		byHand, byPattern := run(c.field), run("["+c.field+"]")
		withPairs := 0
		for i := range events {
			if !reflect.DeepEqual(byHand[i], byPattern[i]) {
				t.Fatalf("%q: got %v, but the pattern gives %v", c, byHand[i], byPattern[i])
			}
			if byHand[i]["pairs"] != nil {
				withPairs++
			}
		}
		if withPairs < len(events)/10 {
			t.Errorf("%q: only %d texts had pairs", c, withPairs)
		}
	}
}
