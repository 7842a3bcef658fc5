// Package kafka is the output that produces events to Kafka.
package kafka

import (
	"errors"
	"strings"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/plugins/internal/logstash"
	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

type options struct {
	Servers     []string              `option:"bootstrap_servers,required" grant:"kafka" help:"The host:port of some brokers, as a list or with commas."`
	Topic       sdk.Template          `option:"topic_id,required" help:"The topic. It may hold sprintf; an event that lacks a field of it is rejected, and one whose topic is missing is parked."`
	Key         sdk.Template          `option:"message_key" help:"The key, which picks the partition. It may hold sprintf; an event that lacks a field of it is rejected."`
	Headers     sdk.Map[sdk.Template] `option:"message_headers" help:"Headers for each message. Values may hold sprintf."`
	Compression string                `option:"compression_type" default:"snappy" choices:"none,gzip,snappy,lz4,zstd" help:"How batches are compressed."`
	MaxBytes    sdk.Size              `option:"max_request_size" default:"1MiB" help:"The largest batch before compression. A larger event is rejected."`
	ClientID    string                `option:"client_id" default:"wasmpipe" help:"The name that brokers know this client by."`
	Mechanism   string                `option:"sasl_mechanism" default:"PLAIN" choices:"PLAIN,SCRAM-SHA-256,SCRAM-SHA-512" help:"How the user and password of an auth block are sent."`
}

// Register adds the output to the module.
func Register() {
	const (
		useAuth  = "Set user and password in an auth block."
		useBatch = "Set batch_size and batch_delay on the pipeline."
		asBytes  = "Remove it: the key is text, and the codec writes the value."
	)
	sdk.RegisterOutput(sdk.Info{
		Name: "kafka", Version: "1.0.0", Threadsafe: true,
		Summary:  "Produces each event as a Kafka message.",
		Features: []string{abi.ServiceKafkaProduce},
		Unsupported: logstash.OutputAdvice([]logstash.Advice{
			{Key: "acks", Value: "Remove it: every in-sync replica must acknowledge."},
			{Key: "retries", Value: "Set count in a retry block."},
			{Key: "retry_backoff_ms", Value: "Set backoff in a retry block."},
			{Key: "request_timeout_ms", Value: "Set request_timeout in a retry block."},
			{Key: "batch_size", Value: useBatch},
			{Key: "linger_ms", Value: useBatch},
			{Key: "buffer_memory", Value: "Remove it: only the batch being sent is held."},
			{Key: "key_serializer", Value: asBytes},
			{Key: "value_serializer", Value: asBytes},
			{Key: "security_protocol", Value: "Add a tls block for SSL, and an auth block for SASL."},
			{Key: "sasl_jaas_config", Value: useAuth},
			{Key: "jaas_path", Value: useAuth},
			{Key: "ssl_truststore_location", Value: "Convert the store to PEM, and set ca in a tls block."},
			{Key: "ssl_keystore_location", Value: "Convert the store to PEM, and set cert and key in a tls block."},
		}...),
	}, configure)
}

func configure(_ *sdk.Setup, o *options) (sdk.Output, error) {
	switch {
	case len(o.Servers) == 0:
		return nil, errors.New("bootstrap_servers is empty")
	case o.Topic.IsConstant() && !isTopic(o.Topic.String()):
		return nil, errors.New("topic_id must be 1 to 249 of a-z, A-Z, 0-9, '.', '_' and '-'")
	case o.MaxBytes < 1<<10 || o.MaxBytes > 64<<20:
		return nil, errors.New("max_request_size must be from 1KiB to 64MiB")
	case len(o.ClientID) > 256:
		return nil, errors.New("client_id is longer than 256 bytes")
	}
	producer := &sdk.Kafka{
		Servers: o.Servers, ClientID: o.ClientID, Mechanism: o.Mechanism, Compression: o.Compression, MaxBytes: int(o.MaxBytes),
		Form: sdk.ByCodec, Topic: o.Topic.For(sdk.ForName),
	}
	if o.Key.IsSet() {
		producer.Key = o.Key.For(sdk.ForName)
	}
	for _, h := range o.Headers {
		producer.Headers = append(producer.Headers, sdk.Entry[sdk.Source]{Key: h.Key, Value: h.Value})
	}
	return producer.Deliver, nil
}

func isTopic(name string) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"
	return name != "" && name != "." && name != ".." && len(name) <= 249 && strings.Trim(name, allowed) == ""
}
