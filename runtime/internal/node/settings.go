package node

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/config"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/retry"
)

// settings holds the live changes to retry policies, by "pipeline.id".
type settings struct {
	mu      sync.Mutex
	outputs map[string]*liveOutput
}

type liveOutput struct {
	stage   *pipeline.Stage
	written retry.Policy
	changes map[string]json.RawMessage
}

// adopt records a pipeline's outputs, and forgets the changes to any that they replace.
func (s *settings) adopt(d *pipeline.Definition) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.outputs == nil {
		s.outputs = map[string]*liveOutput{}
	}
	maps.DeleteFunc(s.outputs, func(key string, _ *liveOutput) bool { return strings.HasPrefix(key, d.Name+".") })
	for _, stage := range d.Stages() {
		if stage.Kind == abi.Output {
			s.outputs[d.Name+"."+stage.ID] = &liveOutput{stage, *stage.Retry.Policy.Load(), map[string]json.RawMessage{}}
		}
	}
}

// forgetChanges puts a pipeline's retry policies back as they are written.
func (s *settings) forgetChanges(pipeline string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for key, output := range s.outputs {
		if strings.HasPrefix(key, pipeline+".") {
			clear(output.changes)
			output.stage.Retry.Policy.Store(new(output.written))
		}
	}
}

// Settings returns the live changes that are in force.
func (n *Node) Settings() map[string]json.RawMessage {
	n.settings.mu.Lock()
	defer n.settings.mu.Unlock()
	all := map[string]json.RawMessage{}
	for key, output := range n.settings.outputs {
		for name, value := range output.changes {
			all[key+".retry."+name] = value
		}
	}
	return all
}

// ChangeSettings makes all the changes, named PIPELINE.OUTPUT.retry.SETTING, or none. A null undoes one.
func (n *Node) ChangeSettings(changes map[string]json.RawMessage) error {
	n.settings.mu.Lock()
	defer n.settings.mu.Unlock()
	proposed := map[*liveOutput]map[string]json.RawMessage{}
	for _, key := range slices.Sorted(maps.Keys(changes)) {
		cut := strings.LastIndex(key, ".retry.")
		if cut < 0 {
			return fmt.Errorf("%q is not a setting: write PIPELINE.OUTPUT.retry.NAME", key)
		}
		output := n.settings.outputs[key[:cut]]
		name := key[cut+len(".retry."):]
		if output == nil {
			return fmt.Errorf("%s: there is no such output; there are %s", key, strings.Join(slices.Sorted(maps.Keys(n.settings.outputs)), ", "))
		}
		if proposed[output] == nil {
			proposed[output] = maps.Clone(output.changes)
		}
		if err := config.SetRetry(new(retry.Policy), name, changes[key]); err != nil {
			return fmt.Errorf("%s.retry.%w", key[:cut], err)
		}
		if string(changes[key]) == "null" {
			delete(proposed[output], name)
		} else {
			proposed[output][name] = changes[key]
		}
	}

	policies := map[*liveOutput]*retry.Policy{}
	for output, wanted := range proposed {
		policy := output.written
		for name, value := range wanted {
			_ = config.SetRetry(&policy, name, value) // checked above, or when it was made
		}
		if err := policy.Validate(); err != nil {
			return fmt.Errorf("output %q: %w", output.stage.ID, err)
		}
		policies[output] = &policy
	}
	for output, policy := range policies {
		output.changes = proposed[output]
		output.stage.Retry.Policy.Store(policy)
	}
	n.log.Info().Interface("transient", changes).Msg("Settings changed")
	return nil
}
