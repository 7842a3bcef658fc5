// Package file is the output that appends events to files.
package file

import (
	"errors"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/plugins/internal/logstash"
	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

type options struct {
	Path sdk.Template `option:"path,required" grant:"file_write" help:"The file to append to, which is created with its folders. It may hold sprintf; an event that lacks a field of it is rejected."`
}

// Register adds the output to the module.
func Register() {
	sdk.RegisterOutput(sdk.Info{
		Name: "file", Version: "1.0.0", Threadsafe: true,
		Summary:  "Appends events to files.",
		Features: []string{abi.ServiceFileAppend},
		Unsupported: logstash.OutputAdvice([]logstash.Advice{
			{Key: "flush_interval", Value: "Remove it: each batch is written at once."},
			{Key: "gzip", Value: "Put the date in path, and compress the finished files."},
			{Key: "filename_failure", Value: "Remove it: an event that gives no usable path goes to the dead-letter queue."},
			{Key: "create_if_deleted", Value: "Remove it: a deleted file is created again within a second."},
			{Key: "dir_mode", Value: "Create the folder beforehand with the mode you want."},
			{Key: "file_mode", Value: "Create the file beforehand with the mode you want, or restrict its folder."},
			{Key: "write_behavior", Value: "Remove it: events are always appended."},
			{Key: "stale_cleanup_interval", Value: "Remove it: idle files are closed without being asked."},
		}...),
	}, configure)
}

func configure(s *sdk.Setup, o *options) (sdk.Output, error) {
	if o.Path.String() == "" {
		return nil, errors.New("path is empty")
	}
	var body sdk.Body
	write := func(path string, events sdk.Events) {
		body.Reset()
		body.Events(events, sdk.ByCodec)
		events.Report(sdk.AppendFile(path, &body))
	}
	attempt := func(pending sdk.Events) { write(o.Path.String(), pending) }
	if !o.Path.IsConstant() {
		column := s.Read(o.Path.For(sdk.ForPath))
		attempt = func(pending sdk.Events) {
			for _, group := range pending.GroupBy(column) {
				if path := group[0].Get(column); path.Kind == sdk.Missing {
					group.Reject("the event lacks a field of the path " + o.Path.String())
				} else {
					write(path.String(), group)
				}
			}
		}
	}
	return func(events sdk.Events) { sdk.Retry.Do(events, attempt) }, nil
}
