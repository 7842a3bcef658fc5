//go:build integration && unix

package integration

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/test/internal/apptest"
)

const (
	// nobody is the user and group that servers run as when the tests run as root.
	nobody = 65534
	// patience bounds every wait. It is long because only a failing test uses it up.
	patience = 5 * time.Minute
)

// daemon is a server in a folder of its own. Both go when the test ends.
type daemon struct {
	t      *testing.T
	dir    string
	pid    int
	exited chan struct{} // nil while it is not running
}

func newDaemon(t *testing.T) *daemon {
	// Another user could not reach into t.TempDir.
	dir, err := os.MkdirTemp("", "wasmpipe-server")
	must(t, err)
	d := &daemon{t: t, dir: dir}
	t.Cleanup(func() {
		d.stop(syscall.SIGKILL)
		os.RemoveAll(dir)
	})
	return d
}

func (d *daemon) path(name string) string { return filepath.Join(d.dir, name) }

func (d *daemon) writeFile(name, text string) {
	must(d.t, os.MkdirAll(filepath.Dir(d.path(name)), 0o755))
	must(d.t, os.WriteFile(d.path(name), []byte(text), 0o644))
}

// start runs a command, never as root and with only PATH and env for an
// environment, and waits until ready reports true.
func (d *daemon) start(ready func() bool, env []string, command ...string) {
	d.t.Helper()
	log, err := os.Create(d.path("output.log"))
	must(d.t, err)
	defer log.Close()
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = d.dir, log, log
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + d.dir}, env...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	dieWithTests(cmd.SysProcAttr)
	if os.Geteuid() == 0 {
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
		must(d.t, filepath.WalkDir(d.dir, func(path string, _ fs.DirEntry, err error) error {
			if err != nil {
				return err
			}
			return os.Lchown(path, nobody, nobody)
		}))
	}
	must(d.t, cmd.Start())
	exited := make(chan struct{})
	d.pid, d.exited = cmd.Process.Pid, exited
	go func() {
		_ = cmd.Wait() // The output says why it ended.
		close(exited)
	}()
	for deadline := time.After(patience); !ready(); {
		select {
		case <-time.After(200 * time.Millisecond):
		case <-deadline:
			d.t.Fatalf("%s did not become ready\n%s", command[0], d.output())
		case <-exited:
			d.exited = nil
			d.t.Fatalf("%s ended (%v)\n%s", command[0], cmd.ProcessState, d.output())
		}
	}
}

// stop signals the server's process group, and waits for the server to end.
func (d *daemon) stop(signal syscall.Signal) {
	if d.exited == nil {
		return
	}
	_ = syscall.Kill(-d.pid, signal) // It may have ended by itself.
	select {
	case <-d.exited:
		d.exited = nil
	case <-time.After(patience):
		d.t.Fatalf("the server outlived %v\n%s", signal, d.output())
	}
}

func (d *daemon) output() string {
	text, _ := os.ReadFile(d.path("output.log")) // It only adds to a failure's message.
	return string(text)
}

// freePorts returns different loopback ports that nothing listens on.
func freePorts(t *testing.T, count int) []int {
	var ports []int
	for range count {
		ports = append(ports, apptest.VacantPort(t))
	}
	return ports
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
