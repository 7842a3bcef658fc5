//go:build integration

package integration

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

func (c *chaos) nextFault() {
	if len(c.faults) == 0 {
		c.faults = []func(){
			c.reloadUnchanged, c.reloadChanged, c.rotate, c.crowd,
			c.breakOutput, c.breakOutput, c.mendOutput, c.mendOutput, c.fillDisk, c.freeDisk, c.freeDisk,
		}
		c.random.Shuffle(len(c.faults), func(i, j int) { c.faults[i], c.faults[j] = c.faults[j], c.faults[i] })
	}
	c.faults[0]()
	c.faults = c.faults[1:]
}

func (c *chaos) reloadUnchanged() {
	c.process.Signal(syscall.SIGHUP)
	c.figures.add("reloads of an unchanged file", 1)
}

func (c *chaos) reloadChanged() {
	c.config.versions[c.random.IntN(len(c.config.versions))]++
	c.config.versions[c.random.IntN(len(c.config.versions))]++
	c.config.onExhausted = []string{"block", "block", "dead_letter"}[c.random.IntN(3)]
	c.writeConfig()
	c.process.Signal(syscall.SIGHUP)
	c.figures.add("reloads of a changed file", 1)
}

// writeConfig replaces the file whole, since an earlier reload may be reading it.
func (c *chaos) writeConfig() {
	must(c.t, os.Rename(c.pipeline.WriteFile("next", c.config.String()), c.pipeline.File))
}

func (c *chaos) rotate() {
	how := []string{"rename", "copytruncate", "compress"}[c.random.IntN(3)]
	must(c.t, c.senders.log.rotate(how))
	c.figures.add("rotations by "+how, 1)
}

func (c *chaos) crowd() {
	c.senders.gatherCrowd()
	c.figures.add("crowds of idle connections", 1)
}

func (c *chaos) breakOutput() {
	c.destination.state.Store(refusing + c.random.Int32N(3))
	c.figures.add("outages", 1)
}

func (c *chaos) mendOutput() { c.destination.state.Store(healthy) }

func (c *chaos) fillDisk() {
	must(c.t, c.disk.fill(c.process.PID(), []int64{0, 4 << 10, 32 << 10}[c.random.IntN(3)]))
	c.figures.add("full disks", 1)
}

func (c *chaos) freeDisk() { must(c.t, c.disk.free(c.process.PID())) }

// chaosConfig is the pipeline file.
type chaosConfig struct {
	queue, onExhausted, url string
	senders                 *chaosSenders
	// versions has a number for each input, the filter and the output. A reload replaces those whose number has changed.
	versions [6]int
}

func (c chaosConfig) String() string {
	return fmt.Sprintf(`pipeline "main" {
		queue {
			type      = %q
			max_bytes = "1MiB"
		}
		dead_letter_queue {
			max_bytes    = "4MiB"
			sweep_period = "1s"
		}
		input "file" {
			path  = ["logs/app.log*"]
			codec = "json_lines"
			tags  = ["v%d"]
		}
		input "http" {
			address = %q
			tags    = ["v%d"]
		}
		input "beats" {
			address = %q
			tags    = ["v%d"]
		}
		input "kafka" {
			bootstrap_servers = %q
			topics            = ["logs"]
			session_timeout   = "1s"
			codec             = "json_lines"
			tags              = ["v%d"]
		}
		filter "mutate" { add_field = { version = "%d" } }
		output "http" {
			url = "%s/v%d"
			retry {
				max_backoff     = "100ms"
				request_timeout = "2s"
				on_exhausted    = %q
			}
		}
	}`, c.queue, c.versions[0], c.senders.httpAddress, c.versions[1], c.senders.beatsAddress, c.versions[2],
		c.senders.broker, c.versions[3], c.versions[4], c.url, c.versions[5], c.onExhausted)
}

// The states of a flakyDestination.
const (
	healthy int32 = iota
	refusing
	hangingUp
	silent
)

// flakyDestination is the output's server. It records only the requests that it accepts.
type flakyDestination struct {
	*httptest.Server
	state  atomic.Int32
	ledger *ledger
}

func newFlakyDestination(t *testing.T, l *ledger) *flakyDestination {
	d := &flakyDestination{ledger: l}
	d.Server = httptest.NewServer(d)
	t.Cleanup(d.Close)
	return d
}

func (d *flakyDestination) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	ids := idsIn(body)
	switch state := d.state.Load(); {
	case err != nil || state == hangingUp:
		panic(http.ErrAbortHandler)
	case state == refusing:
		w.WriteHeader(http.StatusServiceUnavailable)
	case state == silent:
		<-r.Context().Done()
		panic(http.ErrAbortHandler)
	case slices.ContainsFunc(ids, isUnacceptable):
		w.WriteHeader(http.StatusBadRequest)
	default:
		d.ledger.receive(ids)
	}
}

// isUnacceptable picks the events that can only end as dead letters.
func isUnacceptable(id int) bool { return id%997 == 500 }

// tinyDisk makes writes to the data folder fail, from fill until free, also across restarts.
type tinyDisk interface {
	fmt.Stringer
	// fill leaves room for about so many bytes.
	fill(pid int, room int64) error
	free(pid int) error
	// ulimits are those that the next start needs.
	ulimits() []string
}

// newTinyDisk falls back on a file size limit where mounting is not allowed.
func newTinyDisk(t *testing.T, dir string, wantsMount bool) tinyDisk {
	if !wantsMount {
		return new(sizeLimit)
	}
	if err := unix.Mount("chaos", dir, "tmpfs", 0, fmt.Sprint("size=", tmpfsBytes)); err != nil {
		t.Log("using a file size limit, since a tmpfs cannot be mounted:", err)
		return new(sizeLimit)
	}
	t.Cleanup(func() { must(t, unix.Unmount(dir, unix.MNT_DETACH)) })
	return tmpfs{ballast: filepath.Join(dir, "ballast")}
}

const tmpfsBytes = 8 << 20

type tmpfs struct{ ballast string }

func (tmpfs) String() string    { return "tmpfs" }
func (tmpfs) ulimits() []string { return nil }

func (d tmpfs) free(int) error { return os.RemoveAll(d.ballast) }

func (d tmpfs) fill(_ int, room int64) error {
	if err := os.WriteFile(d.ballast, make([]byte, tmpfsBytes+1), 0o600); !errors.Is(err, syscall.ENOSPC) {
		return errors.Join(errors.New("the disk did not fill"), err)
	}
	info, err := os.Stat(d.ballast)
	if err != nil {
		return err
	}
	return os.Truncate(d.ballast, max(info.Size()-room, 0))
}

// sizeLimit fails every write past an offset, even one that needs no new space.
type sizeLimit struct {
	isSet bool
	bytes int64
}

func (*sizeLimit) String() string { return "file size limit" }

func (d *sizeLimit) ulimits() []string {
	if !d.isSet {
		return nil
	}
	return []string{fmt.Sprint("-S -f ", d.bytes/512)}
}

func (d *sizeLimit) fill(pid int, room int64) error {
	*d = sizeLimit{isSet: true, bytes: room}
	return unix.Prlimit(pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: uint64(room), Max: unix.RLIM_INFINITY}, nil)
}

func (d *sizeLimit) free(pid int) error {
	d.isSet = false
	return unix.Prlimit(pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: unix.RLIM_INFINITY, Max: unix.RLIM_INFINITY}, nil)
}
