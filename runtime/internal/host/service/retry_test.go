package service

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/retry"
	"github.com/wasmpipe/wasmpipe/runtime/internal/plugin"
)

func (r *rig) setPolicy(policy retry.Policy) {
	state := new(plugin.RetryState)
	state.Policy.Store(&policy)
	r.call.Attempts = new(plugin.NewAttempts(state, new(plugin.Stats), nil, nil))
}

func TestFilterUsesItsRetryPolicy(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
	defer server.Close()
	r := newRig(t, abi.Filter).begin(`{}`)
	r.allow(server)
	r.wantReply(values(int(retry.Default().Backoff)), abi.ServiceRetryDelay, 0)
	r.wantReply(values(false), abi.ServiceRetryWait)

	r.setPolicy(retry.Policy{Backoff: time.Millisecond, Count: 1, RequestTimeout: 20 * time.Millisecond, Statuses: []int{418}})
	r.wantReply(values(int(time.Millisecond)), abi.ServiceRetryDelay, 0)
	r.wantReply(values(true), abi.ServiceRetryRetryable, 418)
	r.wantReply(values(true), abi.ServiceRetryWait)
	r.wantReply(values(false), abi.ServiceRetryWait)
	reply, _ := r.try(abi.ServiceHTTPRequest, "GET", server.URL, array(), array(), false)
	if message, _, _ := abi.Next(reply); !strings.Contains(message.String(), " 20ms (request_timeout)") {
		t.Errorf("got %q", reply)
	}
}

func TestRetryableEventTakesNoMoreEditsAndLeavesNoOthers(t *testing.T) {
	r := newRig(t, abi.Filter).begin(`{"n":0}`, `{"n":1}`)
	r.apply(
		edit(abi.OpClone, 0), edit(abi.OpRetryable, 0, "busy"), edit(abi.OpClone, 0),
		edit(abi.OpMatched, 0), edit(abi.OpDrop, 0), edit(abi.OpFail, 0, "late"), edit(abi.OpSet, all, path("a"), 1),
		edit(abi.OpClone, 1), edit(abi.OpRetryable, 4, "an emitted event cannot be offered again"),
	)
	r.Finish()
	r.wantState(`{"n":0} {"n":1,"a":1} {"n":0}dropped {"n":0}dropped {"n":1,"a":1}failed`)
	if r.call.Verdicts[0] != plugin.Retryable || r.call.Reason(0) != "busy" {
		t.Errorf("got verdict %d, because %q", r.call.Verdicts[0], r.call.Reason(0))
	}
}
