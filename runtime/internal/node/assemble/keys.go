package assemble

import (
	"github.com/wasmpipe/wasmpipe/runtime/internal/config"
	"github.com/wasmpipe/wasmpipe/runtime/internal/config/expression"
	"github.com/wasmpipe/wasmpipe/runtime/internal/node/identity"
)

// assignKeys finds the keys of a pipeline's blocks. Unless the assembler UsesState, they are the ids.
func (a *Assembler) assignKeys(c *config.Pipeline) (*identity.Assignment, error) {
	table := a.keyTables[c.Name]
	switch {
	case !a.UsesState:
		table = new(identity.Table)
	case table == nil:
		var err error
		if table, err = identity.Load(a.State.Keys(c.Name)); err != nil {
			return nil, err
		}
		if a.keyTables == nil {
			a.keyTables = map[string]*identity.Table{}
		}
		a.keyTables[c.Name] = table
	}
	var blocks []identity.Block
	for _, in := range c.Inputs {
		blocks = append(blocks, describeBlock(&in.Block, "input", ""))
	}
	return table.Assign(appendPlugins(blocks, c.Steps, "")), nil
}

// appendPlugins describes the plugins of steps, which lie within cases that have the given conditions.
func appendPlugins(blocks []identity.Block, steps []config.Step, conditions string) []identity.Block {
	for _, step := range steps {
		if p := step.Plugin; p != nil {
			blocks = append(blocks, describeBlock(&p.Block, string(p.Schema.Kind), conditions+canonical(p.When)))
		}
		for _, c := range step.Cases {
			blocks = appendPlugins(blocks, c.Steps, conditions+"case "+canonical(c.When)+"\n")
		}
	}
	return blocks
}

func describeBlock(c *config.Block, kind, conditions string) identity.Block {
	settings := map[string]string{}
	for name, value := range c.Options.All() {
		if _, isWritten := c.Written[name]; isWritten {
			settings[name] = identity.Digest(value.AppendJSON(nil))
		}
	}
	if c.Decorations != nil {
		settings["add_field"] = identity.Digest([]byte(fingerprint(c.Decorations)))
	}
	if len(settings) == 0 {
		settings = nil // as it is read back
	}
	return identity.Block{ID: c.ID, HasID: c.HasID, Kind: kind, Name: c.Name, Condition: identity.Digest([]byte(conditions)), Settings: settings}
}

func canonical(c *expression.Condition) string {
	if c == nil {
		return ""
	}
	return c.Canonical()
}
