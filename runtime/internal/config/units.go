package config

import (
	"fmt"
	"math/big"
	"regexp"
	"strings"
	"time"
)

var (
	numberPattern = regexp.MustCompile(`^[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d{1,3})?$`)
	// quantity is a number and its unit.
	quantity = regexp.MustCompile(`^\s*(\d{1,40}(?:\.\d{0,40})?|\.\d{1,40})\s*([^\d\s.]*)`)
)

// ParseDuration reads a duration such as "50ms", "1h30m" or "2d". Only 0 needs no unit.
func ParseDuration(text string) (time.Duration, error) {
	rest := strings.TrimSpace(text)
	if rest == "0" {
		return 0, nil
	}
	total := new(big.Rat)
	for {
		match := quantity.FindStringSubmatch(rest)
		if match == nil || durationUnit(match[2]) == 0 {
			return 0, fmt.Errorf(`%q is not a duration: write a number and a unit (ns, us, ms, s, m, h or d), as in "50ms"`, text)
		}
		total.Add(total, scale(match[1], int64(durationUnit(match[2]))))
		rest = rest[len(match[0]):]
		if rest == "" {
			break
		}
	}
	nanoseconds, ok := whole(total)
	if !ok {
		return 0, fmt.Errorf("the duration %q is too long", text)
	}
	return time.Duration(nanoseconds), nil
}

func durationUnit(name string) time.Duration {
	switch strings.ToLower(name) {
	case "ns":
		return time.Nanosecond
	case "us", "µs", "μs":
		return time.Microsecond
	case "ms":
		return time.Millisecond
	case "s", "sec", "secs", "second", "seconds":
		return time.Second
	case "m", "min", "mins", "minute", "minutes":
		return time.Minute
	case "h", "hour", "hours":
		return time.Hour
	case "d", "day", "days":
		return 24 * time.Hour
	}
	return 0
}

// ParseSize reads a number of bytes such as "4096", "64MiB" or "1GB". In any
// letter case, KB to TB are powers of 1000 and KiB to TiB powers of 1024.
func ParseSize(text string) (int64, error) {
	trimmed := strings.TrimSpace(text)
	match := quantity.FindStringSubmatch(trimmed)
	if match == nil || match[0] != trimmed || sizeUnit(match[2]) == 0 {
		return 0, fmt.Errorf(`%q is not a size: write bytes, or a number and a unit (KB, MB, GB, TB, KiB, MiB, GiB or TiB), as in "64MiB"`, text)
	}
	size, ok := whole(scale(match[1], sizeUnit(match[2])))
	if !ok {
		return 0, fmt.Errorf("the size %q is too large", text)
	}
	return size, nil
}

func sizeUnit(name string) int64 {
	name = strings.TrimSuffix(strings.ToLower(name), "b")
	var decimal, binary int64 = 1, 1
	for _, prefix := range []string{"", "k", "m", "g", "t"} {
		if name == prefix {
			return decimal
		}
		if name == prefix+"i" && prefix != "" {
			return binary
		}
		decimal *= 1000
		binary *= 1024
	}
	return 0
}

// scale multiplies a number that matched quantity.
func scale(number string, unit int64) *big.Rat {
	n, _ := new(big.Rat).SetString(number)
	return n.Mul(n, big.NewRat(unit, 1))
}

func whole(n *big.Rat) (int64, bool) {
	floor := new(big.Int).Quo(n.Num(), n.Denom())
	return floor.Int64(), floor.IsInt64()
}
