package elasticsearch

import (
	"strconv"
	"strings"

	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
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

// blocksIndex reports whether the item met a block on its own index, and not one on the whole cluster.
func (it *item) blocksIndex() bool {
	return it.kind == "cluster_block_exception" &&
		!strings.Contains(it.reason, "cluster read-only") && !strings.Contains(it.reason, "SERVICE_UNAVAILABLE")
}

// judge says what a failed item means. isRetried says that the policy retries its status.
func (it *item) judge(action action, byEvent choices, isRetried bool) sdk.Verdict {
	// An index that the event chose may be one of many. With a constant one, every event would fail.
	indexUnusable := sdk.Failed
	if byEvent.index {
		indexUnusable = sdk.Parked
	}
	switch {
	case it.status == 409 && action == actionCreate, it.status == 404 && action == actionDelete && !it.failed:
		return sdk.Delivered
	case isRetried && it.blocksIndex():
		// A full disk blocks the indexes that it holds, which may be all of them.
		return sdk.Failed
	case isRetried, it.status == 409: // at a 409, another writer changed the document in mid-update
		return sdk.Retryable
	}

	switch it.kind {
	case "mapper_parsing_exception", "document_parsing_exception", "strict_dynamic_mapping_exception",
		"document_missing_exception", "fail_processor_exception":
		return sdk.Rejected
	case "index_not_found_exception":
		if action == actionDelete {
			return sdk.Rejected
		}
		return indexUnusable
	case "cluster_block_exception":
		if !it.blocksIndex() {
			return sdk.Stalled
		}
		return indexUnusable
	case "index_closed_exception", "index_creation_exception", "security_exception":
		return indexUnusable
	case "invalid_index_name_exception":
		return refusedIf(byEvent.index)
	case "illegal_argument_exception", "validation_exception":
		// These may quote the event, so only the start of the reason is trusted.
		starts := func(text string) bool { return strings.HasPrefix(it.reason, text) }
		switch {
		case starts("no write index is defined"), starts("Validation Failed") && strings.Contains(it.reason, "shards"):
			return indexUnusable
		case starts("pipeline with id") && strings.Contains(it.reason, "does not exist"):
			return refusedIf(byEvent.pipeline)
		case starts("only write ops with an op_type of create"):
			return refusedIf(byEvent.action || byEvent.index)
		}
	}

	switch it.status {
	case 400, 413, 422:
		return sdk.Refused
	case 500: // as when an ingest processor breaks on the event
		return sdk.Parked
	}
	return sdk.Failed
}

// refusedIf judges a refused part of an address, by whether the event chose it.
func refusedIf(isChosenByEvent bool) sdk.Verdict {
	if isChosenByEvent {
		return sdk.Refused
	}
	return sdk.Failed
}
