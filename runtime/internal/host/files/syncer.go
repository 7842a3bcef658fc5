package files

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"slices"
	"sync"

	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/problem"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
)

// maxExtents bounds what is noted between syncs, when another process writes between our writes.
const maxExtents = 4096

var (
	cannotSync = problem.Kind{
		Code:    "output_cannot_sync",
		Summary: "cannot sync a file that an output writes",
		Advice:  "what was not synced is written again, and its inputs wait until that works: check the disk",
	}
	unsyncedLost = problem.Kind{
		Code:    "output_unsynced_lost",
		Summary: "a failed sync has lost what an output wrote to a file",
		Advice:  "check the disk; inputs that keep a position send the events again at the next start",
		Unit:    "bytes",
	}
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
	errChanged = errors.New("the file no longer holds what was written")
)

// Author is the plugin that makes a write.
type Author struct {
	Pipeline string
	Problems problem.Reporter
}

// extent is a run of bytes that have been written and not synced.
type extent struct {
	start, end int64
	checksum   uint32
}

// syncer makes the writes to one regular file durable. It is safe for concurrent use.
//
// After a failed fsync the kernel marks the pages clean, so a second fsync succeeds
// without writing them. The syncer therefore notes where each unsynced write went,
// and after a failure reads those bytes back and writes them again in place. The
// pages are usually still cached; if a checksum shows otherwise, the bytes are lost.
type syncer struct {
	file *os.File
	info fs.FileInfo
	// reopen opens the file for reading and writing, without O_APPEND.
	reopen func() (*os.File, error)
	fsync  func(*os.File) error

	mu        sync.Mutex
	written   []extent // since the last sync began
	pipelines []string // that have written to the file
	problems  problem.Reporter

	// syncing makes a sync wait for the one under way, which may cover its writes.
	syncing     sync.Mutex
	unconfirmed []extent // that a sync has begun on, and not succeeded
	mustRewrite bool
	lost        error
}

// noteWrite follows each write to the file, before the next.
func (s *syncer) noteWrite(author Author, data []byte) error {
	if len(data) == 0 {
		return nil
	}
	end, err := s.file.Seek(0, io.SeekCurrent)
	if err != nil {
		return err
	}
	if s.addExtent(author, end-int64(len(data)), data) >= maxExtents {
		_ = s.sync() // the next sync returns a failure that lasts
	}
	return nil
}

func (s *syncer) addExtent(author Author, start int64, data []byte) (extents int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.Contains(s.pipelines, author.Pipeline) {
		s.pipelines = append(s.pipelines, author.Pipeline)
	}
	s.problems = author.Problems
	if n := len(s.written); n > 0 && start < s.written[n-1].end {
		s.written = s.written[:0] // a rotation has truncated the file, and taken what was there
	}
	if n := len(s.written); n == 0 || start != s.written[n-1].end {
		s.written = append(s.written, extent{start: start, end: start})
	}
	last := &s.written[len(s.written)-1]
	last.end += int64(len(data))
	last.checksum = crc32.Update(last.checksum, castagnoli, data)
	return len(s.written)
}

// isWrittenBy reports whether a pipeline for which matches is true has written to the file.
func (s *syncer) isWrittenBy(matches func(pipeline string) bool) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.ContainsFunc(s.pipelines, matches)
}

// sync makes all that was written so far durable. After an error that wraps
// record.ErrOutputLost it always fails; after any other, a later call may succeed.
func (s *syncer) sync() error {
	s.syncing.Lock()
	defer s.syncing.Unlock()
	problems := s.takeWritten()
	if len(s.unconfirmed) == 0 {
		return s.lost
	}
	if !s.mustRewrite {
		err := s.fsync(s.file)
		if err == nil {
			s.unconfirmed = s.unconfirmed[:0]
			return s.lost
		}
		problems.Raise(cannotSync, err.Error())
		s.mustRewrite = true
		s.takeWritten() // the failure may also concern what was written during the fsync
	}
	err := s.rewrite()
	if errors.Is(err, errChanged) {
		s.lost = fmt.Errorf("%s: %w: %w", s.file.Name(), record.ErrOutputLost, err)
		problems.Lose(unsyncedLost, totalBytes(s.unconfirmed), s.lost.Error())
	} else if err != nil {
		problems.Raise(cannotSync, err.Error())
		return errors.Join(s.lost, err)
	}
	problems.Clear(cannotSync)
	s.mustRewrite = false
	s.unconfirmed = s.unconfirmed[:0]
	return s.lost
}

// takeWritten moves the latest extents to unconfirmed, and returns their author's reporter.
func (s *syncer) takeWritten() problem.Reporter {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.unconfirmed = append(s.unconfirmed, s.written...)
	s.written = s.written[:0]
	return s.problems
}

func totalBytes(extents []extent) (total int64) {
	for _, e := range extents {
		total += e.end - e.start
	}
	return total
}

// rewrite writes the unconfirmed extents over themselves, and syncs them.
func (s *syncer) rewrite() error {
	file, err := s.reopen()
	if isOutOfDescriptors(err) {
		return err
	} else if err != nil {
		return fmt.Errorf("%w: %w", errChanged, err)
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil {
		return err
	} else if !os.SameFile(info, s.info) {
		return errChanged
	}
	for _, e := range s.unconfirmed {
		checksum := crc32.New(castagnoli)
		bytes := io.TeeReader(io.NewSectionReader(file, e.start, e.end-e.start), checksum)
		copied, err := io.Copy(io.NewOffsetWriter(file, e.start), bytes)
		if err != nil {
			return err
		}
		if copied != e.end-e.start || checksum.Sum32() != e.checksum {
			return errChanged
		}
	}
	return s.fsync(file)
}

// reopenDescriptor opens an open file a second time, whatever its name has become. It works on Linux.
func reopenDescriptor(file *os.File) (reopened *os.File, err error) {
	raw, err := file.SyscallConn()
	if err != nil {
		return nil, err
	}
	controlErr := raw.Control(func(fd uintptr) {
		reopened, err = os.OpenFile(fmt.Sprintf("/proc/self/fd/%d", fd), os.O_RDWR, 0)
	})
	return reopened, errors.Join(controlErr, err)
}
