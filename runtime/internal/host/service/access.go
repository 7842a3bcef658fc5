package service

import (
	"crypto/sha256"
	"fmt"

	"github.com/wasmpipe/wasmpipe/runtime/internal/host/files"
	"github.com/wasmpipe/wasmpipe/runtime/internal/host/grant"
)

// FileAccess is the digest of a path that a guest looked at while it was configured, and of what it found there.
type FileAccess string

// accessLog collects a session's accesses until the plugin is configured. Its methods do nothing on nil.
type accessLog struct {
	accesses map[FileAccess]bool
	// unread are the files that the guest has asked about, but not read.
	unread map[grant.Place]bool
}

func newAccessLog() *accessLog {
	return &accessLog{accesses: map[FileAccess]bool{}, unread: map[grant.Place]bool{}}
}

func (l *accessLog) add(place grant.Place, found any, err error) {
	text := fmt.Appendf(nil, "%q %q %t", place.Path(), found, err == nil)
	digest := sha256.Sum256(text)
	l.accesses[FileAccess(digest[:])] = true
}

func (l *accessLog) noteRead(place grant.Place, content []byte, err error) {
	if l != nil {
		l.add(place, sha256.Sum256(content), err)
		delete(l.unread, place)
	}
}

func (l *accessLog) noteList(place grant.Place, paths []string, err error) {
	if l != nil {
		l.add(place, paths, err)
	}
}

func (l *accessLog) noteStat(place grant.Place) {
	if l != nil {
		l.unread[place] = true
	}
}

// beginAccess comes before each look at a file. It charges for one more entry of the access log,
// and returns the log, or nil once the plugin is configured.
func (s *Session) beginAccess(place grant.Place) *accessLog {
	if s.accesses == nil {
		return nil
	}
	s.charge(len(place.Base) + len(place.Inner) + handleOverhead)
	if s.plugin.BeforeRead != nil {
		s.plugin.BeforeRead(place.Path())
	}
	return s.accesses
}

// EndConfiguring returns the files that the guest has looked at, in no order, and stops noting them.
func (s *Session) EndConfiguring() (accesses []FileAccess) {
	// A file counts by its content, so that touching it changes nothing.
	for place := range s.accesses.unread {
		digest, err := files.Digest(place)
		s.accesses.add(place, digest, err)
	}
	for access := range s.accesses.accesses {
		accesses = append(accesses, access)
	}
	s.accesses = nil
	return accesses
}
