package cli

import (
	"bytes"
	"errors"
	"io"
	"os"
	"sync"
	"syscall"
	"time"

	"golang.org/x/term"
)

const (
	logBacklog = 1024
	logMaxWait = time.Second
)

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// logWriter keeps a blocked standard error from blocking a pipeline or its
// shutdown. While that lasts, lines wait in a backlog or are dropped.
type logWriter struct {
	mu      sync.Mutex
	lines   chan logLine
	stuckOn chan struct{} // the line that has taken too long, until it is written
	// prefix clears the line of a progress bar.
	prefix string
}

type logLine struct {
	text    []byte
	written chan struct{}
}

func newLogWriter(out io.Writer) *logWriter {
	w := &logWriter{lines: make(chan logLine, logBacklog)}
	if isTerminal(out) {
		w.prefix = "\r\x1b[K"
	}
	go func() {
		for line := range w.lines {
			_, _ = out.Write(line.text) // there is nowhere left to report it
			close(line.written)
		}
	}()
	return w
}

func (w *logWriter) Write(text []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	select {
	case <-w.stuckOn:
		w.stuckOn = nil
	default:
	}
	line := logLine{bytes.Join([][]byte{[]byte(w.prefix), text}, nil), make(chan struct{})}
	select {
	case w.lines <- line:
	default:
		return len(text), nil
	}
	if w.stuckOn == nil {
		select {
		case <-line.written:
		case <-time.After(logMaxWait):
			w.stuckOn = line.written
		}
	}
	return len(text), nil
}

// pipeWriter reports that the reader of a pipe has gone.
type pipeWriter struct {
	io.Writer
	onBroken func()
}

func (w pipeWriter) Write(data []byte) (int, error) {
	n, err := w.Writer.Write(data)
	if errors.Is(err, syscall.EPIPE) {
		w.onBroken()
	}
	return n, err
}

// watchPipe leaves a regular file as it is, so that it can be synced.
func watchPipe(out io.Writer, onBroken func()) io.Writer {
	if file, ok := out.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			return file
		}
	}
	return pipeWriter{out, onBroken}
}
