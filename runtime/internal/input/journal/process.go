package journal

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"time"
)

// queryTimeout bounds a run of journalctl that does not follow.
const queryTimeout = time.Minute

// journalctl runs the program on one journal.
type journalctl struct {
	path string
	// directory is empty for the machine's own journal.
	directory string
}

// process is a running journalctl.
type process struct {
	output *os.File
	kill   context.CancelFunc
	exited chan struct{}
	// These may be read once exited is closed.
	status error
	stderr lastBytes
}

func (j journalctl) start(ctx context.Context, args ...string) (*process, error) {
	args = append([]string{"--no-pager"}, args...)
	if j.directory != "" {
		args = append(args, "--directory="+j.directory)
	}
	output, input, err := os.Pipe()
	if err != nil {
		return nil, fmt.Errorf("starting journalctl: %w", err)
	}
	defer input.Close()
	ctx, kill := context.WithCancel(ctx)
	p := &process{output: output, kill: kill, exited: make(chan struct{})}
	cmd := exec.CommandContext(ctx, j.path, args...)
	cmd.Env = append(os.Environ(), "SYSTEMD_COLORS=0", "SYSTEMD_LOG_TARGET=console", "SYSTEMD_LOG_LEVEL=notice")
	cmd.Stdout = input
	cmd.Stderr = &p.stderr
	cmd.SysProcAttr = childAttributes()
	cmd.WaitDelay = time.Second
	started := make(chan error)
	go func() {
		defer close(p.exited)
		// The signal for a parent's death comes when the starting thread ends, so that thread is kept.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := cmd.Start()
		started <- err
		if err == nil {
			p.status = cmd.Wait()
		}
	}()
	if err := <-started; err != nil {
		p.stop()
		return nil, fmt.Errorf("starting journalctl: %w", err)
	}
	// A journalctl that is a wrapper script may leave the pipe open in a child.
	context.AfterFunc(ctx, func() { output.Close() })
	return p, nil
}

// stop returns when the process is gone.
func (p *process) stop() {
	p.kill()
	p.output.Close()
	<-p.exited
}

// wait returns the process's failure, if any, with what it said.
func (p *process) wait() error {
	<-p.exited
	if p.status == nil {
		return nil
	}
	return errors.New(strings.TrimSuffix(fmt.Sprintf("journalctl ended (%v): %s", p.status, p.stderr.text()), ": "))
}

func isEnd(err error) bool { return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) }

// first returns the cursor of the first entry that journalctl gives with args, or "" if there is none.
func (j journalctl) first(ctx context.Context, args ...string) (cursor, error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	p, err := j.start(ctx, append(args, "--output=export")...)
	if err != nil {
		return "", err
	}
	defer p.stop()
	e, err := newExportReader(p.output, 0).next()
	switch {
	case err == nil:
		return e.cursor, nil
	case isEnd(err):
		return "", p.wait()
	case ctx.Err() != nil:
		return "", errors.New("journalctl gave no answer in time")
	}
	return "", err
}

func (j journalctl) newest(ctx context.Context) (cursor, error) { return j.first(ctx, "--lines=1") }

// from returns c's entry or, if that is gone, the one that journalctl puts next.
func (j journalctl) from(ctx context.Context, c cursor) (cursor, error) {
	return j.first(ctx, "--cursor="+string(c))
}

// complaints returns what journalctl says of files that it leaves out. With --output=export it keeps that to itself.
func (j journalctl) complaints(ctx context.Context) string {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	p, err := j.start(ctx, "--lines=0")
	if err != nil {
		return err.Error()
	}
	defer p.stop()
	<-p.exited
	return p.stderr.text()
}

// lastBytes is a writer that keeps only the end of what it is given.
type lastBytes []byte

func (l *lastBytes) Write(data []byte) (int, error) {
	const kept = 2 << 10
	*l = append(*l, data...)
	*l = (*l)[max(0, len(*l)-kept):]
	return len(data), nil
}

func (l *lastBytes) text() string {
	return strings.Join(strings.Fields(strings.ToValidUTF8(string(*l), "\uFFFD")), " ")
}
