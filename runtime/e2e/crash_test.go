package e2e

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	lumber "github.com/elastic/go-lumber/client/v2"

	"github.com/wasmpipe/wasmpipe/runtime/internal/apptest"
)

const (
	crashLineBytes = 1024
	// These are the bounds in docs/delivery.md, in events.
	tailRepeats, queueRepeats = (16<<20 + 64<<10) / crashLineBytes, 69_632
)

// crashLoad numbers the events of three senders, none of which sends one twice.
type crashLoad struct {
	mu   sync.Mutex
	next int
	// acknowledged has the input of each event that must come out.
	acknowledged map[int]string
}

// send repeats deliver, which reports whether the events were acknowledged, until isOver.
func (l *crashLoad) send(input string, isOver *atomic.Bool, deliver func(from, to int) bool) {
	for ; !isOver.Load(); time.Sleep(5 * time.Millisecond) {
		l.mu.Lock()
		from, to := l.next, l.next+40
		l.next = to
		l.mu.Unlock()
		if deliver(from, to) {
			l.mu.Lock()
			for n := from; n < to; n++ {
				l.acknowledged[n] = input
			}
			l.mu.Unlock()
		}
	}
}

func paddedLines(from, to int) string {
	var lines strings.Builder
	for n := from; n < to; n++ {
		fmt.Fprintf(&lines, "%-*s\n", crashLineBytes-1, fmt.Sprintf(`{"n":%d}`, n))
	}
	return lines.String()
}

func TestCrashLosesNoAcknowledgedEvent(t *testing.T) {
	t.Parallel()
	for _, queue := range []string{"memory", "persisted"} {
		t.Run(queue, func(t *testing.T) {
			t.Parallel()
			webAddress, beatsAddress := vacantAddress(t), vacantAddress(t)
			p := app.Pipeline(t, fmt.Sprintf(`variable "run" {}
			pipeline "main" {
				workers = 3
				queue { type = %q }
				input "http" { address = %q }
				input "beats" { address = %q }
				input "file" {
					path  = ["in.log"]
					codec = "json_lines"
				}
				filter "sleep" {
					time  = 0.005
					every = 100
				}
				output "file" {
					path = "out/${var.run}"
					codec "line" { format = "%%{n}" }
				}
			}`, queue, webAddress, beatsAddress))
			log, err := os.Create(filepath.Join(p.Dir, "in.log"))
			if err != nil {
				t.Fatal(err)
			}
			defer log.Close()
			load, random := &crashLoad{acknowledged: map[int]string{}}, rand.New(rand.NewPCG(4, 4))
			start := func(run int) *apptest.Process { return p.Start("--var", fmt.Sprint("run=", run)) }
			for run := range crashKills {
				// Most kills fall under load, some in the start, and some after offsets were saved.
				lifetime := time.Duration(random.IntN([]int{1500, 300, 300, 100, 300, 300, 300, 300}[run%8])) * time.Millisecond
				process := start(run)
				if run%8 != 3 {
					process.WaitForLog("Pipeline started")
				}
				load.during(webAddress, beatsAddress, log, func() {
					time.Sleep(lifetime)
					process.Signal(os.Kill)
					process.Wait()
				})
			}
			const last = -1
			write(t, log, paddedLines(last, last+1))
			process := start(crashKills)
			process.WaitUntil("the end of the file", func() bool { return strings.Contains(runOutput(p, crashKills), fmt.Sprintln(last)) })
			terminate(process)
			load.check(t, p, queue == "persisted")
		})
	}
}

func (l *crashLoad) during(webAddress, beatsAddress string, log *os.File, crash func()) {
	var isOver atomic.Bool
	var sending sync.WaitGroup
	web := &http.Client{Transport: &http.Transport{}}
	var beats *lumber.SyncClient
	for input, deliver := range map[string]func(from, to int) bool{
		"file": func(from, to int) bool {
			_, err := log.WriteString(paddedLines(from, to))
			return err == nil
		},
		"http": func(from, to int) bool {
			return post(web, "http://"+webAddress, strings.NewReader(paddedLines(from, to)), contentType, ndjson) == http.StatusOK
		},
		"beats": func(from, to int) bool {
			if beats == nil {
				beats, _ = lumber.SyncDial(beatsAddress) // it may not be listening yet
				return false
			}
			n, err := beats.Send(beatsWindow(from, to))
			return err == nil && n == to-from
		},
	} {
		sending.Go(func() { l.send(input, &isOver, deliver) })
	}
	crash()
	isOver.Store(true)
	if sending.Wait(); beats != nil {
		beats.Close()
	}
}

// runOutput returns the whole lines that a run wrote.
func runOutput(p *apptest.Pipeline, run int) string {
	text, _ := os.ReadFile(filepath.Join(p.Dir, "out", fmt.Sprint(run))) // a short run writes nothing
	return string(text[:strings.LastIndexByte(string(text), '\n')+1])
}

func (l *crashLoad) check(t *testing.T, p *apptest.Pipeline, isPersisted bool) {
	bounds, worst := map[string]int{"file": tailRepeats}, map[string]int{}
	if isPersisted {
		bounds = map[string]int{"file": tailRepeats + queueRepeats, "http": queueRepeats, "beats": queueRepeats}
	}
	type kill struct {
		run   int
		input string
	}
	writtenIn, repeats := map[int]int{}, map[kill]int{}
	for run := range crashKills + 1 {
		for line := range strings.Lines(runOutput(p, run)) {
			var n int
			if _, err := fmt.Sscan(line, &n); err != nil {
				t.Fatalf("run %d wrote %q", run, line)
			}
			if earlier, ok := writtenIn[n]; ok && l.acknowledged[n] != "" {
				repeats[kill{earlier, l.acknowledged[n]}]++
			}
			writtenIn[n] = run
		}
	}
	counts := map[string]int{}
	for n, input := range l.acknowledged {
		if _, ok := writtenIn[n]; !ok {
			t.Fatalf("event %d was acknowledged by %s, and is lost", n, input)
		}
		counts[input]++
	}
	for k, count := range repeats {
		if worst[k.input] = max(worst[k.input], count); count > bounds[k.input] {
			t.Errorf("kill %d repeated %d events from %s, and the bound is %d", k.run, count, k.input, bounds[k.input])
		}
	}
	if t.Logf("%d kills; acknowledged %v; most repeats for one kill %v", crashKills, counts, worst); len(counts) != 3 {
		t.Error("an input acknowledged nothing")
	}
}
