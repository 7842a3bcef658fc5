package dlq

import "github.com/wasmpipe/wasmpipe/runtime/internal/observe/problem"

var (
	lettersDropped = problem.Kind{
		Code:    "dead_letters_dropped",
		Summary: "dropped the oldest dead letters to make room",
		Advice:  "replay or purge the letters, or raise the dead-letter queue's max_bytes",
		Unit:    "letters",
	}
	lettersDamaged = problem.Kind{
		Code:    "dead_letters_damaged",
		Summary: "dead letters were found damaged or missing",
		Advice:  "check the disk, and that nothing else changes the data folder",
		Unit:    "letters",
	}
)
