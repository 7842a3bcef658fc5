package problem

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rs/zerolog"
)

var (
	lasting = Kind{Code: "down", Summary: "it is down", Advice: "start it"}
	loss    = Kind{Code: "dropped", Summary: "events were dropped", Advice: "mend it", Unit: "events"}
)

func TestALossIsLoggedOnceAndShownForAWhile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var list List
		var log strings.Builder
		r := list.For("main", "out", zerolog.New(&log))
		r.Lose(loss, 2, "first")
		time.Sleep(LossShownFor - time.Second)
		r.Lose(loss, 3, "second")
		time.Sleep(LossShownFor - time.Second)
		if got := list.Current(); len(got) != 1 || got[0].Lost != 5 || got[0].Cause != "second" || strings.Count(log.String(), "\n") != 1 {
			t.Errorf("got %+v, and the log %s", got, &log)
		}
		time.Sleep(time.Second)
		if current, losses := list.Current(), list.Losses(); len(current) != 0 || len(losses) != 1 {
			t.Errorf("later: current %+v, losses %+v", current, losses)
		}
	})
}

func TestAProblemLastsUntilItIsCleared(t *testing.T) {
	for name, end := range map[string]func(*List, Reporter){
		"Clear":         func(_ *List, r Reporter) { r.Clear(lasting) },
		"ClearAll":      func(_ *List, r Reporter) { r.ClearAll() },
		"ClearPipeline": func(l *List, _ Reporter) { l.ClearPipeline("main") },
	} {
		synctest.Test(t, func(t *testing.T) {
			var list List
			r := list.For("main", "out", zerolog.Nop())
			r.Raise(lasting, "refused")
			list.For("other", "out", zerolog.Nop()).Raise(lasting, "refused")
			time.Sleep(24 * time.Hour)
			before := len(list.Current())
			end(&list, r)
			if after := list.Current(); before != 2 || len(after) != 1 || after[0].Pipeline != "other" {
				t.Errorf("%s: %d problems before, and after it %+v", name, before, after)
			}
		})
	}
}
