package bench

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"sync"
	"testing"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/types/known/emptypb"
)

const (
	// otlpBatch is the most records that the SDKs put in a request by default.
	otlpBatch        = 512
	otlpSenders      = 4
	otlpRequestsEach = 500
	otlpEvents       = otlpBatch * otlpSenders * otlpRequestsEach
)

// otlpRequest is encoded once, so that the senders leave the cores to wasmpipe.
func otlpRequest(b *testing.B) []byte {
	logs := plog.NewLogs()
	resource := logs.ResourceLogs().AppendEmpty()
	resource.Resource().Attributes().PutStr("service.name", "checkout")
	resource.Resource().Attributes().PutStr("host.name", "web-1")
	scope := resource.ScopeLogs().AppendEmpty()
	scope.Scope().SetName("access")
	random := rand.New(rand.NewPCG(1, 2))
	for n := range otlpBatch {
		r := newRequest(random, n)
		var trace pcommon.TraceID
		binary.BigEndian.PutUint64(trace[8:], random.Uint64())
		record := scope.LogRecords().AppendEmpty()
		record.SetTimestamp(pcommon.NewTimestampFromTime(r.at))
		record.SetSeverityNumber(plog.SeverityNumberInfo)
		record.SetTraceID(trace)
		record.SetSpanID(pcommon.SpanID(trace[8:]))
		record.Body().SetStr(accessLine(r))
		record.Attributes().PutStr("client.address", r.ip)
		record.Attributes().PutInt("http.response.status_code", int64(r.status))
	}
	body, err := new(plog.ProtoMarshaler).MarshalLogs(logs)
	if err != nil {
		b.Fatal(err)
	}
	return body
}

// otlpSender sends a request count times on a connection of its own, and waits for each answer.
type otlpSender func(ctx context.Context, address string, body []byte, count int) error

func sendByHTTP(_ context.Context, address string, body []byte, count int) error {
	client := &http.Client{Transport: &http.Transport{}, Timeout: time.Minute}
	defer client.CloseIdleConnections()
	for range count {
		response, err := client.Post("http://"+address+"/v1/logs", "application/x-protobuf", bytes.NewReader(body))
		if err != nil {
			return err
		}
		_, _ = io.Copy(io.Discard, response.Body)
		response.Body.Close()
		if response.StatusCode != http.StatusOK {
			return errors.New(response.Status)
		}
	}
	return nil
}

func sendByGRPC(ctx context.Context, address string, body []byte, count int) error {
	conn, err := grpc.NewClient(address, grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		return err
	}
	defer conn.Close()
	// Unknown fields are sent as they are.
	request := new(emptypb.Empty)
	request.ProtoReflect().SetUnknown(body)
	for range count {
		if err := conn.Invoke(ctx, "/opentelemetry.proto.collector.logs.v1.LogsService/Export", request, new(emptypb.Empty)); err != nil {
			return err
		}
	}
	return nil
}

// measureOTLP times the sending alone. The CPU time is that of wasmpipe's whole run.
func measureOTLP(b *testing.B, job string, send otlpSender, body []byte) usage {
	p := app.Pipeline(b, "pipeline \"main\" {\nworkers = 2\ninput \"otlp\" { address = \"127.0.0.1:0\" }\n"+job+"\n}")
	app.Command(b, "check", p.File).Want(0)
	process := p.Start()
	process.API()
	address := process.Listening()
	failures := make([]error, otlpSenders)
	var senders sync.WaitGroup
	started := time.Now()
	for i := range failures {
		senders.Go(func() { failures[i] = send(b.Context(), address, body, otlpRequestsEach) })
	}
	senders.Wait()
	if err := errors.Join(failures...); err != nil {
		b.Fatal(err)
	}
	process.WaitUntil("every event", func() bool { return process.Stat("events.out") == fmt.Sprint(otlpEvents) })
	return stopAndMeasure(process, started)
}

// Four senders export access lines, each with two attributes and a trace's ids, without compression or TLS.
func BenchmarkOTLPInput(b *testing.B) {
	body := otlpRequest(b)
	for _, c := range []struct {
		name string
		send otlpSender
		job  string
	}{
		{"http-null", sendByHTTP, `output "null" {}`},
		{"http-json", sendByHTTP, discard},
		{"grpc-null", sendByGRPC, `output "null" {}`},
		{"grpc-json", sendByGRPC, discard},
	} {
		b.Run(c.name, func(b *testing.B) {
			var total usage
			for b.Loop() {
				total.add(measureOTLP(b, c.job, c.send, body))
			}
			events := float64(otlpEvents * b.N)
			b.ReportMetric(events/total.seconds, "events/s")
			b.ReportMetric(1e9*total.cpuSeconds/events, "cpu-ns/event")
			b.ReportMetric(total.peakMB, "peak-MB")
		})
	}
}
