package service

import (
	"context"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/host/network"
)

// allow grants the rig's plugin a server.
func (r *rig) allow(server *httptest.Server) {
	r.t.Helper()
	if err := r.plugin.Grants.Add(abi.GrantHTTP, server.URL); err != nil {
		r.t.Fatal(err)
	}
	client, err := network.New(network.Settings{Grants: r.plugin.Grants})
	if err != nil {
		r.t.Fatal(err)
	}
	r.plugin.Network = client
}

func TestWaitsThatAreCutShortMarkTheCall(t *testing.T) {
	for service, request := range map[string]raw{abi.ServiceSleep: values(int(time.Hour)), abi.ServiceRetryWait: nil} {
		r := newRig(t, abi.Output).begin(`{}`)
		ctx, cancel := context.WithCancel(t.Context())
		r.ctx = ctx
		cancel()
		r.ask(abi.ServiceClock)
		if r.call.Interrupted {
			t.Errorf("%s: the call is marked before it has waited", service)
		}
		r.try(service, request)
		if !r.call.Interrupted {
			t.Errorf("%s: the call is not marked", service)
		}
	}
}

func TestOnlyARequestThatIsCutShortMarksTheCall(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		if request.URL.Path == "/slow" {
			cancel()
			<-request.Context().Done()
		}
		panic(http.ErrAbortHandler)
	}))
	defer server.Close()
	r := newRig(t, abi.Filter).begin(`{}`)
	r.allow(server)
	r.ctx = ctx
	for _, path := range []string{"/broken", "/slow"} {
		r.wantFailure(abi.FailureTransient, abi.ServiceHTTPRequest, "GET", server.URL+path, array(), array(), false)
		if r.call.Interrupted != (path == "/slow") {
			t.Errorf("after %s, Interrupted is %v", path, r.call.Interrupted)
		}
	}
}
