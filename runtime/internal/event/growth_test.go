package event

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"
)

func wideObject(keys int) string {
	members := make([]string, keys)
	for i := range members {
		members[i] = `"k` + strconv.Itoa(i) + `":1`
	}
	return "{" + strings.Join(members, ",") + "}"
}

// wideJobs each do something to every key of a parsed object.
func wideJobs() map[string]func(e *Event, key string) error {
	return map[string]func(*Event, string) error{
		"set":        func(e *Event, key string) error { return e.Set(Path{key + "x"}, Null()) },
		"set nested": func(e *Event, key string) error { return e.Set(Path{"o", key}, Null()) },
		"add":        func(e *Event, _ string) error { return e.Add(Path{"list"}, Null()) },
		"add object": func(e *Event, _ string) error { return e.Add(Path{"list"}, e.arena.Object()) },
		"add nested": func(e *Event, _ string) error { return e.Add(Path{"o", "list"}, e.arena.Object()) },
		"rename":     func(e *Event, key string) error { return e.Rename(Path{key}, Path{key + "x"}) },
		"nest":       func(e *Event, key string) error { return e.Rename(Path{key}, Path{"o", key}) },
		"churn":      func(e *Event, _ string) error { return e.Rename(Path{"k0"}, Path{"k0"}) },
	}
}

func runWide(t testing.TB, text string, keys int, job func(*Event, string) error) *Event {
	e := restore(t, text)
	for i := range keys {
		if err := job(e, "k"+strconv.Itoa(i)); err != nil {
			t.Fatal(err)
		}
	}
	return e
}

func TestMemoryGrowsLinearly(t *testing.T) {
	for name, job := range wideJobs() {
		small, large := runWide(t, wideObject(500), 500, job).arena.Used(), runWide(t, wideObject(2000), 2000, job).arena.Used()
		if large > 6*small {
			t.Errorf("%s: four times the keys took %d bytes, after %d", name, large, small)
		}
	}
}

func TestHugeObjectsAreFoundInFewSteps(t *testing.T) {
	const keys = 20_000
	for _, name := range []string{"set", "rename", "churn"} {
		index := runWide(t, wideObject(keys), keys, wideJobs()[name]).root.index
		if index == nil {
			t.Fatalf("%s: no index", name)
		}
		run := 0
		for _, slot := range index.slots {
			if run++; slot == 0 {
				run = 0
			} else if run > 500 {
				t.Fatalf("%s: a search could take over %d steps", name, run)
			}
		}
	}
}

func BenchmarkWide(b *testing.B) {
	for name, job := range wideJobs() {
		for _, keys := range []int{1000, 30_000} {
			b.Run(fmt.Sprint(name, "/", keys), func(b *testing.B) {
				text := wideObject(keys)
				for b.Loop() {
					runWide(b, text, keys, job)
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N*keys), "ns/key")
			})
		}
	}
}

const typical = `{"time":"2024-05-06T07:08:09.123Z","level":"info","service":"checkout","status":200,"took":0.0123,` +
	`"user":{"id":18446744073709551557,"roles":["buyer","beta"]},"message":"paid for \"order 17\" with a saved card"}`

func BenchmarkParse(b *testing.B) {
	a, timestamp := NewArena(), NewArena().Time(time.Unix(0, 0))
	b.SetBytes(int64(len(typical)))
	for b.Loop() {
		a.Reset()
		a.NewJSON(typical, timestamp)
	}
}

func BenchmarkEncode(b *testing.B) {
	e := restore(b, typical)
	var dst []byte
	b.SetBytes(int64(len(typical)))
	for b.Loop() {
		dst = e.AppendJSON(dst[:0])
	}
}

func BenchmarkCloneAndEdit(b *testing.B) {
	a, timestamp := NewArena(), NewArena().Time(time.Unix(0, 0))
	paths := []Path{{"clientip"}, {"verb"}, {"request"}, {"response"}, {"bytes"}, {"agent"}}
	for b.Loop() {
		a.Reset()
		e := a.NewText("line", timestamp).Clone()
		for _, p := range paths {
			if err := e.Set(p, String("x")); err != nil {
				b.Fatal(err)
			}
		}
	}
}
