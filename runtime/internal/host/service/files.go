package service

import (
	"errors"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/host/files"
)

func readFile(s *Session, r request) error {
	place, err := s.plugin.Grants.Locate(abi.GrantFileRead, r.view())
	if err != nil {
		return refused(err)
	}
	accesses := s.beginAccess(place)
	return s.wait(func() error {
		data, err := files.Read(place, int64(min(s.plugin.Budget, abi.MaxPayload)/2))
		accesses.noteRead(place, data, err)
		s.reply.Value(abi.Value{Kind: abi.Bytes, Data: data})
		return err
	})
}

func statFile(s *Session, r request) error {
	place, err := s.plugin.Grants.Locate(abi.GrantFileRead, r.view())
	if err != nil {
		return refused(err)
	}
	s.beginAccess(place).noteStat(place)
	return s.wait(func() error {
		info, err := files.Stat(place)
		if err == nil {
			s.reply.Int(info.Size())
			s.reply.Int(info.ModTime().UnixNano())
		}
		return err
	})
}

func listFiles(s *Session, r request) error {
	place, err := s.plugin.Grants.Locate(abi.GrantFileRead, r.view())
	if err != nil {
		return refused(err)
	}
	accesses := s.beginAccess(place)
	paths, err := files.List(place, r.view())
	accesses.noteList(place, paths, err)
	for _, path := range paths {
		s.reply.String(path)
	}
	s.checkLimits()
	return err
}

func appendFile(s *Session, r request) error {
	place, err := s.plugin.Grants.Locate(abi.GrantFileWrite, r.text())
	if err != nil {
		return refused(err)
	}
	body := s.bodyOf(r.array())
	if s.isIdle() {
		return errNotNow
	}
	err = s.wait(func() error { return s.plugin.Files.Append(s.ctx, s.plugin.Author, place, body) })
	// Only a path inside a granted folder comes from an event. A fixed path that fails is the operator's to mend.
	if place.Inner != "" && files.IsAboutPath(err) {
		return refused(err)
	}
	return err
}

func writeStdout(s *Session, r request) error {
	if s.plugin.Stdout == nil {
		return refused(errors.New("the manifest does not ask for stdout"))
	}
	body := s.bodyOf(r.array())
	if s.isIdle() {
		return errNotNow
	}
	return s.wait(func() error { return s.plugin.Stdout.Write(s.ctx, s.plugin.Author, body) })
}
