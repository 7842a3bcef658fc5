package node

import "strings"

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
