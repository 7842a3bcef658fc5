// Package s3 is the output that stores events as objects in Amazon S3, or a server like it.
package s3

import (
	"bytes"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/plugins/internal/logstash"
	"github.com/wasmpipe/wasmpipe/plugins/internal/outgoing"
	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

type options struct {
	Bucket       string          `option:"bucket,required" grant:"s3_bucket" help:"The bucket's name."`
	Region       string          `option:"region" grant:"s3_region" help:"The bucket's region. With an endpoint it is us-east-1 by default."`
	Endpoint     string          `option:"endpoint" grant:"s3_endpoint" help:"The URL of a server other than Amazon's. The bucket is then named in the path."`
	Prefix       sdk.Template    `option:"prefix" help:"What objects' names start with, such as \"%{app}/%{+yyyy/MM/dd}/\". An event that lacks a field of it is rejected."`
	Compression  sdk.Compression `option:"compression" default:"gzip" choices:"none,gzip,zstd" help:"How objects are compressed."`
	StorageClass string          `option:"storage_class" help:"Such as STANDARD_IA; by default the bucket's."`
	MaxPrefixes  int             `option:"max_prefixes" default:"1000" help:"The most prefixes, and so objects, in one batch. The events of further prefixes are rejected."`
}

// Register adds the output to the module.
func Register() {
	const useAWS = "Set it in an aws block, inside an auth block."
	sdk.RegisterOutput(sdk.Info{
		Name: "s3", Version: "1.0.0", Threadsafe: true,
		Summary:  "Stores events as compressed objects in S3.",
		Features: []string{abi.ServiceHTTPRequest, abi.FeatureCompression, abi.FeatureS3, abi.ServiceBatchID},
		Buffer: sdk.Map[string]{
			{Key: "type", Value: "persisted"}, {Key: "batch_events", Value: "100000"}, {Key: "batch_bytes", Value: "16MiB"},
			{Key: "batch_delay", Value: "1m"}, {Key: "senders", Value: "2"},
		},
		Unsupported: logstash.OutputAdvice([]logstash.Advice{
			{Key: "access_key_id", Value: useAWS},
			{Key: "secret_access_key", Value: useAWS},
			{Key: "session_token", Value: useAWS},
			{Key: "size_file", Value: "Set batch_bytes in a buffer block."},
			{Key: "time_file", Value: "Set batch_delay in a buffer block."},
			{Key: "upload_workers_count", Value: "Set senders in a buffer block."},
			{Key: "encoding", Value: "Set compression."},
			{Key: "temporary_directory", Value: "Remove it: events wait in a persisted buffer under --data-dir."},
			{Key: "canned_acl", Value: "Remove it: the bucket's policy says who has access."},
		}...),
	}, configure)
}

type output struct {
	*options
	prefix    outgoing.Text
	timestamp sdk.Column
	suffix    string
	request   sdk.Request
	sender    sdk.Sender
}

func configure(s *sdk.Setup, o *options) (sdk.Output, error) {
	if o.MaxPrefixes < 1 {
		return nil, errors.New("max_prefixes must be above 0")
	}
	if strings.HasPrefix(o.Prefix.String(), "/") || slices.ContainsFunc(strings.Split(o.Prefix.String(), "/"), isDots) {
		return nil, errors.New("prefix cannot start with /, or have . or .. as a part")
	}
	out := &output{options: o, prefix: outgoing.ReadText(s, o.Prefix), timestamp: s.Read(outgoing.Timestamp()), suffix: ".log"}
	headers := []sdk.Header{{Name: "Content-Type", Value: "text/plain; charset=utf-8"}}
	if o.Compression != sdk.Uncompressed {
		out.suffix += map[sdk.Compression]string{sdk.Gzip: ".gz", sdk.Zstd: ".zst"}[o.Compression]
		// Without the empty header, clients would unpack the object as they fetch it, under its old name.
		headers = []sdk.Header{{Name: "Content-Type", Value: "application/" + string(o.Compression)}, {Name: "Content-Encoding"}}
	}
	if o.StorageClass != "" {
		headers = append(headers, sdk.Header{Name: "X-Amz-Storage-Class", Value: o.StorageClass})
	}
	out.request = sdk.Request{Method: "PUT", Headers: headers, Body: new(sdk.Body), Compression: o.Compression}
	out.sender = sdk.Sender{Send: out.put, Judge: out.judge, KeepsGroupsWhole: true}
	return out.deliver, nil
}

func isDots(part string) bool { return part == "." || part == ".." }

func (out *output) deliver(events sdk.Events) {
	var objects []sdk.Events
	for _, group := range out.prefix.Split(events) {
		switch {
		case out.prefix.Varies && out.prefix.Of(group[0]).Kind == sdk.Missing:
			group.Reject("the event lacks a field of prefix " + out.Prefix.String())
		case len(objects) == out.MaxPrefixes:
			group.Reject("the batch has more than max_prefixes = " + strconv.Itoa(out.MaxPrefixes) + " prefixes; take fields with many values out of prefix")
		default:
			objects = append(objects, group)
		}
	}
	out.sender.DeliverGroups(objects)
}

func (out *output) put(events sdk.Events) (sdk.Response, error) {
	id, err := events.ID()
	if err != nil {
		return sdk.Response{}, err
	}
	key := out.prefix.Of(events[0]).String() + basicTime(events[0].Get(out.timestamp).Data) + id + out.suffix
	out.request.URL = "s3://" + out.Bucket + "/" + escape(key)
	out.request.Body.Reset()
	out.request.Body.Events(events, sdk.ByCodec)
	return sdk.HTTP(out.request)
}

// basicTime turns an @timestamp into the start of a name that sorts by time, such as "20261103T071502Z-".
func basicTime(timestamp []byte) string {
	const size = len("2006-01-02T15:04:05")
	if len(timestamp) < size {
		return ""
	}
	return strings.NewReplacer("-", "", ":", "").Replace(string(timestamp[:size])) + "Z-"
}

// escape hides what would end a URL's path. The host spells the key as S3 wants it.
func escape(key string) string {
	return strings.NewReplacer("%", "%25", "?", "%3F", "#", "%23").Replace(key)
}

// judge never blames single events, since S3 does not look inside an object.
func (out *output) judge(r sdk.Response) sdk.Verdict {
	_, rest, _ := bytes.Cut(r.Body, []byte("<Code>"))
	code, _, _ := bytes.Cut(rest, []byte("</Code>"))
	switch string(code) {
	case "SlowDown", "RequestTimeout", "InternalError", "ServiceUnavailable", "OperationAborted", "ConditionalRequestConflict",
		"BadDigest", "IncompleteBody", "XAmzContentSHA256Mismatch",
		"RequestTimeTooSkewed", "ExpiredToken", "TokenRefreshRequired": // the host has mended these three for the next request
		return sdk.Retryable
	case "KeyTooLongError", "InvalidObjectName", "XMinioInvalidObjectName":
		if out.prefix.Varies {
			return sdk.Rejected
		}
	}
	if verdict := r.Verdict(); verdict == sdk.Delivered || verdict == sdk.Retryable {
		return verdict
	}
	return sdk.Stalled
}
