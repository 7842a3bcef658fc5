package event

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// shapes make lines of varying length, so that the processor cannot learn their branches.
var shapes = []struct{ name, format string }{
	{"flat", `{"ip":"10.0.%[1]d.%[2]d","path":"/%[3]s","status":%[1]d,"bytes":%[2]d,"agent":"%[4]s","level":"info","ts":"2024-03-05T00:00:00.013"}`},
	{"spaced", `{"ip": "10.0.%[1]d.%[2]d", "path": "/%[3]s", "status": %[1]d, "cached": false, "agent": "%[4]s", "took": 0.%[2]d}`},
	{"nested", `{"log":{"level":"info","logger":"%[3]s"},"http":{"response":{"status":%[1]d,"bytes":%[2]d},"ok":true},"tags":["a","%[3]s"],"message":"%[4]s"}`},
	{"escaped", `{"log":"%[1]d \"GET /%[3]s\" %[2]d \"%[4]s\"\n","stream":"stdout"}`},
	{"short", `{"id":%[2]d,"name":"%[3]s"}`},
}

func linesOf(format string) (lines []string) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 4096 {
		lines = append(lines, fmt.Sprintf(format, random.IntN(256), random.IntN(1<<random.IntN(20)),
			strings.Repeat("p", 5+random.IntN(25)), strings.Repeat("a", 10+random.IntN(100))))
	}
	return lines
}

func BenchmarkShapes(b *testing.B) {
	for _, shape := range shapes {
		lines, a := linesOf(shape.format), NewArena()
		b.Run("parse/"+shape.name, func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				if i%128 == 0 {
					a.Reset()
				}
				a.NewJSON(lines[i%len(lines)], Null())
			}
		})
		b.Run("encode/"+shape.name, func(b *testing.B) {
			var events []*Event
			for _, line := range lines {
				events = append(events, a.NewJSON(line, String("2024-03-05T00:00:00.000Z")))
			}
			var out []byte
			for i := 0; b.Loop(); i++ {
				out = events[i%len(events)].AppendJSON(out[:0])
			}
		})
	}
}
