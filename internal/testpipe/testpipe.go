// Package testpipe is the protocol between a Go plugin under go test and its host,
// `wasmpipe plugin host --protocol VERSION`. The test writes a Request to the host's
// standard input, reads one Reply from its standard output, and so on, all in gob.
//
// A step starts with Configure, Send, Flush or Close, and ends with Done. In between,
// the host runs the plugin's exports, and the plugin uses its imports:
//
//	Send → Export, Call → Result, Answer → Result, Return → Done
//
// Done in place of a Result means that the host has aborted the plugin.
package testpipe

import "time"

// Version changes when an older test could no longer talk to a newer host. Adding a field does not change it.
const Version = 1

// Op says what a Request or Reply is. Its numbers are part of the protocol.
type Op uint8

// The kinds of Request.
const (
	// Configure comes first. Its Data is a filter or output block, in HCL.
	Configure Op = iota + 1
	// Send has Events.
	Send
	Flush
	// Close flushes for the last time and closes the plugin.
	Close
	// Call is the import: the service has the Name, and its request is the Data.
	Call
	// Answer is the import, with Data.
	Answer
	// Return ends an export, with its Result.
	Return
)

// The kinds of Reply.
const (
	// Export runs the function that has the Name, with Args. Data is pending.
	Export Op = iota + 64
	// Result ends an import. Data is pending.
	Result
	// Done has an Outcome.
	Done
)

// Request goes from the test to the host.
type Request struct {
	Op     Op
	Name   string
	Data   []byte
	Result uint32
	// Events are JSON objects.
	Events [][]byte
	// Now is the time throughout a step.
	Now time.Time
}

// Reply goes from the host to the test.
type Reply struct {
	Op      Op
	Name    string
	Args    []uint32
	Data    []byte
	Result  int32
	Outcome Outcome
}

// Outcome is what came of a step.
type Outcome struct {
	// Error is why a block was refused or, after any other step, the plugin's fault.
	Error string
	// Events are what a filter passed on, as JSON objects with their @metadata.
	Events [][]byte
	// Verdicts has one for each event that was sent. The package plugintest lists the words.
	Verdicts    []string
	DeadLetters []DeadLetter
	// Stdout and Log are what the step added. Counters are totals.
	Stdout, Log string
	Counters    map[string]int64
	Threadsafe  bool
}

// DeadLetter is an event that was set aside.
type DeadLetter struct {
	Event     []byte
	Reason    string
	Retryable bool
}
