//go:build integration

package integration

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/test/internal/apptest"
)

var (
	chaosKills     = flag.Int("chaos.kills", 24, "how many times the chaos test kills wasmpipe, over all instances")
	chaosInstances = flag.Int("chaos.instances", 4, "how many instances the chaos test runs side by side; four cover each queue on each kind of disk")
	chaosSeed      = flag.Uint64("chaos.seed", 1, "the seed of the chaos test's schedule")
)

// TestChaos runs wasmpipe again and again on the same state, under faults, and looks for
// acknowledged events that never came out. The seed fixes the faults and the pauses between
// them, but not what the process is doing when they strike.
func TestChaos(t *testing.T) {
	figures := &tally{counts: map[string]int{}}
	var instances sync.WaitGroup
	for i := range *chaosInstances {
		queue := []string{"memory", "persisted"}[i%2]
		kills := (*chaosKills + i) / *chaosInstances
		// The instances mostly wait, so t.Parallel's limit would only slow them.
		instances.Go(func() {
			t.Run(fmt.Sprint(i, " ", queue), func(t *testing.T) { newChaos(t, i, queue, figures).run(kills) })
		})
	}
	instances.Wait()
	t.Logf("seed %d\n%s", *chaosSeed, figures)
}

// chaos is one instance: a pipeline with its own senders, destination and disk.
type chaos struct {
	t       *testing.T
	random  *rand.Rand
	figures *tally

	ledger      *ledger
	senders     *chaosSenders
	destination *flakyDestination
	disk        tinyDisk
	config      chaosConfig
	pipeline    *apptest.Pipeline

	// faults is a shuffled deck, so that even a short run meets every kind.
	faults []func()
	// process is nil between runs.
	process *apptest.Process
	started time.Time
	kills   int
}

func newChaos(t *testing.T, instance int, queue string, figures *tally) *chaos {
	c := &chaos{t: t, random: rand.New(rand.NewPCG(*chaosSeed, uint64(instance))), figures: figures, ledger: new(ledger)}
	c.pipeline = app.Pipeline(t, "")
	c.disk = newTinyDisk(t, c.pipeline.DataDir, instance/2%2 == 0)
	c.destination = newFlakyDestination(t, c.ledger)
	c.senders = startChaosSenders(t, c.ledger, instance, c.pipeline.WriteFile("logs/app.log", ""))
	c.config = chaosConfig{queue: queue, onExhausted: "block", senders: c.senders, url: c.destination.URL}
	c.writeConfig()
	figures.add(fmt.Sprintf("instances with a %s queue and a %s", queue, c.disk), 1)
	return c
}

func (c *chaos) run(kills int) {
	for round := 0; c.kills < kills; round++ {
		c.start()
		switch {
		case round%4 == 2:
			// Most of the start's work is in its first tenth of a second.
			c.pause([]time.Duration{100 * time.Millisecond, time.Second}[c.random.IntN(2)])
		case round%12 == 4:
			c.wantRecovery()
		default:
			c.process.WaitForLog("Pipeline started")
			for range 1 + c.random.IntN(6) {
				c.pause(500 * time.Millisecond)
				c.nextFault()
			}
			c.pause(500 * time.Millisecond)
		}
		switch round % 8 {
		case 1:
			c.stop()
		case 5:
			c.killWhileStopping()
		default:
			c.kill()
		}
		if c.random.IntN(4) == 0 {
			c.rotate()
		}
	}
	c.start()
	c.wantRecovery()
	c.senders.stop()
	c.wantNothingLost()
}

func (c *chaos) pause(most time.Duration) { time.Sleep(time.Duration(c.random.Int64N(int64(most)))) }

func (c *chaos) start() {
	c.pipeline.Ulimits = append(c.disk.ulimits(), "-n 64")
	c.started = time.Now()
	c.process = c.pipeline.Start("--drain-timeout", "1s", "--workers", "2")
}

func (c *chaos) kill() {
	c.process.Signal(os.Kill)
	age := time.Since(c.started)
	if result := c.wait(); !wasKilled(result) {
		c.t.Fatalf("wasmpipe ended by itself (%v)\n%s", result.State, result.Stderr)
	}
	c.countKill(age)
}

func (c *chaos) countKill(age time.Duration) {
	c.kills++
	c.figures.add("kills", 1)
	if age < time.Second {
		c.figures.add("kills within a second of the start", 1)
	}
}

func wasKilled(result apptest.Result) bool {
	return result.State.Sys().(syscall.WaitStatus).Signal() == syscall.SIGKILL
}

func (c *chaos) stop() {
	c.process.Signal(syscall.SIGTERM)
	c.checkStop(c.wait())
}

func (c *chaos) killWhileStopping() {
	c.process.Signal(syscall.SIGTERM)
	c.pause(time.Second)
	c.process.Kill()
	age := time.Since(c.started)
	result := c.wait()
	if !wasKilled(result) {
		c.checkStop(result)
		return
	}
	c.countKill(age)
	c.figures.add("kills during a stop", 1)
}

// checkStop allows the status 1, with which a stop says that it could not write its state.
func (c *chaos) checkStop(result apptest.Result) {
	isOrderly := result.Status == 0 || result.Status == 1
	if !isOrderly || strings.Contains(result.Stderr, "before every pipeline had finished") {
		c.t.Errorf("the stop ended with %v\n%s", result.State, result.Stderr)
	}
	c.figures.add(fmt.Sprint("stops with status ", result.Status), 1)
}

// wait counts the signs in the log that the faults have struck.
func (c *chaos) wait() apptest.Result {
	result := c.process.Wait()
	c.process = nil
	for _, sign := range []string{"no space left", "file too large", "input_out_of_descriptors", "too many open files", "Reloaded", "Reload failed"} {
		if strings.Contains(result.Stderr, sign) {
			c.figures.add(fmt.Sprintf("runs that logged %q", sign), 1)
		}
	}
	return result
}

// wantRecovery ends every fault. A reload must then finish, and each input must acknowledge and deliver a new event.
func (c *chaos) wantRecovery() {
	c.process.WaitForLog("Pipeline started")
	c.mendOutput()
	c.freeDisk()
	c.senders.dismissCrowd()
	c.reloadChanged()
	c.process.WaitForLog("Reloaded")
	first := c.ledger.size()
	for _, input := range chaosInputs {
		c.process.WaitUntil("a new event from "+input, func() bool { return c.ledger.hasDelivered(input, first) })
	}
	c.figures.add("recoveries checked", 1)
}

// drain stops the process once nothing is missing, or nothing more arrives.
func (c *chaos) drain() apptest.Result {
	const silence = 20 * time.Second
	for missing, since := -1, time.Now(); missing != 0 && time.Since(since) < silence; time.Sleep(200 * time.Millisecond) {
		if now := len(c.ledger.missing(c.pipeline.DeadLetters())); now != missing {
			missing = now
			since = time.Now()
		}
	}
	c.process.Signal(syscall.SIGTERM)
	return c.wait().Want(0)
}

func (c *chaos) wantNothingLost() {
	result := c.drain()
	// Messages in a partition that the group never gave this run are unread, and not lost. A new member gets them.
	hadAll := strings.Contains(result.Stderr, `"logs":[0,1]`) || strings.Contains(result.Stderr, `"logs":[0]`) && strings.Contains(result.Stderr, `"logs":[1]`)
	if !hadAll && len(c.ledger.missing(c.pipeline.DeadLetters())) > 0 {
		c.figures.add("last runs that were not given both Kafka partitions", 1)
		c.start()
		c.process.WaitForLog("Pipeline started")
		result = c.drain()
	}
	letters := c.pipeline.DeadLetters()
	c.ledger.addTo(c.figures, letters)
	if lost := c.ledger.missing(letters); len(lost) > 0 {
		c.t.Errorf("%d acknowledged events are lost, starting with %v\n%s", len(lost), lost[:min(len(lost), 40)], result.Stderr)
	}
}
