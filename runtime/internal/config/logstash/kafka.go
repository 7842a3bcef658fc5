package logstash

import (
	"regexp"
	"strings"
	"sync"
)

func (d *draft) kafkaInput() *draft {
	d.kafkaClient()
	d.fill("group_id", "logstash")
	if d.hasAny("topics_pattern") {
		d.take("topics")
	} else {
		d.fill("topics", "logstash")
	}
	switch d.textOf(d.get("auto_offset_reset"), "latest") {
	case "latest", "largest":
		d.set("auto_offset_reset", "latest")
	case "smallest":
		d.set("auto_offset_reset", "earliest")
	}
	// Logstash's members offer this strategy, so the two can share a group during a move.
	d.fill("partition_assignment_strategy", "range")
	if timeout := d.take("session_timeout_ms"); timeout != nil {
		d.setValue("session_timeout", withUnit(timeout, "ms"))
	}
	if level := d.choice("none false basic true extended", "decorate_events"); level != "none" && level != "false" {
		d.set("decorate_events", "true")
	}
	d.ignoreSince("offsets are committed once their events are safe", "enable_auto_commit auto_commit_interval_ms")
	d.ignore("consumer_threads check_crcs exclude_internal_topics fetch_max_bytes fetch_max_wait_ms fetch_min_bytes heartbeat_interval_ms " +
		"max_poll_interval_ms max_partition_fetch_bytes max_poll_records poll_timeout_ms client_rack group_instance_id group_protocol auto_create_topics")
	d.only("isolation_level", "remove it", "read_uncommitted", "read_committed")
	d.only("schema_registry_url", "messages must be text or JSON")
	for _, name := range []string{"key_deserializer_class", "value_deserializer_class"} {
		d.only(name, "messages must be text or JSON", serializers+"StringDeserializer", serializers+"ByteArrayDeserializer")
	}
	return d.inputCodec("plain")
}

const serializers = "org.apache.kafka.common.serialization."

func (d *draft) kafkaOutput() {
	d.kafkaClient()
	d.fill("compression_type", "none")
	d.ignoreSince("every replica acknowledges, and the retry block applies", "acks retries")
	d.ignore("batch_size buffer_memory linger_ms metadata_fetch_timeout_ms partitioner")
	for _, name := range []string{"key_serializer", "value_serializer"} {
		d.only(name, "messages are what the codec writes", serializers+"StringSerializer", serializers+"ByteArraySerializer")
	}
	d.outputCodec("plain")
}

var jaasSetting = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\b(username|password)\s*=\s*(?:\\?"(.*?)\\?"|'([^']*)'|([^\s;]+))`)
})

func (d *draft) kafkaClient() {
	d.fillGrant("bootstrap_servers", "localhost:9092")
	d.fill("client_id", "logstash")
	d.ignore("client_dns_lookup connections_max_idle_ms metadata_max_age_ms receive_buffer_bytes send_buffer_bytes " +
		"reconnect_backoff_ms reconnect_backoff_max_ms retry_backoff_ms request_timeout_ms")
	d.refuse("jaas_path", "write the user and password in sasl_jaas_config")
	d.refuse("kerberos_config sasl_kerberos_service_name", "only PLAIN and SCRAM are supported")
	protocol := d.choice("PLAINTEXT SSL SASL_PLAINTEXT SASL_SSL", "security_protocol")
	if jaas := d.take("sasl_jaas_config"); jaas != nil && strings.HasPrefix(protocol, "SASL") {
		d.jaasCredentials(jaas)
	}
	if !strings.HasSuffix(protocol, "SSL") {
		d.dropTLS()
		return
	}
	d.section("tls")
	if d.textOf(d.get("ssl_truststore_type"), "") == "PEM" {
		d.rename("ssl_truststore_location", "ssl_certificate_authorities")
	}
	if d.textOf(d.get("ssl_keystore_type"), "") == "PEM" && d.hasAny("ssl_keystore_location") {
		d.setValue("ssl_key", d.get("ssl_keystore_location"))
		d.rename("ssl_keystore_location", "ssl_certificate")
	}
	d.only("ssl_endpoint_identification_algorithm", `write tls => { server_name => "..." } for a broker whose certificate has another name`, "https")
	d.clientTLS()
}

func (d *draft) jaasCredentials(jaas *value) {
	written := jaas.asScalar().text
	if !jaasSetting().MatchString(written) {
		written = d.textOf(jaas, "")
	}
	settings := jaasSetting().FindAllStringSubmatch(written, -1)
	if len(settings) == 0 {
		d.fail(jaas.at, "sasl_jaas_config needs a username and a password")
	}
	for _, setting := range settings {
		credential := &value{text: setting[2] + setting[3] + setting[4], at: jaas.at}
		d.put(d.section("auth").Body, strings.TrimSuffix(setting[1], "name"), jaas.at, substitute(credential))
	}
}
