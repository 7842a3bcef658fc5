package elasticsearch

import (
	"testing"

	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

func TestJudge(t *testing.T) {
	const illegal, block = "illegal_argument_exception", "cluster_block_exception"
	for _, test := range []struct {
		action       action
		status       int
		kind, reason string
		// The verdicts where the configuration chose the address, and where the event did.
		fixed, chosen sdk.Verdict
	}{
		{actionCreate, 409, "version_conflict_engine_exception", "", sdk.Delivered, sdk.Delivered},
		{actionUpdate, 409, "version_conflict_engine_exception", "", sdk.Retryable, sdk.Retryable},
		{actionDelete, 404, "", "", sdk.Delivered, sdk.Delivered},
		{actionDelete, 404, "index_not_found_exception", "", sdk.Rejected, sdk.Rejected},
		{actionIndex, 404, "index_not_found_exception", "", sdk.Failed, sdk.Parked},
		{actionUpdate, 404, "document_missing_exception", "", sdk.Rejected, sdk.Rejected},
		{actionIndex, 400, "mapper_parsing_exception", "pipeline with id [x] does not exist", sdk.Rejected, sdk.Rejected},
		{actionIndex, 400, illegal, "mapper [a] cannot be changed", sdk.Refused, sdk.Refused},
		{actionIndex, 400, "routing_missing_exception", "", sdk.Refused, sdk.Refused},
		{actionIndex, 400, illegal, "pipeline with id [x] does not exist", sdk.Failed, sdk.Refused},
		{actionIndex, 400, illegal, "only write ops with an op_type of create are allowed in data streams", sdk.Failed, sdk.Refused},
		{actionIndex, 400, illegal, "no write index is defined for alias [a]", sdk.Failed, sdk.Parked},
		{actionIndex, 400, "validation_exception", "Validation Failed: 1: this action would add [2] total shards", sdk.Failed, sdk.Parked},
		{actionIndex, 400, "invalid_index_name_exception", "", sdk.Failed, sdk.Refused},
		{actionIndex, 400, "index_closed_exception", "closed", sdk.Failed, sdk.Parked},
		{actionIndex, 403, "security_exception", "", sdk.Failed, sdk.Parked},
		{actionIndex, 403, block, "index [a] blocked by: [FORBIDDEN/8/index write (api)];", sdk.Failed, sdk.Parked},
		{actionIndex, 403, block, "blocked by: [FORBIDDEN/6/cluster read-only (api)];", sdk.Stalled, sdk.Stalled},
		{actionIndex, 429, block, "index [a] blocked by: [TOO_MANY_REQUESTS/12/disk usage exceeded flood-stage watermark];", sdk.Failed, sdk.Failed},
		{actionIndex, 429, "es_rejected_execution_exception", "", sdk.Retryable, sdk.Retryable},
		{actionIndex, 500, "fail_processor_exception", "", sdk.Rejected, sdk.Rejected},
		{actionIndex, 500, "exception", "", sdk.Parked, sdk.Parked},
		{actionIndex, 201, "exception", "", sdk.Failed, sdk.Failed},
	} {
		it := item{status: test.status, failed: test.kind != "", kind: test.kind, reason: test.reason}
		fixed := it.judge(test.action, choices{}, test.status == 429)
		chosen := it.judge(test.action, choices{true, true, true}, test.status == 429)
		if it.succeeded() || fixed != test.fixed || chosen != test.chosen {
			t.Errorf("%+v: got %d and %d", test, fixed, chosen)
		}
	}
}
