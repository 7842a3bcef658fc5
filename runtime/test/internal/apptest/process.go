package apptest

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

// patience bounds every wait. It is long because only a failing test uses it up.
const patience = 90 * time.Second

// Process is a running wasmpipe, which is killed if it outlives the test. Call
// its methods from the test's goroutine.
type Process struct {
	t              testing.TB
	cmd            *exec.Cmd
	stdin          io.WriteCloser
	stdout, stderr transcript
	exited         chan struct{}
}

// transcript is what a process has written to one stream so far.
type transcript struct {
	mu   sync.Mutex
	text strings.Builder
}

func (s *transcript) Write(data []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.Write(data)
}

func (s *transcript) String() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.String()
}

func (a *App) start(t testing.TB, dir string, env, args []string) *Process {
	t.Helper()
	return a.startCommand(t, dir, env, exec.Command(a.Binary(t), args...))
}

func (a *App) startCommand(t testing.TB, dir string, env []string, cmd *exec.Cmd) *Process {
	t.Helper()
	p := &Process{t: t, cmd: cmd, exited: make(chan struct{})}
	p.cmd.Dir, p.cmd.Stdout, p.cmd.Stderr = dir, &p.stdout, &p.stderr
	p.cmd.Env = append(os.Environ(), "CACHE_DIRECTORY="+filepath.Join(a.dir, "cache"), "STATE_DIRECTORY="+filepath.Join(dir, "state"))
	// No test may ask a cloud's metadata address for credentials, or find the developer's own.
	p.cmd.Env = slices.DeleteFunc(p.cmd.Env, func(setting string) bool { return strings.HasPrefix(setting, "AWS_") })
	p.cmd.Env = append(p.cmd.Env, "AWS_EC2_METADATA_DISABLED=true", "AWS_CONFIG_FILE="+os.DevNull, "AWS_SHARED_CREDENTIALS_FILE="+os.DevNull)
	p.cmd.Env = append(p.cmd.Env, env...)
	var err error
	if p.stdin, err = p.cmd.StdinPipe(); err == nil {
		err = p.cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	go func() {
		_ = p.cmd.Wait() // Result has the status.
		close(p.exited)
	}()
	t.Cleanup(p.Kill)
	return p
}

// PID returns the process's id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Stdout returns standard output so far.
func (p *Process) Stdout() string { return p.stdout.String() }

// Stderr returns the log so far.
func (p *Process) Stderr() string { return p.stderr.String() }

// Send writes text to standard input. It blocks while the pipeline pushes back.
func (p *Process) Send(text string) {
	p.t.Helper()
	if _, err := io.WriteString(p.stdin, text); err != nil {
		p.t.Fatalf("writing to wasmpipe: %v\n%s", err, p.Stderr())
	}
}

// Signal sends a signal. It skips the test where the system has no such signal.
func (p *Process) Signal(signal os.Signal) {
	p.t.Helper()
	if runtime.GOOS == "windows" && signal != os.Kill {
		p.t.Skipf("Windows cannot send %v", signal)
	}
	if err := p.cmd.Process.Signal(signal); err != nil {
		p.t.Fatalf("signalling wasmpipe: %v\n%s", err, p.Stderr())
	}
}

// Kill sends SIGKILL, unless the process has ended. It waits for the end, so that the next process finds the data folder free.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill()
	<-p.exited
}

// WaitUntil polls done, and fails the test if the process ends or time runs out first.
func (p *Process) WaitUntil(what string, done func() bool) {
	p.t.Helper()
	for deadline := time.After(patience); !done(); {
		select {
		case <-time.After(5 * time.Millisecond):
		case <-deadline:
			p.t.Fatalf("gave up waiting for %s\n%s", what, p.Stderr())
		case <-p.exited:
			if !done() {
				p.t.Fatalf("wasmpipe ended (%v) before %s\n%s", p.cmd.ProcessState, what, p.Stderr())
			}
			return
		}
	}
}

// WaitForLog waits until the log holds text.
func (p *Process) WaitForLog(text string) {
	p.t.Helper()
	p.WaitUntil(strconv.Quote(text)+" in the log", func() bool { return strings.Contains(p.Stderr(), text) })
}

// WaitForEvents waits until at least n events have been written, and returns all so far.
func (p *Process) WaitForEvents(n int) []Event {
	p.t.Helper()
	p.WaitUntil(strconv.Itoa(n)+" events", func() bool { return strings.Count(p.Stdout(), "\n") >= n })
	text := p.Stdout()
	return ParseEvents(p.t, text[:strings.LastIndexByte(text, '\n')+1])
}

// API waits for the API to listen and a pipeline to start, and returns its host:port.
func (p *Process) API() string {
	p.t.Helper()
	var entry struct{ Message, Address string }
	p.WaitUntil("the API's address in the log", func() bool {
		for line := range strings.Lines(p.Stderr()) {
			if json.Unmarshal([]byte(line), &entry) == nil && entry.Message == "API listening" {
				return true
			}
		}
		return false
	})
	p.WaitForLog("Pipeline started")
	return entry.Address
}

// Finish writes the last of standard input, closes it and waits for the process to end.
func (p *Process) Finish(stdin string) Result {
	p.t.Helper()
	go func() {
		_, _ = io.WriteString(p.stdin, stdin) // A process may rightly end without reading it.
		p.stdin.Close()
	}()
	return p.Wait()
}

// Wait waits for the process to end, leaving standard input open.
func (p *Process) Wait() Result {
	p.t.Helper()
	select {
	case <-p.exited:
	case <-time.After(patience):
		p.t.Fatalf("wasmpipe did not end\n%s", p.Stderr())
	}
	return Result{Stdout: p.Stdout(), Stderr: p.Stderr(), Status: p.cmd.ProcessState.ExitCode(), State: p.cmd.ProcessState, t: p.t}
}

// Listening waits for the first input that listens, and returns its host:port.
func (p *Process) Listening() string {
	p.t.Helper()
	pattern := regexp.MustCompile(`"address":"([^"]+)".*Input listening`)
	p.WaitUntil("an input to listen", func() bool { return pattern.MatchString(p.Stderr()) })
	return pattern.FindStringSubmatch(p.Stderr())[1]
}

// PeakMemory returns the most bytes that the process has had resident, or 0 on systems other than Linux.
func (p *Process) PeakMemory() (bytes int64) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.PID()))
	_, line, _ := strings.Cut(string(status), "VmHWM:")
	_, _ = fmt.Sscan(line, &bytes)
	return bytes << 10
}
