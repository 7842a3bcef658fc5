package elasticsearch

import (
	"strconv"

	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

// Node Stats shows these counters as Logstash does, under documents and bulk_requests.

func countAnswer(response sdk.Response, err error) {
	if err == nil {
		sdk.Count("bulk_requests_responses_"+strconv.Itoa(response.Status), 1)
	}
	if err != nil || !response.OK() {
		sdk.Count("bulk_requests_failures", 1)
	}
}

func countBulk(successes, items int) {
	sdk.Count("documents_successes", uint32(successes))
	if successes == items {
		sdk.Count("bulk_requests_successes", 1)
	} else {
		sdk.Count("bulk_requests_with_errors", 1)
	}
}

func countFailure(verdict sdk.Verdict) {
	switch verdict {
	case sdk.Delivered: // such as a create that found its id taken
		sdk.Count("documents_non_retryable_failures", 1)
	case sdk.Rejected, sdk.Refused, sdk.Parked:
		sdk.Count("documents_dlq_routed", 1)
	default:
		sdk.Count("documents_retryable_failures", 1)
	}
}
