package node

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"
)

func TestEachStepOfAStopComesOnTime(t *testing.T) {
	for _, c := range []struct {
		timeout, hurryAfter time.Duration
		want                string
	}{
		{25 * time.Second, time.Hour, "[24s 24.8s 25.85s]"},
		{3 * time.Second, time.Hour, "[2.7s 3.15s 3.85s]"},
		{25 * time.Second, time.Second, "[1s 1.8s 2.85s]"},
	} {
		synctest.Test(t, func(t *testing.T) {
			stop, beginStop := context.WithCancel(context.Background())
			hurry, giveUp := context.WithCancel(context.Background())
			d := NewDeadline(stop, hurry, c.timeout)
			time.Sleep(time.Hour)
			beginStop()
			began := time.Now()
			defer time.AfterFunc(c.hurryAfter, giveUp).Stop()
			var got []time.Duration
			for _, step := range []context.Context{d.giveUp, d.kill, d.exit} {
				<-step.Done()
				got = append(got, time.Since(began))
			}
			if fmt.Sprint(got) != c.want {
				t.Errorf("%+v: got %v", c, got)
			}
		})
	}
}
