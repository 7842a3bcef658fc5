package retry

import (
	"math"
	"strings"
	"testing"
	"time"
)

func TestCurve(t *testing.T) {
	p := Default()
	start := []time.Duration{50, 60, 80, 150, 280, 580, 1250, 2740, 6050, 13430, 29840}
	for n := range 101 {
		want := time.Minute
		if n < len(start) {
			want = start[n] * time.Millisecond
		}
		if got := p.Delay(n); got != want {
			t.Errorf("Delay(%d) = %s, want %s", n, got, want)
		}
	}
	if p.Delay(-1) != p.Backoff || p.Delay(math.MaxInt) != time.Minute {
		t.Errorf("the ends are %s and %s", p.Delay(-1), p.Delay(math.MaxInt))
	}
}

func TestCurveNeverFallsOrOverflows(t *testing.T) {
	for _, p := range []Policy{
		{Backoff: 1, MaxBackoff: math.MaxInt64},
		{Backoff: maxBackoff, MaxBackoff: math.MaxInt64},
		{Backoff: time.Hour, MaxBackoff: time.Second},
	} {
		last := p.Backoff
		for n := range 101 {
			if p.Delay(n) < last {
				t.Fatalf("%+v: Delay(%d) = %s, after %s", p, n, p.Delay(n), last)
			}
			last = p.Delay(n)
		}
		if last != max(p.Backoff, p.MaxBackoff) {
			t.Errorf("%+v ends at %s", p, last)
		}
	}
}

func TestJitter(t *testing.T) {
	p := Default()
	if got := p.Jittered(0, 0.9); got != p.Backoff {
		t.Errorf("without jitter: %s", got)
	}
	p.Jitter = 0.5
	if p.Jittered(100, 0) != time.Minute || p.Jittered(100, 0.5) != 45*time.Second {
		t.Errorf("got %s and %s", p.Jittered(100, 0), p.Jittered(100, 0.5))
	}
}

func TestRetryable(t *testing.T) {
	p := Default()
	for status, want := range map[int]bool{200: false, 400: false, 429: true, 500: false, 502: true, 503: true, 504: true} {
		if p.Retryable(status) != want {
			t.Errorf("Retryable(%d) = %v", status, !want)
		}
	}
}

func TestValidate(t *testing.T) {
	if p := Default(); p.Validate() != nil {
		t.Error(p.Validate())
	}
	for _, test := range []struct {
		setting string
		spoil   func(*Policy)
	}{
		{"backoff", func(p *Policy) { p.Backoff = 0 }},
		{"backoff", func(p *Policy) { p.Backoff = maxBackoff + 1 }},
		{"count", func(p *Policy) { p.Count = -1 }},
		{"max_backoff", func(p *Policy) { p.MaxBackoff = 0 }},
		{"jitter", func(p *Policy) { p.Jitter = 1.1 }},
		{"jitter", func(p *Policy) { p.Jitter = math.NaN() }},
		{"request_timeout", func(p *Policy) { p.RequestTimeout = 0 }},
		{"statuses", func(p *Policy) { p.Statuses = []int{429, 200} }},
		{"on_exhausted", func(p *Policy) { p.OnExhausted = "panic" }},
	} {
		p := Default()
		test.spoil(&p)
		if err := p.Validate(); err == nil || !strings.HasPrefix(err.Error(), test.setting+" must") {
			t.Errorf("%+v: got %v, want an error about %s", p, err, test.setting)
		}
	}
}
