//go:build integration && unix

package integration

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"syscall"
	"testing"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlplog/otlploggrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlplog/otlploghttp"
	"go.opentelemetry.io/otel/log"
	sdklog "go.opentelemetry.io/otel/sdk/log"
	"go.opentelemetry.io/otel/sdk/resource"
	"go.opentelemetry.io/otel/trace"
	"google.golang.org/grpc/credentials"
)

// otlpSender is how one of the SDK's exporters reaches the input.
type otlpSender struct {
	address, token string
	isGRPC, isGzip bool
	tls            *tls.Config
}

func (s otlpSender) exporter(ctx context.Context) (sdklog.Exporter, error) {
	headers := map[string]string{"Authorization": "Bearer " + s.token}
	if s.isGRPC {
		options := []otlploggrpc.Option{otlploggrpc.WithEndpoint(s.address), otlploggrpc.WithHeaders(headers), otlploggrpc.WithTimeout(time.Minute)}
		if s.isGzip {
			options = append(options, otlploggrpc.WithCompressor("gzip"))
		}
		if s.tls == nil {
			return otlploggrpc.New(ctx, append(options, otlploggrpc.WithInsecure())...)
		}
		return otlploggrpc.New(ctx, append(options, otlploggrpc.WithTLSCredentials(credentials.NewTLS(s.tls.Clone())))...)
	}
	options := []otlploghttp.Option{otlploghttp.WithEndpoint(s.address), otlploghttp.WithHeaders(headers), otlploghttp.WithTimeout(time.Minute)}
	if s.isGzip {
		options = append(options, otlploghttp.WithCompression(otlploghttp.GzipCompression))
	}
	if s.tls == nil {
		return otlploghttp.New(ctx, append(options, otlploghttp.WithInsecure())...)
	}
	return otlploghttp.New(ctx, append(options, otlploghttp.WithTLSClientConfig(s.tls.Clone()))...)
}

// gatherer is a processor that keeps its records, so that the test sees the error of their export.
type gatherer struct {
	sdklog.Processor
	records []sdklog.Record
}

func (g *gatherer) Enabled(context.Context, sdklog.EnabledParameters) bool { return true }

func (g *gatherer) OnEmit(_ context.Context, record *sdklog.Record) error {
	g.records = append(g.records, record.Clone())
	return nil
}

func (s otlpSender) send(ctx context.Context, body string, count int) error {
	exporter, err := s.exporter(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = exporter.Shutdown(ctx) }()
	var gathered gatherer
	provider := sdklog.NewLoggerProvider(sdklog.WithProcessor(&gathered), sdklog.WithResource(resource.NewSchemaless(attribute.String("service.name", "shop"))))
	logger := provider.Logger("checkout", log.WithInstrumentationVersion("1.2"))
	span := trace.NewSpanContext(trace.SpanContextConfig{TraceID: trace.TraceID{15: 1}, SpanID: trace.SpanID{7: 2}, TraceFlags: trace.FlagsSampled})
	for n := range count {
		var record log.Record
		record.SetTimestamp(time.Unix(1793690102, 1))
		record.SetObservedTimestamp(time.Unix(1793690103, 0))
		record.SetSeverity(log.SeverityWarn)
		record.SetBody(attribute.StringValue(body))
		record.AddAttributes(attribute.Int("n", n), attribute.Float64("cart.total", 2))
		logger.Emit(trace.ContextWithSpanContext(ctx, span), record)
	}
	return exporter.Export(ctx, gathered.records)
}

func otlpTLS(t *testing.T) (block string, client *tls.Config) {
	issuer := httptest.NewTLSServer(nil) // for its certificate, which is good for 127.0.0.1
	issuer.Close()
	key, err := x509.MarshalPKCS8PrivateKey(issuer.TLS.Certificates[0].PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	block = fmt.Sprintf("tls {\ncert = %q\nkey = %q\n}", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: issuer.Certificate().Raw}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))
	return block, &tls.Config{RootCAs: issuer.Client().Transport.(*http.Transport).TLSClientConfig.RootCAs}
}

func TestOTLPInputTakesLogsFromTheGoSDK(t *testing.T) {
	const count = 2000
	const want = `{"@timestamp":"2026-11-03T07:15:02.000000001Z","cart.total":2.0,"message":%q,"n":%d,"otel":{"flags":1,` +
		`"observed_timestamp":"2026-11-03T07:15:03.000Z","resource":{"service.name":"shop"},"scope":{"name":"checkout","version":"1.2"},` +
		`"severity_number":13,"span_id":"0000000000000002","trace_id":"00000000000000000000000000000001"}}`
	block, client := otlpTLS(t)
	for block, client := range map[string]*tls.Config{"": nil, block: client} {
		process := app.Pipeline(t, fmt.Sprintf("pipeline \"main\" {\ninput \"otlp\" {\naddress = \"127.0.0.1:0\"\nauth { bearer = \"right\" }\n%s\n}\n"+
			"output \"stdout\" { codec = \"json_lines\" }\n}\n", block)).Start("-w", "1")
		var bodies []string
		for _, s := range []otlpSender{{}, {isGzip: true}, {isGRPC: true}, {isGRPC: true, isGzip: true}} {
			s.address = process.Listening()
			s.tls = client
			body := fmt.Sprintf("gRPC %v, gzip %v, TLS %v", s.isGRPC, s.isGzip, client != nil)
			if err := s.send(t.Context(), body, 1); err == nil || !strings.Contains(err.Error(), "credentials are missing or wrong") {
				t.Errorf("%s, without the token: %v", body, err)
			}
			s.token = "right"
			if err := s.send(t.Context(), body, count); err != nil {
				t.Fatalf("%s: %v", body, err)
			}
			bodies = append(bodies, body)
		}
		process.Signal(syscall.SIGTERM)
		events := process.Wait().Events()
		if len(events) != len(bodies)*count {
			t.Fatalf("got %d events", len(events))
		}
		for i, e := range events {
			if want := fmt.Sprintf(want, bodies[i/count], i%count); e.String() != want {
				t.Fatalf("got  %s\nwant %s", e, want)
			}
		}
	}
}

func TestOTLPInputHearsTheGoSDKOnTheStandardPorts(t *testing.T) {
	process := app.Pipeline(t, "pipeline \"main\" {\ninput \"otlp\" {}\noutput \"stdout\" { codec = \"json_lines\" }\n}\n").Start()
	process.WaitForLog("127.0.0.1:4317")
	process.WaitForLog("127.0.0.1:4318")
	process.API()
	for _, s := range []otlpSender{{address: "127.0.0.1:4317", isGRPC: true}, {address: "127.0.0.1:4318"}} {
		if err := s.send(t.Context(), s.address, 1); err != nil {
			t.Fatal(err)
		}
	}
	events := process.WaitForEvents(2)
	if events[0]["message"] != "127.0.0.1:4317" || events[1]["message"] != "127.0.0.1:4318" {
		t.Errorf("got %v", events)
	}
}
