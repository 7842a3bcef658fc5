// Package plugin is what a pipeline and its filters and outputs know of each other.
// The pipeline calls these interfaces and the host implements them, so neither imports the other.
package plugin

import "context"

// Plugin is a configured filter or output.
type Plugin interface {
	Traits() Traits
	// NewInstance makes the instance of one worker. A plugin that is not
	// threadsafe is asked once. Instances of one worker never run at the same time.
	NewInstance(worker int) (Instance, error)
}

// Traits is what a pipeline needs to know of a plugin.
type Traits struct {
	Threadsafe bool
	// State, if not empty, says why it is not threadsafe.
	State   string
	Flushes bool
	// DropsAll says that no event gets past the filter. It is for showing, and changes nothing that workers do.
	DropsAll bool
	// TagsFailures says that a Failed event gets FailureTags and goes on, instead of meeting OnError.
	TagsFailures bool
	FailureTags  []string
}

// Instance runs one call at a time.
type Instance interface {
	// Call works on a batch. An error means that the instance broke and lost its
	// state; it starts afresh at the next call. The pipeline undoes a filter's
	// edits, but keeps an output's verdicts. Waits end when ctx does.
	Call(ctx context.Context, c *Call) error
	// Reset discards the instance's state.
	Reset()
	Close()
}
