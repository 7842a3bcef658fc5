package service

import (
	"crypto/sha256"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/shared"
	"github.com/wasmpipe/wasmpipe/runtime/internal/text/useragent"
)

// agentRulesKey is the digest of the rules' text, or zero for the bundled rules.
type agentRulesKey [sha256.Size]byte

func compileAgentRules(s *Session, r request) error {
	key, create := agentRulesKey{}, useragent.Bundled
	size := 0
	if given := r.next(); given.Kind != abi.Null {
		const growth = 64
		size = s.affordable(growth * len(given.Data))
		key = sha256.Sum256(given.Data)
		create = func() (*useragent.Rules, error) { return useragent.Compile([]byte(textOf(given))) }
	}
	rules, err := shared.Get(s.resources, key, create)
	s.checkLimits()
	if err == nil {
		s.reply.Handle(s.keep(rules, size))
	}
	return refused(err)
}

func parseAgents(s *Session, r request) error {
	rules := lookupAs[*useragent.Rules](s, r.next(), "user-agent rules")
	spend := s.spend
	for agents := r.array(); agents.more(); {
		for _, part := range s.agents.Parse(rules, agents.view(), spend) {
			s.reply.String(part)
		}
		s.spend(editWork)
		s.checkReply()
	}
	return nil
}
