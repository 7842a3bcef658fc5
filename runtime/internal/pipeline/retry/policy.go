// Package retry is the policy that says when an output tries again.
package retry

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"
)

// Exhaustion says what becomes of events that are still undelivered after the last retry.
type Exhaustion string

// The values of on_exhausted.
const (
	Block      Exhaustion = "block"
	DeadLetter Exhaustion = "dead_letter"
	Drop       Exhaustion = "drop"
)

const maxBackoff = math.MaxInt32 * time.Millisecond

// Policy is a retry block. Treat it as immutable once it is in use.
type Policy struct {
	Backoff        time.Duration
	Count          int
	MaxBackoff     time.Duration
	Jitter         float64
	RequestTimeout time.Duration
	Statuses       []int
	OnExhausted    Exhaustion
}

// Default returns the policy of an output without a retry block.
func Default() Policy {
	return Policy{
		Backoff:        50 * time.Millisecond,
		Count:          3,
		MaxBackoff:     time.Minute,
		RequestTimeout: 10 * time.Second,
		Statuses:       []int{429, 502, 503, 504},
		OnExhausted:    Block,
	}
}

// Validate names the first setting that is out of range.
func (p *Policy) Validate() error {
	switch {
	case p.Backoff <= 0 || p.Backoff > maxBackoff:
		return fmt.Errorf("backoff must be above 0 and at most %d ms", math.MaxInt32)
	case p.Count < 0:
		return errors.New("count must not be negative")
	case p.MaxBackoff <= 0:
		return errors.New("max_backoff must be above 0")
	case !(p.Jitter >= 0 && p.Jitter <= 1):
		return errors.New("jitter must be a fraction from 0 to 1")
	case p.RequestTimeout <= 0:
		return errors.New("request_timeout must be above 0")
	case slices.ContainsFunc(p.Statuses, func(status int) bool { return status < 300 || status > 599 }):
		return errors.New("statuses must be HTTP statuses from 300 to 599")
	case p.OnExhausted != Block && p.OnExhausted != DeadLetter && p.OnExhausted != Drop:
		return fmt.Errorf("on_exhausted must be %q, %q or %q", Block, DeadLetter, Drop)
	}
	return nil
}

// Delay returns the wait before retry n, counting from 0, without jitter:
// backoff + 10 ms × (⌊e^(0.8 n)⌋ − 1), the curve of Elasticsearch's
// BackoffPolicy, capped at MaxBackoff but never below Backoff.
func (p *Policy) Delay(n int) time.Duration {
	limit := max(p.MaxBackoff, p.Backoff)
	growth := float64(10*time.Millisecond) * (math.Floor(math.Exp(0.8*float64(max(n, 0)))) - 1)
	if growth >= float64(limit-p.Backoff) {
		return limit
	}
	return p.Backoff + time.Duration(growth)
}

// Jittered returns Delay(n) shortened by up to the Jitter fraction, given a
// random number in [0, 1). Shortening keeps the spread even at the cap.
func (p *Policy) Jittered(n int, random float64) time.Duration {
	delay := p.Delay(n)
	return delay - time.Duration(float64(delay)*p.Jitter*random)
}

// Retryable reports whether an HTTP status is worth another attempt.
func (p *Policy) Retryable(status int) bool { return slices.Contains(p.Statuses, status) }
