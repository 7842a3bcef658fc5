// Command guest is a Go module of about 4 MB for the sandbox's tests and benchmarks.
package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"time"
)

func main() {}

var line = []byte(`203.0.113.9 - frank [10/Oct/2000:13:55:36 -0700] "GET /a/b.gif HTTP/1.0" 200 2326 "http://example.com/start.html" "Mozilla/4.08 [en] (Win98; I ;Nav)"`)

//go:wasmexport scan
func scan(n uint32) (sum uint32) {
	for range n {
		quoted := false
		for i, c := range line {
			if c == '"' {
				quoted = !quoted
			} else if c == ' ' && !quoted {
				sum += uint32(i)
			}
		}
	}
	return sum
}

//go:wasmexport cut
func cut(n uint32) (sum uint32) {
	for range n {
		for rest, more := line, true; more; sum += uint32(len(rest)) {
			_, rest, more = bytes.Cut(rest, []byte{' '})
		}
	}
	return sum
}

var pattern *regexp.Regexp

//go:wasmexport match
func match(n uint32) (sum uint32) {
	if pattern == nil {
		pattern = regexp.MustCompile(`^(\S+) (\S+) (\S+) \[([^]]+)\] "(\w+) (\S+) (\S+)" (\d+) (\d+)`)
	}
	for range n {
		sum += uint32(slices.Max(pattern.FindSubmatchIndex(line)))
	}
	return sum
}

//go:wasmexport recode
func recode(n uint32) (sum uint32) {
	for i := range n {
		out, _ := json.Marshal(map[string]any{"message": string(line), "n": i, "tags": []string{"a", "b"}})
		var back map[string]any
		_ = json.Unmarshal(out, &back)
		sum += uint32(len(out) + len(back))
	}
	return sum
}

// pingpong switches goroutines, which unwinds the WASM stack each time.
//
//go:wasmexport pingpong
func pingpong(n uint32) (sum uint32) {
	numbers := make(chan uint32)
	go func() {
		for i := range n {
			numbers <- i
		}
		close(numbers)
	}()
	for i := range numbers {
		sum += i
	}
	return sum
}

//go:wasmexport recurse
func recurse(n uint32) uint32 {
	if n == 0 {
		return 0
	}
	return recurse(n-1) + 1
}

//go:wasmexport spin
func spin() {
	for {
	}
}

var kept [][]byte

//go:wasmexport hog
func hog() {
	for {
		kept = append(kept, make([]byte, 1<<20))
	}
}

//go:wasmexport crash
func crash() { panic("crashed on purpose") }

//go:wasmexport nap
func nap() { time.Sleep(time.Hour) }

//go:wasmexport report
func report() {
	_, err := os.ReadFile("/etc/passwd")
	fmt.Println(time.Now().UTC().Year(), len(os.Environ()), len(os.Args), err != nil)
}
