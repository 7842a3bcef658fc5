package verify

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
)

const mostSampleBytes = 16 << 20

// readSamples returns the lines at the start of a file, or none for an empty path.
func readSamples(path string) (lines []string, err error) {
	if path == "" {
		return nil, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(transform.NewReader(io.LimitReader(file, mostSampleBytes), unicode.BOMOverride(unicode.UTF8.NewDecoder())))
	for line := range strings.Lines(string(text)) {
		line = strings.TrimRight(line, "\r\n")
		if strings.TrimSpace(line) != "" {
			lines = append(lines, line)
		}
	}
	if err == nil && len(lines) == 0 {
		err = errors.New(path + " has no events")
	}
	return lines, err
}

// ordinaryText differs for each n, and is of the kinds that logs hold.
func ordinaryText(n int) string {
	address := fmt.Sprintf("10.%d.%d.%d", n>>16&255, n>>8&255, n&255)
	switch n % 4 {
	case 0:
		return address
	case 1:
		return fmt.Sprintf(`%s - - [01/Jan/2026:00:00:00 +0000] "GET /items/%d HTTP/1.1" 200 512 "-" "curl/8.5.0"`, address, n)
	case 2:
		return fmt.Sprintf(`{"level":"info","id":%d,"user":"u%d@example.com"}`, n, n)
	}
	return fmt.Sprintf("level=warn id=%d disk is nearly full", n)
}

// oddValues are JSON texts that plugins tend not to expect. The empty one stands for a missing field.
func oddValues() []string {
	const depth = 100
	return []string{
		``, `null`, `true`, `false`, `0`, `-1`, `1.5`, `-0.0`, `1e400`, `18446744073709551616`,
		`""`, `" "`, `"."`, `"\u0000"`, `"\r\n\t"`, `"é"`, `"日本語😀\ufffd"`, `"%{message}\\\"'"`, `"999.999.999.999"`, `"1.2.3."`,
		`[]`, `[null]`, `["a",1,["b"],{"c":2}]`, `{}`, `{"":""}`, `{"a":{"b":[1]}}`,
		strings.Repeat("[", depth) + strings.Repeat("]", depth),
	}
}

// ordinary returns the nth ordinary event.
func (r *runner) ordinary(n int) *event.Event {
	if len(r.samples) == 0 {
		return r.eventWith(event.String(ordinaryText(n)))
	}
	line := r.samples[n%len(r.samples)]
	if strings.HasPrefix(strings.TrimSpace(line), "{") {
		return r.arena.NewJSON(line, r.now())
	}
	return r.arena.NewText(line, r.now())
}

func (r *runner) ordinaries(first, count int) []*event.Event {
	events := make([]*event.Event, count)
	for i := range events {
		events[i] = r.ordinary(first + i)
	}
	return events
}

// eventWith returns an event that has v as its message and in every field that the plugin reads.
func (r *runner) eventWith(v event.Value) *event.Event {
	e := r.arena.New(r.now())
	if v.Kind() == abi.Missing {
		return e
	}
	r.arena.Freeze() // so that the fields can share v
	for _, path := range append(r.instance.Reads(e), event.Path{"message"}) {
		if len(path) > 0 {
			_ = e.Set(path, v) // some fields, such as @timestamp, take only their own kind
		}
	}
	return e
}

func (r *runner) now() event.Value { return event.String("2026-01-01T00:00:00.000Z") }
