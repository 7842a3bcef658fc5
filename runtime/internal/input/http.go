package input

import (
	"bytes"
	"context"
	"mime"
	"net/http"
	"strings"
	"sync"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/codec"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event/decorate"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
)

func httpSchema() abi.Plugin {
	return abi.Plugin{Name: "http", Summary: "Receives JSON, JSON lines or text in HTTP requests.", Unsupported: httpServerAdvice(),
		Options: httpServerOptions(8080,
			abi.Option{Name: "additional_codecs", Type: abi.MapOf(abi.TypeString), Choices: []string{"json", "json_lines", "line", "plain"},
				Description: "Codecs by media type, which beat the input's own."},
			abi.Option{Name: "headers_field", Type: abi.TypeField, Description: "A field for the request's method, path and headers, less its credentials."},
			peerFieldOption(),
		)}
}

type httpInput struct {
	*httpServer
	// byType has the Decoding for each codec and charset that Content-Type has asked for.
	byType sync.Map
}

func newHTTP(b base) (record.Input, error) {
	server, err := newHTTPServer(&b, b.Options.Get("address").Text())
	if err != nil {
		return nil, err
	}
	return &httpInput{httpServer: server}, nil
}

func (h *httpInput) Run(ctx context.Context, sink record.Sink) error { return h.run(ctx, sink, h) }

func (h *httpInput) receive(x *exchange) *reply {
	r := x.request
	if r.Method != http.MethodPost && r.Method != http.MethodPut {
		x.response.Header().Set("Allow", "POST, PUT")
		return &reply{http.StatusMethodNotAllowed, "send events with POST or PUT; " + healthPath + " answers a health check"}
	}
	decoding, err := h.decodingOf(r)
	if err != nil {
		return &reply{http.StatusUnsupportedMediaType, err.Error()}
	}
	content, refusal := h.readBody(x, h.bodies.httpContent)
	defer h.bodies.release(content)
	if refusal != nil {
		return refusal
	}
	source := h.peerSource(r.RemoteAddr, true)
	if h.LogstashFields != "" || h.Options.Get("headers_field").Exists() {
		source.Decorations = source.Decorations.With(decorate.Arrival{Defaults: h.requestDefaults(r, decoding)})
	}
	return h.admit(x, content, func(sink record.Sink) error { return pushBody(decoding, source, content, sink) })
}

func (h *httpInput) respond(x *exchange, answer *reply) {
	h.write(x, answer.status, "text/plain; charset=utf-8", []byte(answer.text+"\n"))
}

func pushBody(decoding *codec.Decoding, source *record.Source, content *body, sink record.Sink) error {
	decoder := decoding.NewDecoder(source, sink.Push)
	if decoding.TakesWholeMessages() {
		return decoder.DecodeAll(source, bytes.Join(content.parts, nil))
	}
	for _, part := range content.parts {
		if err := decodeInParts(decoder, part, decoding.Delimiter()); err != nil {
			return err
		}
	}
	return decoder.Finish()
}

// decodingOf goes by Content-Type, unless the input names its codec.
func (h *httpInput) decodingOf(r *http.Request) (*codec.Decoding, error) {
	mediaType, parameters, _ := mime.ParseMediaType(r.Header.Get("Content-Type")) // anything else is text
	charset := strings.ToLower(strings.TrimSpace(parameters["charset"]))
	name := "line"
	switch additional := h.Options.Get("additional_codecs").Get(mediaType); {
	case additional.Exists():
		name = additional.Text()
	case len(h.Codecs) > 0:
		return h.decoding, nil
	case strings.Contains(mediaType, "ndjson") || strings.Contains(mediaType, "jsonl"):
		name = "json_lines"
	case strings.Contains(mediaType, "json"):
		name = "json" // it reads JSON lines too
	}
	if known, ok := h.byType.Load([2]string{name, charset}); ok {
		return known.(*codec.Decoding), nil
	}
	arena := event.NewArena()
	options := arena.Object()
	if charset != "" {
		options = arena.Put(options, "charset", event.String(charset))
	}
	decoding, err := codec.NewDecoding([]codec.Spec{{Name: name, Options: options}}, h.Log, h.Truncated)
	if err == nil {
		decoding.Problems = h.Problems
		h.byType.Store([2]string{name, charset}, decoding)
	}
	return decoding, err
}
