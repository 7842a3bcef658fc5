package input

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/codec"
	"github.com/wasmpipe/wasmpipe/runtime/internal/host/grant"
	"github.com/wasmpipe/wasmpipe/runtime/internal/kafka"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
)

func kafkaSchema() abi.Plugin {
	return abi.Plugin{Name: "kafka", Summary: "Reads Kafka topics in a consumer group, and commits only what is safe.", Options: []abi.Option{
		{Name: "bootstrap_servers", Type: abi.ListOf(abi.TypeString), Required: true, Description: "Brokers as host:port, in a list or with commas."},
		{Name: "topics", Type: abi.ListOf(abi.TypeString), Description: "The topics to read."},
		{Name: "topics_pattern", Type: abi.TypeString, Description: "Instead of topics, an RE2 expression that matches whole names."},
		{Name: "group_id", Type: abi.TypeString, Default: "wasmpipe", Description: "The consumer group, whose members share the partitions."},
		{Name: "client_id", Type: abi.TypeString, Default: "wasmpipe", Description: "The name that brokers know this client by."},
		{Name: "auto_offset_reset", Type: abi.TypeString, Default: "earliest", Choices: []string{"earliest", "latest"},
			Description: "Where to start in a partition for which the group has committed nothing."},
		{Name: "partition_assignment_strategy", Type: abi.TypeString, Default: "cooperative_sticky", Choices: []string{"cooperative_sticky", "sticky", "range", "round_robin"},
			Description: "How the group shares out partitions. Every member must support it."},
		{Name: "session_timeout", Type: abi.TypeDuration, Default: "10s", Description: "How long the group waits for a member that has died."},
		{Name: "sasl_mechanism", Type: abi.TypeString, Default: "PLAIN", Choices: []string{"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"},
			Description: "How the user and password of an auth block are sent."},
		{Name: "decorate_events", Type: abi.TypeBool, Description: "Whether [@metadata][kafka] gets the topic, consumer_group, partition and offset."},
	}, Unsupported: map[string]string{
		"enable_auto_commit": "Remove it: offsets are committed once their events are safe.",
		"consumer_threads":   "Set workers on the pipeline, or start more processes.",
		"session_timeout_ms": "Set session_timeout.",
		"security_protocol":  "Add a tls block for SSL, and an auth block for SASL.",
		"sasl_jaas_config":   "Set user and password in an auth block.",
	}}
}

type kafkaInput struct {
	base
	consumer *kafka.Consumer
	decoder  *codec.Decoder
	emit     func(*record.Chunk) error
}

func newKafka(b base) (record.Input, error) {
	if b.decoding.NeedsHeader() {
		return nil, errHeaderPerMessage
	}
	text := func(option string) string { return b.Options.Get(option).Text() }
	servers, err := grant.Servers(b.texts("bootstrap_servers")...)
	if err != nil {
		return nil, fmt.Errorf("bootstrap_servers: %w", err)
	}
	s := kafka.Subscription{
		Cluster: kafka.Cluster{Servers: servers, ClientID: text("client_id"), Mechanism: text("sasl_mechanism")},
		Group:   text("group_id"), Topics: b.texts("topics"), Pattern: text("topics_pattern"),
		Strategy: text("partition_assignment_strategy"),
		FromEnd:  text("auto_offset_reset") == "latest", SessionTimeout: time.Duration(b.number("session_timeout")),
	}
	if (len(s.Topics) == 0) == (s.Pattern == "") {
		return nil, errors.New("give either topics or topics_pattern")
	}
	if s.SessionTimeout < time.Second {
		return nil, errors.New(`session_timeout must be "1s" or more`)
	}
	for _, topic := range s.Topics {
		if err := kafka.CheckTopic(topic); err != nil {
			return nil, fmt.Errorf("topics: %w", err)
		}
	}
	access, err := kafka.NewAccess(b.Auth, b.TLS, b.Log)
	if err != nil {
		return nil, err
	}
	k := &kafkaInput{base: b}
	k.decoder = b.decoding.NewDecoder(nil, func(c *record.Chunk) error { return k.emit(c) })
	k.consumer, err = kafka.NewConsumer(access, s, b.Log, b.Problems)
	return k, err
}

func (k *kafkaInput) Run(ctx context.Context, sink record.Sink) error {
	return k.consumer.Run(ctx, sink, k)
}

func (k *kafkaInput) Close() error { return k.consumer.Close() }

func (k *kafkaInput) Source(topic string, partition int32) *record.Source {
	source := k.source("", true)
	source.Origin.Topic = topic
	source.Origin.Partition = partition
	return source
}

func (k *kafkaInput) Frame(source *record.Source, message []byte, emit func(*record.Chunk) error) error {
	k.emit = emit
	return k.decoder.DecodeAll(source, message)
}
