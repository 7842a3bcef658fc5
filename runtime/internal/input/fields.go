package input

import (
	"cmp"
	"maps"
	"net"
	"net/http"
	"slices"
	"strings"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/codec"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event/decorate"
)

// named chooses between a field's classic name and that of the Elastic Common Schema.
func (b *base) named(classic, ecs string) string {
	if b.LogstashFields == "ecs" {
		return ecs
	}
	return classic
}

func peerFieldOption() abi.Option {
	return abi.Option{Name: "peer_field", Type: abi.TypeField, Description: "A field for the sender's IP address."}
}

// arrival returns what the input's options add to each event.
func (b *base) arrival() decorate.Arrival {
	var a decorate.Arrival
	if b.LogstashFields != "" {
		a.Defaults = append([]decorate.Default{{Field: "@version", Text: "1"}}, b.logstashDefaults()...)
	} else if field := b.Options.Get("peer_field"); field.Exists() {
		a.Defaults = []decorate.Default{{Field: field.Text(), From: decorate.FromPeerIP}}
	}
	if b.Options.Get("decorate_events").Kind() == abi.True {
		a.Defaults = append(a.Defaults, []decorate.Default{
			{Field: "[@metadata][kafka][topic]", From: decorate.FromTopic},
			{Field: "[@metadata][kafka][consumer_group]", Text: b.Options.Get("group_id").Text()},
			{Field: "[@metadata][kafka][partition]", From: decorate.FromPartition},
			{Field: "[@metadata][kafka][offset]", From: decorate.FromOffset},
		}...)
	}
	messageCodec := b.Options.Get("message_codec").Text()
	a.ParsesMessage = messageCodec == "json"
	if b.Options.Get("include_codec_tag").Kind() == abi.True {
		a.MessageTag = "beats_input_codec_" + messageCodec + "_applied"
		a.RawTag = "beats_input_raw_event"
	}
	// A field that only one naming has is "" in the other.
	a.Defaults = slices.DeleteFunc(a.Defaults, func(d decorate.Default) bool { return d.Field == "" })
	return a
}

// logstashDefaults lists the fields that Logstash's input of this name adds.
func (b *base) logstashDefaults() []decorate.Default {
	type fields = []decorate.Default
	original := decorate.Default{Field: b.named("", "[event][original]"), From: b.originalFrom()}
	if original.From == decorate.FromText {
		original.Field = ""
	}
	peer := decorate.Default{Field: cmp.Or(b.Options.Get("peer_field").Text(), b.named("host", "[host][ip]")), From: decorate.FromPeerIP}
	switch b.Name {
	case "stdin":
		return fields{original, {Field: b.named("host", "[host][hostname]"), From: decorate.FromHost, IsLate: true}}
	case "generator":
		return fields{original,
			{Field: b.named("host", "[host][name]"), From: decorate.FromHost, IsLate: true},
			{Field: b.named("sequence", "[event][sequence]"), From: decorate.FromOffset, Per: int64(len(b.repeatedLine())), IsLate: true},
		}
	case "file":
		return fields{original,
			{Field: "[@metadata][path]", From: decorate.FromPath},
			{Field: "[@metadata][host]", From: decorate.FromHost},
			{Field: b.named("host", "[host][name]"), From: decorate.FromHost},
			{Field: b.named("path", "[log][file][path]"), From: decorate.FromPath},
		}
	case "tcp":
		const source = "[@metadata][input][tcp][source]"
		return fields{original,
			{Field: b.named("host", source+"[name]"), From: decorate.FromPeerIP},
			{Field: b.named("[@metadata][ip_address]", source+"[ip]"), From: decorate.FromPeerIP},
			{Field: b.named("port", source+"[port]"), From: decorate.FromPeerPort},
		}
	case "udp", "http":
		return fields{original, peer}
	case "syslog":
		return fields{peer}
	case "otlp":
		peer.Field = b.Options.Get("peer_field").Text() // Logstash has no such input, and so no default
		return fields{original, peer}
	case "beats":
		return fields{original, {Field: b.named("[@metadata][ip_address]", "[@metadata][input][beats][host][ip]"), From: decorate.FromPeerIP}}
	}
	return fields{original}
}

// originalFrom says where [event][original] comes from, or gives FromText if the codec sets none.
func (b *base) originalFrom() decorate.From {
	name := "line"
	if len(b.Codecs) > 0 {
		name = b.Codecs[len(b.Codecs)-1].Name
	}
	switch {
	case b.Name == "http":
		return decorate.FromText // each request has its own codec
	case name == "line" || name == "plain" || name == "multiline":
		return decorate.FromMessage
	case b.decoding.RewritesRecords():
		return decorate.FromText
	case name == "json" && b.Name != "tcp", b.Name == "stdin":
		return decorate.FromRecord
	}
	return decorate.FromText
}

// requestDefaults lists the fields that Logstash's http input takes from a request. They leave out its credentials.
func (h *httpInput) requestDefaults(r *http.Request, decoding *codec.Decoding) (defaults []decorate.Default) {
	add := func(field string, from decorate.From, text string) {
		if field != "" && text != "" {
			defaults = append(defaults, decorate.Default{Field: field, From: from, Text: strings.ToValidUTF8(text, "\uFFFD")})
		}
	}
	headers := cmp.Or(h.Options.Get("headers_field").Text(), h.named("headers", "[@metadata][input][http][request][headers]"))
	path, _ := event.AppendPath(nil, headers)
	header := func(name, text string) { add(path.String()+"["+name+"]", decorate.FromText, text) }
	header("request_method", r.Method)
	header("request_path", r.RequestURI)
	header("http_version", r.Proto)
	header("http_host", r.Host)
	for _, name := range slices.Sorted(maps.Keys(r.Header)) {
		key := strings.ReplaceAll(strings.ToLower(name), "-", "_")
		if key == "accept" || key == "user_agent" {
			key = "http_" + key
		}
		if name != "Authorization" && h.credentials[name] == nil {
			header(key, r.Header.Get(name))
		}
	}
	if h.LogstashFields != "ecs" {
		return defaults
	}
	domain, port, err := net.SplitHostPort(r.Host)
	if err != nil || !event.IsNumber(port) {
		domain, port = r.Host, ""
	}
	add("[url][domain]", decorate.FromText, domain)
	add("[url][port]", decorate.FromNumber, port)
	add("[url][path]", decorate.FromText, r.RequestURI)
	add("[http][version]", decorate.FromText, r.Proto)
	add("[http][method]", decorate.FromText, r.Method)
	add("[http][request][body][bytes]", decorate.FromText, r.Header.Get("Content-Length"))
	add("[http][request][mime_type]", decorate.FromText, r.Header.Get("Content-Type"))
	add("[user_agent][original]", decorate.FromText, r.UserAgent())
	if !decoding.RewritesRecords() {
		defaults = append(defaults, decorate.Default{Field: "[event][original]", From: decorate.FromRecord})
	}
	return defaults
}
