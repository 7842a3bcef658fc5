package host

import (
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rs/zerolog"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/problem"
)

// logLines is a log that a timer may write to.
type logLines struct {
	mu    sync.Mutex
	lines []string
}

func (l *logLines) Write(line []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.lines = append(l.lines, string(line))
	return len(line), nil
}

func (l *logLines) take() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	lines := l.lines
	l.lines = nil
	return lines
}

func TestOneLineCountsWhatEachPeriodDropped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out logLines
		var problems problem.List
		log := zerolog.New(&out).Level(zerolog.InfoLevel)
		limited := log.Sample(&logLimit{log: log, problems: problems.For("main", "chatty", log)})
		for _, c := range []struct {
			extra int
			want  string
		}{{500, `"lines":500`}, {0, ""}, {7, `"lines":7`}} {
			for range maxLogLines + c.extra {
				limited.Debug().Msg("below the level, so it does not count")
				limited.Info().Msg("hello")
			}
			time.Sleep(logPeriod)
			synctest.Wait()
			lines := out.take()
			if len(lines) != maxLogLines+min(c.extra, 1) || !strings.Contains(lines[len(lines)-1], c.want) {
				t.Errorf("with %d too many, got %d lines that end in %s", c.extra, len(lines), lines[len(lines)-1])
			}
		}
		if losses := problems.Losses(); len(losses) != 1 || losses[0].Lost != 507 {
			t.Errorf("the losses are %+v", losses)
		}
	})
}

func TestClosingCountsDroppedLinesAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out logLines
		h, s := newTestHost(t), newScript()
		spec := specOf(t, h, s.save(t, "", s.call(abi.ServiceLog, int64(abi.LevelWarn), "hello")), "/", `{}`)
		spec.Log = zerolog.New(&out)
		instance := instanceOf(t, configured(t, h.NewGroup(), spec), 0)
		for range maxLogLines + 3 {
			if _, err := process(instance); err != nil {
				t.Fatal(err)
			}
		}
		instance.Close()
		if !slices.ContainsFunc(out.take(), func(line string) bool { return strings.Contains(line, `"lines":3`) }) {
			t.Error("no line says how many were dropped")
		}
	})
}
