// Package elasticsearch is the output that writes to Elasticsearch or OpenSearch through the bulk API.
package elasticsearch

import (
	"errors"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/plugins/internal/logstash"
	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

type options struct {
	Hosts        []string        `option:"hosts,required" grant:"http" help:"URLs of the cluster's nodes, such as \"https://search:9200\"; host:port means http://. One is used until it fails, and then the next."`
	Index        sdk.Template    `option:"index" help:"The index or alias to write to; by default logstash-%{+yyyy.MM.dd}. An event that lacks a field of it is rejected."`
	Action       sdk.Template    `option:"action" help:"index (the default), create (the default for a data stream), update or delete, or sprintf that gives one of them. A create that finds the id taken counts as delivered."`
	DocumentID   sdk.Template    `option:"document_id" help:"The document's id, which update and delete need. With one, an event that is sent twice is stored once."`
	DocAsUpsert  bool            `option:"doc_as_upsert" default:"false" help:"Whether update creates a document that does not exist. If not, the event is rejected."`
	Routing      sdk.Template    `option:"routing" help:"The value that picks the shard."`
	Pipeline     sdk.Template    `option:"pipeline" help:"The ingest pipeline to run; none if it is empty."`
	DataStream   string          `option:"data_stream" default:"auto" choices:"true,false,auto" help:"Whether to write to the data stream TYPE-DATASET-NAMESPACE. With auto, it does if another data_stream option is set."`
	Type         *string         `option:"data_stream_type" help:"The data stream's type; by default logs."`
	Dataset      *string         `option:"data_stream_dataset" help:"The data stream's dataset; by default generic."`
	Namespace    *string         `option:"data_stream_namespace" help:"The data stream's namespace; by default default."`
	AutoRouting  *bool           `option:"data_stream_auto_routing" help:"Whether an event's [data_stream][type], [dataset] and [namespace] override those options; by default they do."`
	SyncFields   *bool           `option:"data_stream_sync_fields" help:"Whether a document's [data_stream][type], [dataset] and [namespace] are set to match its stream's name; by default they are."`
	Compression  sdk.Compression `option:"compression" choices:"none,gzip,zstd" help:"How requests are compressed; by default they are not. Every server takes gzip, and only some take zstd."`
	Gzip         bool            `option:"http_compression" default:"false" help:"If true, the same as compression = \"gzip\"."`
	MaxBulkBytes sdk.Size        `option:"max_bulk_bytes" default:"20MiB" help:"The most to send in one request, before compression. A larger event goes alone."`

	ManageTemplate    *bool  `option:"manage_template" help:"Whether to install an index template before the first event. By default it does if template is set, or ILM is in use."`
	Template          string `option:"template" grant:"file_read" help:"A JSON file with the template. The default one maps strings as text with a keyword field, for the indexes that index names."`
	TemplateName      string `option:"template_name" help:"The template's name; by default logstash, or with ILM the rollover alias."`
	TemplateOverwrite bool   `option:"template_overwrite" default:"false" help:"Whether to replace a template that has that name."`
	TemplateAPI       string `option:"template_api" default:"auto" choices:"auto,legacy,composable" help:"Whether the template is for _template or _index_template. With auto, its own shape says."`
	ILMEnabled        string `option:"ilm_enabled" choices:"true,false,auto" help:"Whether to write through a rollover alias, under a lifecycle policy. It never does if index is set and ilm_rollover_alias is not. With auto, it does if the server has ILM. By default auto if another ilm option is set, and otherwise false."`
	ILMAlias          string `option:"ilm_rollover_alias" help:"The alias, which takes the place of index; by default logstash."`
	ILMPattern        string `option:"ilm_pattern" help:"What follows the alias in the first index's name; by default {now/d}-000001."`
	ILMPolicy         string `option:"ilm_policy" help:"A policy that the server has. By default logstash-policy, which is created to roll over at 50 GB or 30 days."`
}

// Register adds the output to the module.
func Register() {
	sdk.RegisterOutput(sdk.Info{
		Name: "elasticsearch", Version: "1.0.0", Threadsafe: true,
		Summary:     "Writes events to Elasticsearch or OpenSearch.",
		Features:    []string{abi.ServiceHTTPRequest, abi.FeatureCompression},
		Unsupported: unsupported(),
	}, configure)
}

type output struct {
	addresser *addresser
	cluster   *cluster
	// setup is nil once the server has all that it needs.
	setup  *setup
	sender sdk.Sender
	// updateEnd follows the event in an update.
	updateEnd string

	// The rest is reused from call to call.
	operations map[sdk.Outgoing]operation
	lines      []byte
	body       sdk.Body
}

const updateStart = `{"doc":`

func configure(s *sdk.Setup, o *options) (_ sdk.Output, err error) {
	if o.MaxBulkBytes <= 0 {
		return nil, errors.New("max_bulk_bytes must be above 0")
	}
	out := &output{updateEnd: "}\n", operations: map[sdk.Outgoing]operation{}}
	if o.DocAsUpsert {
		out.updateEnd = `,"doc_as_upsert":true}` + "\n"
	}
	compression, err := logstash.Compression(o.Compression, o.Gzip)
	if err != nil {
		return nil, err
	}
	if out.cluster, err = newCluster(o.Hosts, compression); err != nil {
		return nil, err
	}
	if out.addresser, err = newAddresser(s, o); err != nil {
		return nil, err
	}
	if out.setup, err = newSetup(o, out.addresser); err != nil {
		return nil, err
	}
	out.sender = sdk.Sender{Send: out.send, Judge: judgeResponse, Accepted: out.settle, MaxBytes: int(o.MaxBulkBytes), Size: out.size}
	return out.deliver, nil
}

func (out *output) deliver(events sdk.Events) {
	if out.setup != nil && !out.setup.run(out.cluster, events) {
		return
	}
	out.setup = nil
	out.cluster.trustsRefusals = false
	clear(out.operations)
	out.lines = out.lines[:0]
	addressed := make(sdk.Events, 0, len(events))
	for i, e := range events {
		start := len(out.lines)
		lines, action, err := out.addresser.appendLine(out.lines, e)
		if err != nil {
			events[i : i+1].Reject(err.Error())
			continue
		}
		op := operation{action: action, line: lines[start:]}
		if stream := out.addresser.stream; stream != nil && stream.syncsFields {
			end := len(lines)
			lines, op.source = stream.appendFields(lines, e)
			op.text = lines[end:]
		}
		out.lines = lines
		out.operations[e] = op
		addressed = append(addressed, e)
	}
	out.sender.Deliver(addressed)
}

func (out *output) size(e sdk.Outgoing) int {
	op := out.operations[e]
	switch op.action {
	case actionDelete:
		return len(op.line)
	case actionUpdate:
		return len(op.line) + len(updateStart) + e.Size(sdk.AsJSON|sdk.NoNewline) + len(out.updateEnd)
	}
	switch op.source {
	case eventThenText:
		return len(op.line) + e.Size(sdk.AsJSON|sdk.Unclosed) + len(op.text)
	case textOnly:
		return len(op.line) + len(op.text)
	}
	return len(op.line) + e.Size(sdk.AsJSON)
}

func (out *output) send(events sdk.Events) (sdk.Response, error) {
	out.body.Reset()
	for i, e := range events {
		op := out.operations[e]
		out.body.Bytes(op.line)
		switch op.action {
		case actionIndex, actionCreate:
			out.appendDocument(events[i:i+1], &op)
		case actionUpdate:
			out.body.Text(updateStart)
			out.body.Events(events[i:i+1], sdk.AsJSON|sdk.NoNewline)
			out.body.Text(out.updateEnd)
		}
	}
	return out.cluster.bulk(&out.body, len(events))
}

func (out *output) appendDocument(event sdk.Events, op *operation) {
	switch op.source {
	case eventOnly:
		out.body.Events(event, sdk.AsJSON)
	case eventThenText:
		out.body.Events(event, sdk.AsJSON|sdk.Unclosed)
		out.body.Bytes(op.text)
	case textOnly:
		out.body.Bytes(op.text)
	}
}

// settle reports on each event of a request that got 2xx.
func (out *output) settle(events sdk.Events, response sdk.Response) {
	items := out.cluster.items
	if len(items) == 0 {
		events.Stall("the answer is not that of the bulk API to this request; check hosts and any proxy: " + response.ReasonWithURL())
		return
	}
	if len(items) < len(events) {
		events[len(items):].Retry("the bulk answer was too long to read; lower batch_size")
	}
	unreported := 0
	successes := len(items)
	for i := range items {
		if it := &items[i]; !it.succeeded() {
			events[unreported:i].Delivered()
			unreported = i + 1
			successes--
			out.settleFailure(events[i:i+1], it)
		}
	}
	events[unreported:len(items)].Delivered()
	countBulk(successes, len(items))
}

func (out *output) settleFailure(event sdk.Events, it *item) {
	verdict := it.judge(out.operations[event[0]].action, out.addresser.chosenByEvent, sdk.Retry.Retryable(it.status))
	countFailure(verdict)
	out.sender.Report(event, verdict, it.String())
}
