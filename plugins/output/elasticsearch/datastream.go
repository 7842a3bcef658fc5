package elasticsearch

import (
	"bytes"
	"errors"
	"slices"
	"strings"

	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

// streamField is the field of an event that describes its data stream.
const streamField = "data_stream"

var partNames = [...]string{"type", "dataset", "namespace"}

// dataStream names the data stream of each event: TYPE-DATASET-NAMESPACE.
type dataStream struct {
	parts [3]string
	// routed says that an event's own parts, in overrides, come first.
	routed    bool
	overrides [3]setting
	// syncsFields says that documents get a streamField that matches the name. The event's own is in field.
	syncsFields bool
	field       sdk.Column
	scratch     []byte
}

// newDataStream returns nil if the options ask for none.
func newDataStream(s *sdk.Setup, o *options) (*dataStream, error) {
	described := o.Type != nil || o.Dataset != nil || o.Namespace != nil || o.AutoRouting != nil || o.SyncFields != nil
	switch {
	case o.DataStream == "false" && described:
		return nil, errors.New("data_stream is false, but another data_stream option is set")
	case o.DataStream != "true" && !described:
		return nil, nil
	case o.Index.IsSet():
		return nil, errors.New(`index cannot be set with the data_stream options; for a data stream of any name, set only index and action = "create"`)
	}
	d := &dataStream{parts: [...]string{"logs", "generic", "default"}, routed: o.AutoRouting == nil || *o.AutoRouting}
	d.syncsFields = o.SyncFields == nil || *o.SyncFields
	if d.syncsFields {
		d.field = s.Read(sdk.Root().Key([]byte(streamField)))
	}
	given := [...]*string{o.Type, o.Dataset, o.Namespace}
	for i, part := range partNames {
		option := "data_stream_" + part
		if given[i] != nil {
			d.parts[i] = *given[i]
		}
		if text := d.parts[i]; text == "" || text != strings.ToLower(text) || strings.ContainsAny(text, `\/*?"<>| ,#:{`) {
			return nil, errors.New(option + ` must be lower-case text without spaces, sprintf or any of \/*?"<>|,#:; to vary it, set the event's [data_stream][` + part + "]")
		}
		if d.routed {
			var err error
			if d.overrides[i], err = newSetting(s, option, "%{[data_stream]["+part+"]}"); err != nil {
				return nil, err
			}
		}
	}
	return d, nil
}

func (d *dataStream) part(i int, e sdk.Outgoing) sdk.Value {
	if own, _ := d.overrides[i].of(e); len(own) > 0 {
		return sdk.Text(own)
	}
	return sdk.TextOf(d.parts[i])
}

// name lasts until its next call.
func (d *dataStream) name(e sdk.Outgoing) []byte {
	name := d.scratch[:0]
	for i := range d.parts {
		if i > 0 {
			name = append(name, '-')
		}
		name = append(name, d.part(i, e).Data...)
	}
	d.scratch = name
	return name
}

// appendFields appends the text that makes e's document match the name of its stream.
func (d *dataStream) appendFields(dst []byte, e sdk.Outgoing) ([]byte, documentSource) {
	own := e.Get(d.field)
	if d.matches(own, e) {
		return dst, eventOnly
	}
	if own.Kind == sdk.Missing {
		if e.Size(sdk.AsJSON|sdk.NoNewline) > len("{}") {
			dst = append(dst, ',')
		}
		return append(d.appendMember(dst, own, e), "}\n"...), eventThenText
	}
	// The host cannot leave a field out, so here the whole event has to pass through the guest.
	dst = append(dst, '{')
	for key, value := range e.Fetch(sdk.Root()).Members() {
		if string(key) != streamField {
			dst = append(appendPair(dst, key, value), ',')
		}
	}
	return append(d.appendMember(dst, own, e), "}\n"...), textOnly
}

func (d *dataStream) matches(own sdk.Value, e sdk.Outgoing) bool {
	for i, name := range partNames {
		if v := own.Get(name); v.Kind != sdk.String || !bytes.Equal(v.Data, d.part(i, e).Data) {
			return false
		}
	}
	return true
}

// appendMember appends streamField with the parts of the name, and any other members that the event's own has.
func (d *dataStream) appendMember(dst []byte, own sdk.Value, e sdk.Outgoing) []byte {
	dst = append(dst, `"`+streamField+`":{`...)
	for i, name := range partNames {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = appendPair(dst, []byte(name), d.part(i, e))
	}
	for key, value := range own.Members() {
		if !slices.Contains(partNames[:], string(key)) {
			dst = appendPair(append(dst, ','), key, value)
		}
	}
	return append(dst, '}')
}

func appendPair(dst, key []byte, value sdk.Value) []byte {
	return value.AppendJSON(append(sdk.Text(key).AppendJSON(dst), ':'))
}
