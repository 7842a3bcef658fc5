package sdk

import "github.com/wasmpipe/wasmpipe/abi"

// AgentRules tells what a User-Agent header stands for.
type AgentRules struct{ handle uint32 }

// NewAgentRules compiles the text of a file like uap-core's regexes.yaml or, if that is nil,
// gives uap-core's own rules. Call it while configuring.
func NewAgentRules(yaml []byte) (AgentRules, error) {
	if yaml == nil {
		newRequest().Null()
	} else {
		newRequest().Value(Text(yaml))
	}
	reply, err := call(abi.ServiceAgentCompile)
	if err != nil {
		return AgentRules{}, err
	}
	return AgentRules{reply.handle()}, nil
}

// Agent is what the rules say of a header. A part that they do not give is empty, and a family is then Other.
type Agent struct {
	// Browser and System have a family, and then four parts of a version.
	Browser, System [5][]byte
	// Device has a family, a brand and a model.
	Device [3][]byte
}

// Parse calls visit for each header in order. The parts last until the plugin returns, and the Agent until visit does.
func (a AgentRules) Parse(headers [][]byte, visit func(i int, agent *Agent)) {
	r := newRequest()
	r.Handle(a.handle)
	appendTexts(r, headers)
	reply := mustCall(abi.ServiceAgentParse)
	var agent Agent
	for i := range headers {
		for _, parts := range [...][][]byte{agent.Browser[:], agent.System[:], agent.Device[:]} {
			for j := range parts {
				parts[j] = reply.next().Data
			}
		}
		visit(i, &agent)
	}
}
