package elasticsearch

import (
	"errors"
	"strings"

	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

// dataStream names the data stream of each event: TYPE-DATASET-NAMESPACE.
type dataStream struct {
	parts [3]string
	// routed says that an event's own parts, in overrides, come first.
	routed    bool
	overrides [3]setting
	scratch   []byte
}

// newDataStream returns nil if the options ask for none.
func newDataStream(s *sdk.Setup, o *options) (*dataStream, error) {
	described := o.Type != nil || o.Dataset != nil || o.Namespace != nil || o.AutoRouting != nil
	switch {
	case o.DataStream == "false" && described:
		return nil, errors.New("data_stream is false, but another data_stream option is set")
	case o.DataStream != "true" && !described:
		return nil, nil
	case o.Index.IsSet():
		return nil, errors.New(`index cannot be set with the data_stream options; for a data stream of any name, set only index and action = "create"`)
	}
	d := &dataStream{parts: [...]string{"logs", "generic", "default"}, routed: o.AutoRouting == nil || *o.AutoRouting}
	given := [...]*string{o.Type, o.Dataset, o.Namespace}
	for i, part := range [...]string{"type", "dataset", "namespace"} {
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

// name lasts until its next call.
func (d *dataStream) name(e sdk.Outgoing) []byte {
	name := d.scratch[:0]
	for i, part := range d.parts {
		if i > 0 {
			name = append(name, '-')
		}
		if own, _ := d.overrides[i].of(e); len(own) > 0 {
			name = append(name, own...)
		} else {
			name = append(name, part...)
		}
	}
	d.scratch = name
	return name
}
