package host

import (
	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/host/wire"
)

// OwnTest is the result of a test that came with a plugin's options, as one in a script file does.
type OwnTest struct {
	Name string
	// Failure is empty if it passed.
	Failure string
}

// RunOwnTests runs them in the instance that Configure made, which no pipeline may have taken.
func (p *Plugin) RunOwnTests() (tests []OwnTest, _ error) {
	i := p.first
	g := i.guest
	g.mu.Lock()
	defer g.mu.Unlock()
	if _, _, hasTests := g.program.Export(abi.ExportTest); !hasTests {
		return nil, nil
	}
	if err := i.catchUp(); err != nil {
		return nil, withDetails(err)
	}
	i.enter()
	i.session.End()
	_, answer, err := g.ask(abi.ExportTest, i.handle)
	if err != nil {
		return nil, withDetails(err)
	}
	results, _, _ := abi.Next(answer)
	for result := range results.Items() {
		tests = append(tests, OwnTest{wire.Text(result.Get("name").Data), wire.Text(result.Get("failure").Data)})
	}
	return tests, nil
}
