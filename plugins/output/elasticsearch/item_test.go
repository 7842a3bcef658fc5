package elasticsearch

import "testing"

func TestJudge(t *testing.T) {
	const illegal = "illegal_argument_exception"
	for _, test := range []struct {
		action       action
		status       int
		kind, reason string
		// The verdicts where the configuration chose the address, and where the event did.
		fixed, chosen verdict
	}{
		{actionCreate, 409, "version_conflict_engine_exception", "", delivered, delivered},
		{actionUpdate, 409, "version_conflict_engine_exception", "", retryable, retryable},
		{actionDelete, 404, "", "", delivered, delivered},
		{actionDelete, 404, "index_not_found_exception", "", rejected, rejected},
		{actionIndex, 404, "index_not_found_exception", "", stalled, rejected},
		{actionUpdate, 404, "document_missing_exception", "", rejected, rejected},
		{actionIndex, 400, "mapper_parsing_exception", "pipeline with id [x] does not exist", rejected, rejected},
		{actionIndex, 400, illegal, "mapper [a] cannot be changed", rejected, rejected},
		{actionIndex, 400, illegal, "pipeline with id [x] does not exist", stalled, rejected},
		{actionIndex, 400, illegal, "only write ops with an op_type of create are allowed in data streams", stalled, rejected},
		{actionIndex, 400, illegal, "no write index is defined for alias [a]", stalled, stalled},
		{actionIndex, 400, "validation_exception", "Validation Failed: 1: this action would add [2] total shards", stalled, stalled},
		{actionIndex, 400, "invalid_index_name_exception", "", stalled, rejected},
		{actionIndex, 400, "index_closed_exception", "closed", stalled, stalled},
		{actionIndex, 403, "cluster_block_exception", "", stalled, stalled},
		{actionIndex, 500, "fail_processor_exception", "", rejected, rejected},
		{actionIndex, 500, "exception", "", stalled, stalled},
		{actionIndex, 201, "exception", "", stalled, stalled},
	} {
		it := item{status: test.status, failed: test.kind != "", kind: test.kind, reason: test.reason}
		fixed, chosen := it.judge(test.action, choices{}), it.judge(test.action, choices{true, true, true})
		if it.succeeded() || fixed != test.fixed || chosen != test.chosen {
			t.Errorf("%+v: got %d and %d", test, fixed, chosen)
		}
	}
}
