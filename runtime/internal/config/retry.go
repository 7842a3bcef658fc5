package config

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/retry"
)

// retrySetting is one setting of a retry policy, for a retry block and for a live change alike.
type retrySetting struct {
	name    string
	kind    abi.Type
	choices []string
	// set stores a value of that kind. If it is out of range, set returns what it must be.
	set func(*retry.Policy, event.Value) (mustBe string)
}

var retrySettings = []retrySetting{
	{name: "backoff", kind: abi.TypeDuration, set: func(p *retry.Policy, v event.Value) string { return setPeriod(&p.Backoff, v) }},
	{name: "count", kind: abi.TypeInt, set: setCount},
	{name: "max_backoff", kind: abi.TypeDuration, set: func(p *retry.Policy, v event.Value) string { return setPeriod(&p.MaxBackoff, v) }},
	{name: "request_timeout", kind: abi.TypeDuration, set: func(p *retry.Policy, v event.Value) string { return setPeriod(&p.RequestTimeout, v) }},
	{name: "on_exhausted", kind: abi.TypeString, choices: []string{string(retry.Block), string(retry.DeadLetter), string(retry.Drop)}, set: setOnExhausted},
	{name: "jitter", kind: abi.TypeNumber, set: setJitter},
	{name: "statuses", kind: abi.ListOf(abi.TypeInt), set: setStatuses},
}

func setPeriod(period *time.Duration, v event.Value) string {
	nanoseconds, err := strconv.ParseInt(v.Text(), 10, 64)
	if err != nil || nanoseconds <= 0 {
		return "above 0"
	}
	*period = time.Duration(nanoseconds)
	return ""
}

func setCount(p *retry.Policy, v event.Value) string {
	count, err := strconv.Atoi(v.Text())
	if err != nil || count < 0 {
		return "from 0 to " + strconv.Itoa(math.MaxInt)
	}
	p.Count = count
	return ""
}

func setOnExhausted(p *retry.Policy, v event.Value) string {
	p.OnExhausted = retry.Exhaustion(v.Text())
	return ""
}

func setJitter(p *retry.Policy, v event.Value) string {
	p.Jitter, _ = strconv.ParseFloat(v.Text(), 64) // a number out of range parses to an extreme, which Validate refuses
	return ""
}

func setStatuses(p *retry.Policy, v event.Value) string {
	p.Statuses = make([]int, v.Len())
	for i := range p.Statuses {
		p.Statuses[i], _ = strconv.Atoi(v.Index(i).Text()) // as for jitter
	}
	return ""
}

// retry reads the retry block, if there is one, over the default policy.
func (b *body) retry() retry.Policy {
	policy := retry.Default()
	at := b.section("retry", func(b *body) {
		for _, setting := range retrySettings {
			v := b.setting(setting.name, setting.kind, setting.choices...)
			if !v.Exists() {
				continue
			}
			if mustBe := setting.set(&policy, v); mustBe != "" {
				b.errorf(b.placeOf(setting.name), "%s must be %s", setting.name, mustBe)
			}
		}
	})
	if err := policy.Validate(); err != nil {
		b.errorf(at, "retry: %v", err)
	}
	return policy
}

// SetRetry changes one setting of a policy to a JSON value, which it reads as a
// retry block would. Null changes nothing. An error starts with the setting's
// name. Validate the policy once all its changes are made.
func SetRetry(p *retry.Policy, name string, value []byte) error {
	var names []string
	for _, setting := range retrySettings {
		if setting.name == name {
			return setting.setJSON(p, value)
		}
		names = append(names, setting.name)
	}
	return fmt.Errorf("%s: a retry policy has only %s", name, strings.Join(names, ", "))
}

func (s retrySetting) setJSON(p *retry.Policy, value []byte) error {
	arena := event.NewArena()
	given, ok := arena.ParseJSON(string(value))
	if !ok {
		return fmt.Errorf("%s: the value is not JSON", s.name)
	}
	if !given.Exists() {
		return nil
	}
	v, errs := settingRule(s.name, s.kind, s.choices).apply(arena, fromEvent(given))
	if len(errs) > 0 {
		return errors.New(errs[0].Message)
	}
	if mustBe := s.set(p, v); mustBe != "" {
		return fmt.Errorf("%s must be %s", s.name, mustBe)
	}
	return nil
}
