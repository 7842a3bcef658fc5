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
	file    *syncer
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
			reopen := func() (*os.File, error) { return reopenDescriptor(file) }
			s.file = &syncer{file: file, info: info, reopen: reopen, fsync: (*os.File).Sync}
		}
	}
	return s
}

// Write writes data in one piece. If ctx ends first it fails, though the write may yet happen.
func (s *Stream) Write(ctx context.Context, author Author, data []byte) error {
	if s.file != nil {
		s.writing.Lock()
		defer s.writing.Unlock()
		if _, err := s.writer.Write(data); err != nil {
			return err
		}
		return s.file.noteWrite(author, data)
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

// Sync is Writer.Sync for the stream. It does nothing unless the stream is a file.
func (s *Stream) Sync(matches func(pipeline string) bool) error {
	if s.file == nil || !s.file.isWrittenBy(matches) {
		return nil
	}
	return s.file.sync()
}
