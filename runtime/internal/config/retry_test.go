package config

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/retry"
)

// Each value is spelt the same in HCL and in JSON.
func TestRetryBlocksAndLiveChangesAgree(t *testing.T) {
	for _, test := range []struct {
		name, value string
		// change is nil for a value that is refused.
		change func(*retry.Policy)
	}{
		{"backoff", `"1m 30s"`, func(p *retry.Policy) { p.Backoff = 90 * time.Second }},
		{"backoff", `null`, func(*retry.Policy) {}},
		{"backoff", `100`, nil},
		{"backoff", `"0s"`, nil},
		{"backoff", `"30d"`, nil},
		{"max_backoff", `"100000d"`, func(p *retry.Policy) { p.MaxBackoff = 100000 * 24 * time.Hour }},
		{"request_timeout", `"2s"`, func(p *retry.Policy) { p.RequestTimeout = 2 * time.Second }},
		{"count", `"7"`, func(p *retry.Policy) { p.Count = 7 }},
		{"count", `1e2`, func(p *retry.Policy) { p.Count = 100 }},
		{"count", `9999999999`, func(p *retry.Policy) { p.Count = 9999999999 }},
		{"count", `-1`, nil},
		{"count", `1.5`, nil},
		{"jitter", `".5"`, func(p *retry.Policy) { p.Jitter = 0.5 }},
		{"jitter", `2`, nil},
		{"statuses", `[]`, func(p *retry.Policy) { p.Statuses = []int{} }},
		{"statuses", `500`, func(p *retry.Policy) { p.Statuses = []int{500} }},
		{"statuses", `["500", 409]`, func(p *retry.Policy) { p.Statuses = []int{500, 409} }},
		{"statuses", `[200]`, nil},
		{"on_exhausted", `"drop"`, func(p *retry.Policy) { p.OnExhausted = retry.Drop }},
		{"on_exhausted", `"panic"`, nil},
		{"cont", `null`, nil},
	} {
		c, blockErr := loadText(inProbe("retry { "+test.name+" = "+test.value+" }"), nil)
		live := retry.Default()
		liveErr := SetRetry(&live, test.name, []byte(test.value))
		if liveErr == nil {
			liveErr = live.Validate()
		}
		if test.change == nil {
			if blockErr == nil || liveErr == nil || !strings.HasPrefix(liveErr.Error(), test.name) {
				t.Errorf("%s = %s: the block gave %v, and the live change %v", test.name, test.value, blockErr, liveErr)
			}
			continue
		}
		if blockErr != nil || liveErr != nil {
			t.Errorf("%s = %s: the block gave %v, and the live change %v", test.name, test.value, blockErr, liveErr)
			continue
		}
		want := retry.Default()
		test.change(&want)
		if written := c.Pipelines[0].Plugins()[0].Retry; !reflect.DeepEqual(written, want) || !reflect.DeepEqual(live, want) {
			t.Errorf("%s = %s: the block gave %+v, and the live change %+v", test.name, test.value, written, live)
		}
	}
}
