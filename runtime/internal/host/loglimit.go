package host

import (
	"fmt"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/problem"
)

const (
	maxLogLines = 1000
	logPeriod   = 10 * time.Second
)

var logLinesDropped = problem.Kind{
	Code:    "plugin_log_lines_dropped",
	Summary: "a plugin logged too much, so some of its lines were dropped",
	Advice:  "have it log less, or raise --log-level",
	Unit:    "lines",
}

// logLimit lets a plugin log maxLogLines in each logPeriod. When a period ends, one line says how many more there were.
type logLimit struct {
	log      zerolog.Logger
	problems problem.Reporter

	mu              sync.Mutex
	periodEnd       time.Time
	passed, dropped int64
	// timer calls report at the end of the period. It is set while dropped is above 0.
	timer *time.Timer
}

// Sample implements zerolog.Sampler.
func (l *logLimit) Sample(zerolog.Level) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if now := time.Now(); !now.Before(l.periodEnd) {
		l.periodEnd = now.Add(logPeriod)
		l.passed = 0
	}
	if l.passed < maxLogLines {
		l.passed++
		return true
	}
	if l.dropped == 0 {
		l.timer = time.AfterFunc(time.Until(l.periodEnd), l.report)
	}
	l.dropped++
	return false
}

// report says how many lines were dropped since it last did, if any.
func (l *logLimit) report() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.dropped == 0 {
		return
	}
	l.timer.Stop()
	cause := fmt.Sprintf("%d lines past the limit of %d in %v", l.dropped, maxLogLines, logPeriod)
	if isLogged := l.problems.Lose(logLinesDropped, l.dropped, cause); !isLogged {
		l.log.Warn().Int64("lines", l.dropped).Msg("Dropped " + cause)
	}
	l.dropped = 0
}
