package elasticsearch

import (
	"strconv"
	"strings"
)

// item is the server's answer to one operation of a bulk.
type item struct {
	status int
	// failed says that it has an error, of which the rest are parts.
	failed              bool
	kind, reason, cause string
}

func (it *item) succeeded() bool { return it.status/100 == 2 && !it.failed }

// String gives the server's own words.
func (it *item) String() string {
	text := "status " + strconv.Itoa(it.status)
	for _, part := range [...]string{it.kind, it.reason, it.cause} {
		if part != "" && !strings.Contains(text, part) {
			text += ": " + part
		}
	}
	return text
}

type verdict uint8

const (
	// stalled is for faults of the cluster or the configuration, which any event would meet.
	stalled verdict = iota
	delivered
	retryable
	rejected
)

// judge says what a failed item means, short of the policy's statuses.
func (it *item) judge(action action, byEvent choices) verdict {
	says := func(text string) bool { return strings.Contains(it.reason, text) }
	switch {
	case it.status == 409 && action == actionCreate, it.status == 404 && action == actionDelete && !it.failed:
		return delivered
	case it.status == 409:
		// Another writer changed the document in mid-update.
		return retryable
	case it.kind == "document_missing_exception", it.kind == "fail_processor_exception",
		it.kind == "index_not_found_exception" && action == actionDelete:
		return rejected
	case it.kind == "index_not_found_exception":
		return blame(byEvent.index)
	case it.status != 400 && it.status != 413 && it.status != 422:
		return stalled

	// The server also answers 400 for some faults that are not the event's. A mapping
	// error quotes the event, so words are looked for only in the other kinds.
	case it.kind == "index_closed_exception", it.kind == "validation_exception" && says("shards"):
		return stalled
	case it.kind == "invalid_index_name_exception":
		return blame(byEvent.index)
	case it.kind != "illegal_argument_exception":
		return rejected
	case strings.HasPrefix(it.reason, "no write index is defined"), strings.HasPrefix(it.reason, "Validation Failed") && says("shards"):
		return stalled
	case strings.HasPrefix(it.reason, "pipeline with id") && says("does not exist"):
		return blame(byEvent.pipeline)
	case strings.HasPrefix(it.reason, "only write ops with an op_type of create"):
		return blame(byEvent.action || byEvent.index)
	}
	return rejected
}

func blame(event bool) verdict {
	if event {
		return rejected
	}
	return stalled
}
