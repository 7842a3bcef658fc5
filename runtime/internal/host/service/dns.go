package service

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/host/dns"
	"github.com/wasmpipe/wasmpipe/runtime/internal/host/grant"
	"github.com/wasmpipe/wasmpipe/runtime/internal/host/wire"
)

const (
	// These limit the names that one call may ask about.
	baseQuestions, questionsPerEvent = 64, 64
	maxRounds                        = 10
	// minAnswerTime keeps a guest from sending questions faster than a server could answer them.
	minAnswerTime = time.Millisecond
)

func lookUpNames(s *Session, r request) error {
	recordType, ok := dns.ParseType(r.view())
	query := dns.Query{
		Servers: s.plugin.Grants.NameServers(), Type: recordType,
		Timeout: max(time.Duration(r.int()), minAnswerTime), Rounds: int(min(max(r.int(), 1), maxRounds)),
	}
	switch {
	case !ok:
		return refused(errors.New("the record types are A, AAAA, PTR and TXT"))
	case len(query.Servers) == 0:
		return refused(fmt.Errorf("a name server: %w", grant.ErrDenied))
	case s.isIdle():
		return errNotNow
	}
	subjects, err := s.admitQuestions(r.array())
	if err != nil {
		return err
	}
	var answers []dns.Answer
	err = s.wait(func() error {
		ctx, cancel := context.WithTimeout(s.ctx, maxWaiting-s.waited)
		defer cancel()
		answers = query.Lookup(ctx, subjects)
		return context.Cause(s.ctx)
	})
	for _, answer := range answers {
		s.reply.Int(int64(answer.Status))
		mark := s.reply.Begin(abi.Array)
		for _, record := range answer.Records {
			s.reply.String(wire.Text([]byte(record)))
		}
		s.reply.End(mark)
		s.checkReply()
	}
	return err
}

func (s *Session) admitQuestions(given request) (subjects []string, err error) {
	for given.more() {
		subjects = append(subjects, given.view())
		s.traffic.questions++
		if limit := baseQuestions + questionsPerEvent*s.call.Given; s.traffic.questions > limit {
			return nil, fmt.Errorf("more than %d names were looked up, which is the limit for this batch", limit)
		}
	}
	if s.plugin.AdmitDNS != nil {
		for _, subject := range subjects {
			err = s.plugin.AdmitDNS(subject)
		}
	}
	return subjects, refused(err)
}
