package input

import (
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rs/zerolog"

	"github.com/wasmpipe/wasmpipe/runtime/internal/codec"
	"github.com/wasmpipe/wasmpipe/runtime/internal/input/budget"
	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/problem"
)

func TestWaitingForTheBudgetDoesNotEndAMultilineEvent(t *testing.T) {
	options := settings("", `{"pattern":"^ ","what":"previous","auto_flush_interval":1}`).Options
	decoding, err := codec.NewDecoding([]codec.Spec{{Name: "multiline", Options: options}}, zerolog.Nop(), nil)
	if err != nil {
		t.Fatal(err)
	}
	synctest.Test(t, func(t *testing.T) {
		unfinished := budget.New(0, problem.Reporter{})
		var other *budget.Account
		for next := unfinished.NewAccount(); next.TryHold(2 * budget.Allowance); next = unfinished.NewAccount() {
			other = next
		}
		b, got := &base{decoding: decoding}, &sink{}
		s := b.newStream(b.source("", false), got)
		s.limit(t.Context(), unfinished.NewAccount())
		r, w := io.Pipe()
		go func() {
			_, _ = io.WriteString(w, "first\n "+strings.Repeat("x", budget.Allowance-len("first\n ")+1))
			time.Sleep(time.Minute) // on the fake clock, as is the next
			other.Release()
			time.Sleep(time.Second / 2)
			_, _ = io.WriteString(w, "\n last\n")
			w.Close()
		}()
		if end := s.copyFrom(t.Context(), r); end != (outcome{}) || len(got.lines) != 1 {
			t.Errorf("got %d events, and %+v", len(got.lines), end)
		}
	})
}
