package queue

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rs/zerolog"

	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/problem"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
)

func TestEventsAreDeliveredAfterTheFolderIsRemoved(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows cannot remove an open file")
	}
	dir := filepath.Join(t.TempDir(), "queue")
	synctest.Test(t, func(t *testing.T) {
		var delivered atomic.Int64
		q := start(t, PersistedSettings{Dir: dir, MaxBytes: 1 << 20}, func(string) bool { return delivered.Add(1) > 0 })
		// The first wait leaves the segment open, and the second lets a checkpoint delete it.
		for i, wait := range []time.Duration{checkpointDelay / 2, time.Minute, time.Minute} {
			q.push(nil, "x")
			advanceClock(wait)
			if delivered.Load() != int64(i+1) {
				t.Errorf("%d of %d events were delivered", delivered.Load(), i+1)
			}
			if err := os.RemoveAll(dir); err != nil {
				t.Error(err)
			}
		}
		q.end()
	})
}

func TestAMissingSegmentIsCountedInEvents(t *testing.T) {
	dir := t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		const entries, perEntry = 9, 2
		var problems problem.List
		settings := PersistedSettings{Dir: dir, MaxBytes: 512 << 10, Problems: problems.For("main", "", zerolog.Nop())}
		q := start(t, settings, func(string) bool { return false })
		for range entries {
			q.push(nil, strings.Repeat("x", 15<<10), "y")
		}
		q.end()
		if err := os.Remove(filepath.Join(dir, "000000000002.seg")); err != nil {
			t.Fatal(err)
		}
		var delivered atomic.Int64
		start(t, settings, func(string) bool { return delivered.Add(1) > 0 }).end()
		lost := problems.Losses()
		if len(lost) != 1 || lost[0].Code != eventsLost.Code || lost[0].Lost != entries*perEntry-delivered.Load() {
			t.Errorf("%d events were delivered, and the losses are %v", delivered.Load(), lost)
		}
	})
}

func TestEventsStayUntilTheOutputsAreSynced(t *testing.T) {
	for name, c := range map[string]struct {
		syncErr error
		left    int64
	}{
		"a failure that passes": {syscall.EIO, 0},
		"a loss":                {record.ErrOutputLost, 1},
	} {
		dir := t.TempDir()
		synctest.Test(t, func(t *testing.T) {
			mendedAt := time.Now().Add(time.Minute)
			q := start(t, PersistedSettings{Dir: dir, MaxBytes: 1 << 20, SyncOutputs: func() error {
				if time.Now().Before(mendedAt) || errors.Is(c.syncErr, record.ErrOutputLost) {
					return c.syncErr
				}
				return nil
			}}, func(string) bool { return true })
			q.push(nil, "x")
			advanceClock(time.Second)
			if held := q.Stats().Events; held != 1 {
				t.Errorf("%s: %d events are held during the failure", name, held)
			}
			advanceClock(time.Minute)
			if left := q.end(); left != c.left || errors.Is(q.failure, record.ErrOutputLost) != (c.left > 0) {
				t.Errorf("%s: %d events are left, and Run reported %v", name, left, q.failure)
			}
		})
	}
}
