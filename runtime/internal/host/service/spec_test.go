package service

import (
	"math"
	"testing"

	"github.com/wasmpipe/wasmpipe/abi"
)

func TestExamplesOfTheSpecification(t *testing.T) {
	r := newRig(t, abi.Output).begin(`{"n":0}`, `{"n":1}`, `{"n":2}`)
	const none = math.MaxUint32
	r.wantReply(values(of(abi.Bytes, "\x00\x01\x00"), indexes(4, 4, 8), indexes(1, 3, 2, 3, 0, 1, none, none)),
		abi.ServicePatternFind, of(abi.Missing, ""), array("abc", "x", "b"), "b(c)?", 0)
	r.wantReply(values(of(abi.Handle, words(1)), "", "", "n", "int"), abi.ServiceGrokCompile, "%{INT:n:int}", object())
	r.ask(abi.ServiceStdoutWrite, array("[", events(0, 3, 5), "]"))
	if got := r.stdout.String(); got != `[{"n":0},{"n":1},{"n":2}]` {
		t.Errorf("got %s", got)
	}
}

func TestFindFromAnOffsetSeesTheTextBeforeIt(t *testing.T) {
	r := newRig(t, abi.Filter).begin()
	r.wantReply(values(of(abi.Bytes, "\x00"), indexes(2), indexes(3, 4)),
		abi.ServicePatternFind, of(abi.Missing, ""), array("abab"), `\Aa|(?<=a)b`, 0, 2)
	r.wantReply(values(of(abi.Bytes, "\x01"), indexes(0), indexes()),
		abi.ServicePatternFind, of(abi.Missing, ""), array("ab"), "", 0, 3)
}
