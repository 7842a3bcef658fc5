package sdk

import "github.com/wasmpipe/wasmpipe/abi"

// Form says how events are written into a Body.
type Form = abi.Form

// The forms. Either of the first two may be combined with NoNewline. AsJSON may instead be
// combined with Unclosed, which also leaves out the closing brace, so that members can follow.
const (
	ByCodec   Form = 0
	AsJSON         = abi.FormJSON
	NoNewline      = abi.FormBare
	Unclosed       = abi.FormUnclosed
)

// Quoted, added to ByCodec or AsJSON, writes each event's text as a JSON string. NoNewline
// may be added too. A plugin that uses it lists abi.FeatureQuoted in Info.Features.
const Quoted = abi.FormQuoted

// AsValue writes each event as one JSON value with no newline: the event itself if the codec writes
// JSON, and otherwise the codec's text as a string. A plugin that uses it lists abi.FeatureQuoted too.
const AsValue = abi.FormQuoted | abi.FormUnlessJSON | abi.FormBare

// Body is bytes to send: text, and events that the host writes out itself so
// that they never pass through the guest. The zero Body is empty.
type Body struct{ parts abi.Buffer }

// Reset empties the body.
func (b *Body) Reset() { b.parts = b.parts[:0] }

// Text appends text.
func (b *Body) Text(text string) { b.Bytes(view(text)) }

// Bytes appends bytes.
func (b *Body) Bytes(data []byte) { b.parts.Value(Value{Kind: abi.Bytes, Data: data}) }

// Events appends events.
func (b *Body) Events(events Events, form Form) {
	for i := 0; i < len(events); {
		if i > 0 && form&abi.FormCommas != 0 {
			b.Text(",")
		}
		from := events[i].index
		to := from
		for ; i < len(events) && events[i].index == to; i++ {
			to++
		}
		b.parts.Word(abi.Header(abi.Events, 12))
		b.parts.Word(from)
		b.parts.Word(to)
		b.parts.Word(uint32(form))
	}
}

// Array appends events as one JSON array.
func (b *Body) Array(events Events) {
	b.Text("[")
	b.Events(events, AsJSON|abi.FormCommas)
	b.Text("]")
}

func (b *Body) appendTo(r *abi.Buffer) { r.Value(Value{Kind: abi.Array, Data: b.parts}) }

// WriteStdout writes body to standard output in one piece. It needs Info.Stdout.
func WriteStdout(body *Body) error {
	body.appendTo(newRequest())
	_, err := call(abi.ServiceStdoutWrite)
	return err
}

// AppendFile adds body in one piece to a file that an option grants, creating it and its folders.
func AppendFile(path string, body *Body) error {
	r := newRequest()
	r.String(path)
	body.appendTo(r)
	_, err := call(abi.ServiceFileAppend)
	return err
}
