//go:build integration

package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	lumber "github.com/elastic/go-lumber/client/v2"

	"github.com/wasmpipe/wasmpipe/runtime/test/internal/apptest"
)

var crashKills = flag.Int("kills", 200, "how many times the crash test kills each pipeline")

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
	// rounds counts, for each input, the sends that the current run has acknowledged.
	rounds map[string]int
	// starts are when each run began.
	starts []time.Time
}

// send repeats deliver, which reports whether the events were acknowledged, until isOver. The pause limits the rate.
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
			l.rounds[input]++
			l.mu.Unlock()
		}
	}
}

func (l *crashLoad) hasEachInputTaken(rounds int) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return min(l.rounds["file"], l.rounds["http"], l.rounds["beats"]) >= rounds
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
					codec "line" { format = "%%{n} %%{@timestamp}" }
				}
			}`, queue, webAddress, beatsAddress))
			log, err := os.Create(filepath.Join(p.Dir, "in.log"))
			if err != nil {
				t.Fatal(err)
			}
			defer log.Close()
			load, random := &crashLoad{acknowledged: map[int]string{}}, rand.New(rand.NewPCG(4, 4))
			start := func(run int) *apptest.Process {
				load.rounds = map[string]int{}
				load.starts = append(load.starts, time.Now())
				return p.Start("--var", fmt.Sprint("run=", run))
			}
			savedOffsets := func() string {
				text, _ := os.ReadFile(filepath.Join(p.DataDir, "pipelines/main/inputs/file/offsets.json")) // there are none at first
				return string(text)
			}
			for run := range *crashKills {
				process := start(run)
				load.during(webAddress, beatsAddress, log, func() {
					// Most kills fall under load, some after offsets were saved, and some at a random moment of the start.
					if run%8 == 3 {
						time.Sleep(time.Duration(random.IntN(100)) * time.Millisecond)
					} else {
						rounds := 1 + random.IntN(20)
						process.WaitUntil("acknowledgements", func() bool { return load.hasEachInputTaken(rounds) })
					}
					if run%8 == 0 {
						before := savedOffsets()
						process.WaitUntil("offsets to be saved", func() bool { return savedOffsets() != before })
					}
					process.Signal(os.Kill)
					process.Wait()
				})
			}
			const last = -1
			write(t, log, paddedLines(last, last+1))
			process := start(*crashKills)
			process.WaitUntil("the end of the file", func() bool { return strings.Contains(runOutput(p, *crashKills), fmt.Sprint(last, " ")) })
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

// check tells two causes of repeats apart, since a backlog can deliver what many kills had a file read again.
func (l *crashLoad) check(t *testing.T, p *apptest.Pipeline, isPersisted bool) {
	bounds, worst := map[string]int{"the file": tailRepeats}, map[string]int{}
	if isPersisted {
		bounds["the queue"] = queueRepeats
	}
	type kill struct {
		run   int
		cause string
	}
	writtenIn, readIn, repeats := map[string]int{}, map[int]int{}, map[kill]int{}
	for run := range *crashKills + 1 {
		for line := range strings.Lines(runOutput(p, run)) {
			number, stamp, _ := strings.Cut(strings.TrimSpace(line), " ")
			n, badNumber := strconv.Atoi(number)
			received, badStamp := time.Parse(time.RFC3339Nano, stamp)
			if badNumber != nil || badStamp != nil {
				t.Fatalf("run %d wrote %q", run, line)
			}
			next, _ := slices.BinarySearchFunc(l.starts, received, time.Time.Compare)
			read := next - 1
			if earlier, ok := writtenIn[line]; ok {
				repeats[kill{earlier, "the queue"}]++
			} else if earlier, ok := readIn[n]; ok {
				repeats[kill{min(earlier, read), "the file"}]++
			}
			writtenIn[line], readIn[n] = run, read
		}
	}
	counts := map[string]int{}
	for n, input := range l.acknowledged {
		if _, ok := readIn[n]; !ok {
			t.Fatalf("event %d was acknowledged by %s, and is lost", n, input)
		}
		counts[input]++
	}
	for k, count := range repeats {
		if worst[k.cause] = max(worst[k.cause], count); count > bounds[k.cause] {
			t.Errorf("kill %d repeated %d events from %s, and the bound is %d", k.run, count, k.cause, bounds[k.cause])
		}
	}
	if t.Logf("%d kills; acknowledged %v; most repeats for one kill %v", *crashKills, counts, worst); len(counts) != 3 {
		t.Error("an input acknowledged nothing")
	}
}
