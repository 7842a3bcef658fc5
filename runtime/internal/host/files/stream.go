package files

import (
	"bytes"
	"context"
	"io"
	"os"
	"sync"
)

// Stream is standard output. It is safe for concurrent use.
type Stream struct {
	writer io.Writer
	// file is set if the stream is a regular file, whose writes cannot block for good.
	file    *os.File
	writing sync.Mutex
	// turn holds the buffer of the one write to a pipe that may be under way.
	turn chan *bytes.Buffer
}

// NewStream wraps w.
func NewStream(w io.Writer) *Stream {
	s := &Stream{writer: w, turn: make(chan *bytes.Buffer, 1)}
	s.turn <- new(bytes.Buffer)
	if file, ok := w.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			s.file = file
		}
	}
	return s
}

// Write writes data in one piece. If ctx ends first it fails, though the write may yet happen.
func (s *Stream) Write(ctx context.Context, data []byte) error {
	if s.file != nil {
		s.writing.Lock()
		defer s.writing.Unlock()
		_, err := s.file.Write(data)
		return err
	}
	var buffer *bytes.Buffer
	select {
	case buffer = <-s.turn:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	// A copy, because the write may outlive this call.
	buffer.Reset()
	buffer.Write(data)
	done := make(chan error, 1)
	go func() {
		_, err := s.writer.Write(buffer.Bytes())
		s.turn <- buffer
		done <- err
	}()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Sync makes what was written durable, if the stream is a file.
func (s *Stream) Sync() error {
	if s.file == nil {
		return nil
	}
	return s.file.Sync()
}
