package input

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/collector/pdata/plog/plogotlp"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	statuspb "google.golang.org/genproto/googleapis/rpc/status"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/encoding/gzip"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
)

// heldSink hands each chunk's Done to the test, or refuses the chunk.
type heldSink struct {
	sink
	refusal   error
	held      chan func(error)
	abandoned chan struct{}
}

func (s *heldSink) Push(c *record.Chunk) error {
	if s.refusal == nil {
		s.held <- c.Done
	}
	return s.refusal
}

func (s *heldSink) Abandoned() <-chan struct{} { return s.abandoned }

type otlpRun struct {
	*heldSink
	t       *testing.T
	address string
	logs    plogotlp.GRPCClient
	conn    *grpc.ClientConn
	stop    func()
}

func runOTLP(t *testing.T, refusal error, idle time.Duration) *otlpRun {
	in := open(t, settings("otlp", fmt.Sprintf(`{"address":"0","max_connections":4,"idle_timeout":%d,`+
		`"max_body_bytes":100000,"max_expanded_bytes":200000,"queue_timeout":1000000000}`, idle)))
	ctx, stop := context.WithCancel(t.Context())
	r := &otlpRun{t: t, stop: stop, address: in.(*otlpInput).listeners[0].socket.Addr().String()}
	r.heldSink = &heldSink{refusal: refusal, held: make(chan func(error), 64), abandoned: make(chan struct{})}
	done := make(chan error)
	go func() { done <- in.Run(ctx, r.heldSink) }()
	r.conn = r.dial()
	r.logs = plogotlp.NewGRPCClient(r.conn)
	t.Cleanup(func() {
		close(r.abandoned)
		if err := <-done; err != nil {
			t.Error(err)
		}
	})
	return r
}

func (r *otlpRun) dial() *grpc.ClientConn {
	conn, err := grpc.NewClient("passthrough:///"+r.address, grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithNoProxy())
	if err != nil {
		r.t.Fatal(err)
	}
	r.t.Cleanup(func() { conn.Close() })
	return conn
}

func logsRequest(resourceBytes, records int) plogotlp.ExportRequest {
	request := plogotlp.NewExportRequest()
	logs := request.Logs().ResourceLogs().AppendEmpty()
	logs.Resource().Attributes().PutStr("k", strings.Repeat("x", resourceBytes))
	list := logs.ScopeLogs().AppendEmpty().LogRecords()
	for range records {
		list.AppendEmpty().Body().SetStr("a")
	}
	return request
}

func (r *otlpRun) export(request plogotlp.ExportRequest, options ...grpc.CallOption) <-chan error {
	result := make(chan error, 1)
	go func() {
		_, err := r.logs.Export(r.t.Context(), request, options...)
		result <- err
	}()
	return result
}

type answerHead struct {
	StatusCode int
	Header     http.Header
}

func (r *otlpRun) post(isHTTP2 bool, path string, body io.Reader, headers ...string) (answerHead, []byte) {
	r.t.Helper()
	transport := &http.Transport{Protocols: new(http.Protocols)}
	transport.Protocols.SetUnencryptedHTTP2(isHTTP2)
	transport.Protocols.SetHTTP1(!isHTTP2)
	// A pooled HTTP/2 connection is not idle as soon as it has its answer, and one left open counts against max_connections.
	conn, err := transport.NewClientConn(r.t.Context(), "http", r.address)
	if err != nil {
		r.t.Fatal(err)
	}
	defer conn.Close()
	request, _ := http.NewRequest(http.MethodPost, "http://"+r.address+path, body)
	for ; len(headers) > 0; headers = headers[2:] {
		request.Header.Set(headers[0], headers[1])
	}
	response, err := conn.RoundTrip(request)
	if err != nil {
		r.t.Fatal(err)
	}
	defer response.Body.Close()
	content, _ := io.ReadAll(response.Body)
	return answerHead{response.StatusCode, response.Header}, content
}

func expectCode(t *testing.T, err error, code codes.Code, text string) {
	t.Helper()
	s := status.Convert(err)
	hasRetryInfo := slices.ContainsFunc(s.Details(), func(detail any) bool {
		info, _ := detail.(*errdetails.RetryInfo)
		return info.GetRetryDelay().AsDuration() == time.Second
	})
	if s.Code() != code || !strings.Contains(s.Message(), text) || hasRetryInfo != (code == codes.Unavailable) {
		t.Errorf("got %v with %v, want %v and %q", err, s.Details(), code, text)
	}
}

func TestOTLPAddresses(t *testing.T) {
	for written, want := range map[string]string{
		`"0.0.0.0"`:           "0.0.0.0:4317 0.0.0.0:4318",
		`"localhost"`:         "localhost:4317 localhost:4318",
		`"[::]"`:              "[::]:4317 [::]:4318",
		`"::1"`:               "[::1]:4317 [::1]:4318",
		`["9","[::1]:14318"]`: "127.0.0.1:9 [::1]:14318",
	} {
		in, err := New(settings("otlp", `{"max_connections":1,"max_body_bytes":1,"max_expanded_bytes":1,"queue_timeout":1,"address":`+written+`}`))
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, l := range in.(*otlpInput).listeners {
			got = append(got, l.address)
		}
		if strings.Join(got, " ") != want || len(in.(record.Claimant).Claims()) != 2 {
			t.Errorf("%s: got %q", written, got)
		}
	}
	for written, want := range map[string]string{`[]`: "at least one", `"a:b"`: "must be host:port", `"http://a:1"`: "must be host:port"} {
		_, err := New(settings("otlp", `{"max_connections":1,"address":`+written+`}`))
		expectError(t, err, want)
	}
}

func TestOTLPGivesBackItsFirstPortIfTheSecondIsTaken(t *testing.T) {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer taken.Close()
	s := settings("otlp", fmt.Sprintf(`{"max_connections":1,"max_body_bytes":1,"max_expanded_bytes":1,"queue_timeout":1,"address":["0",%q]}`, taken.Addr()))
	in, _ := New(s)
	expectError(t, in.Open(), taken.Addr().String())
	expectError(t, in.(*otlpInput).listeners[0].socket.SetDeadline(time.Now()), "closed")
}

func TestOTLPAnswersOverGRPC(t *testing.T) {
	r := runOTLP(t, record.ErrFull, time.Minute)
	expectCode(t, <-r.export(plogotlp.NewExportRequest()), codes.OK, "")
	expectCode(t, <-r.export(logsRequest(1, 1)), codes.Unavailable, "the queue is full")
	expectCode(t, <-r.export(logsRequest(3<<20, 1)), codes.ResourceExhausted, "max_body_bytes")
	expectCode(t, <-r.export(logsRequest(3<<20, 1), grpc.UseCompressor(gzip.Name)), codes.ResourceExhausted, "max_body_bytes")
	expectCode(t, <-r.export(logsRequest(50_000, 5)), codes.ResourceExhausted, "max_expanded_bytes")
	err := r.conn.Invoke(t.Context(), "/opentelemetry.proto.collector.trace.v1.TraceService/Export", new(statuspb.Status), new(statuspb.Status))
	expectCode(t, err, codes.Unimplemented, "only logs")

	framed := func(flag byte, size uint32, content string) string {
		return string(binary.BigEndian.AppendUint32([]byte{flag}, size)) + content
	}
	for _, test := range [][3]string{
		{"", "3", ""},
		{framed(0, 4, "\n\x00"), "3", ""},
		{framed(0, 0, framed(0, 0, "")), "3", ""},
		{framed(0, 1, "\xff"), "3", ""},
		{framed(1, 3, "bad"), "3", "gzip"},
		{framed(1, 3, "bad"), "12", "snappy"},
	} {
		response, _ := r.post(true, grpcLogsPath, strings.NewReader(test[0]), "Content-Type", grpcType, "Grpc-Encoding", test[2])
		if got := response.Header.Get("Grpc-Status"); got != test[1] {
			t.Errorf("%q: got status %q, want %s", test[0], got, test[1])
		}
	}
}

func TestOTLPAnswersOverHTTP(t *testing.T) {
	r := runOTLP(t, record.ErrFull, time.Minute)
	asJSON, _ := logsRequest(1, 1).MarshalJSON()
	asProtobuf, _ := logsRequest(1, 1).MarshalProto()
	for _, test := range []struct {
		path, contentType, body string
		status                  int
		answerType, answer      string
	}{
		{"/v1/logs", jsonType + "; charset=utf-8", `{"resourceLogs":[]}`, 200, jsonType, `{}`},
		{"/v1/logs", protobufType, ``, 200, protobufType, ``},
		{"/v1/logs", jsonType, string(asJSON), 429, jsonType, `{"code":14,"message":"the queue is full`},
		{"/v1/logs", protobufType, string(asProtobuf), 429, protobufType, "the queue is full"},
		{"/v1/logs", jsonType, `{`, 400, jsonType, `{"code":3,"message":"the JSON is malformed`},
		{"/v1/logs", protobufType, `{`, 400, protobufType, "the protobuf is malformed"},
		{"/v1/logs", "text/plain", `a`, 415, jsonType, `{"code":12,"message":"the Content-Type must be`},
		{"/v1/metrics", protobufType, ``, 404, protobufType, "this input takes only logs"},
	} {
		for _, isHTTP2 := range []bool{false, true} {
			response, answer := r.post(isHTTP2, test.path, strings.NewReader(test.body), "Content-Type", test.contentType)
			if test.answerType == protobufType {
				var decoded statuspb.Status
				if err := proto.Unmarshal(answer, &decoded); err != nil {
					t.Error(err)
				}
				answer = []byte(decoded.GetMessage())
			}
			if response.StatusCode != test.status || response.Header.Get("Content-Type") != test.answerType ||
				!bytes.HasPrefix(answer, []byte(test.answer)) || (response.Header.Get("Retry-After") == "1") != (test.status == 429) {
				t.Errorf("%+v: got %d, %v, %q", test, response.StatusCode, response.Header, answer)
			}
		}
	}
}

func TestOTLPAsksForAStalledBodyAgain(t *testing.T) {
	r := runOTLP(t, nil, 300*time.Millisecond)
	stalled, sender := io.Pipe()
	defer sender.Close()
	response, answer := r.post(true, otlpLogsPath, stalled, "Content-Type", jsonType)
	if response.StatusCode != http.StatusServiceUnavailable || !bytes.Contains(answer, []byte("idle_timeout")) {
		t.Errorf("got %d, %s", response.StatusCode, answer)
	}
}

func TestOTLPAcknowledgesOnlyWhatIsSafe(t *testing.T) {
	r := runOTLP(t, nil, time.Minute)
	result := r.export(logsRequest(1, 1))
	(<-r.held)(record.ErrAbandoned)
	expectCode(t, <-result, codes.Unavailable, "send the request again")
}

func TestOTLPBoundsRequestsOverAllConnections(t *testing.T) {
	r := runOTLP(t, nil, time.Minute)
	for range maxStreams {
		r.export(logsRequest(1, 1))
		<-r.held
	}
	_, err := plogotlp.NewGRPCClient(r.dial()).Export(t.Context(), logsRequest(1, 1))
	expectCode(t, err, codes.Unavailable, "max_connections")
}

func TestOTLPStopKeepsAConnectionThatIsOwedAnAnswer(t *testing.T) {
	r := runOTLP(t, nil, time.Minute)
	result := r.export(logsRequest(1, 1))
	done := <-r.held

	// This sender's request never ends, so its connection shows when the stop has run out of time for reading.
	other, err := net.Dial("tcp", r.address)
	if err != nil {
		t.Fatal(err)
	}
	defer other.Close()
	fmt.Fprint(other, "POST /v1/logs HTTP/1.1\r\nHost: a\r\nContent-Type: application/json\r\nContent-Length: 9\r\n\r\n")
	r.stop()
	_, _ = io.Copy(io.Discard, other)
	select {
	case err := <-result:
		t.Fatalf("the call ended before its events were safe: %v", err)
	case <-time.After(2 * drainWait):
	}
	done(nil)
	expectCode(t, <-result, codes.OK, "")
}

func TestOTLPAddsItsPeerFieldBesideLogstashsFields(t *testing.T) {
	for options, want := range map[string][]string{`{"peer_field":"from"}`: {"@version", "from"}, `{}`: {"@version"}} {
		b := base{Settings: settings("otlp", options)}
		b.LogstashFields = "classic"
		var got []string
		for _, d := range b.arrival().Defaults {
			got = append(got, d.Field)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s adds %q, want %q", options, got, want)
		}
	}
}
