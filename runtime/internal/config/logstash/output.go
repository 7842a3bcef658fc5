package logstash

import "cmp"

func (d *draft) output() {
	isOpenSearch := d.name == "opensearch"
	d.name = cmp.Or(map[string]string{"opensearch": "elasticsearch", "java_stdout": "stdout", "sink": "null"}[d.name], d.name)
	d.schema = d.Schema(d.kind, d.name, "")
	d.takeECS()
	d.ignore("workers")
	switch d.name {
	case "stdout":
		d.outputCodec("rubydebug")
	case "file":
		d.fileOutput()
	case "tcp":
		d.tcpOutput()
	case "http":
		d.httpOutput()
	case "elasticsearch":
		d.elasticsearchOutput(isOpenSearch)
	case "kafka":
		d.kafkaOutput()
	case "s3":
		d.s3Output()
	case "loki":
		d.move("auth", "user", "username")
		d.move("auth", "password", "password")
		d.ignore("batch_size batch_wait min_delay max_delay retries")
		d.outputCodec("")
	case "pipeline":
		d.only("ensure_delivery", "events always wait for their pipeline", "true")
		d.take("codec")
	default:
		d.outputCodec("")
	}
}

func (d *draft) fileOutput() {
	d.ignore("flush_interval stale_cleanup_interval create_if_deleted")
	d.ignoreSince("an event whose path is not allowed becomes a dead letter", "filename_failure")
	d.only("gzip", "compress the files once they are rotated", "false")
	d.only("write_behavior", "files are only appended to", "append")
	d.only("dir_mode", "set the process's umask", "-1")
	d.only("file_mode", "set the process's umask", "-1")
	d.outputCodec("")
}

func (d *draft) tcpOutput() {
	d.address("", "")
	d.only("mode", "it can only connect", "client")
	d.ignore("reconnect_interval")
	if d.flag("ssl_enabled", "ssl_enable") {
		d.section("tls")
		d.clientTLS()
	} else {
		d.dropTLS()
	}
	d.outputCodec("")
}

// httpClient translates the options that Logstash's HTTP plugins share.
func (d *draft) httpClient() {
	d.take("ssl_enabled")
	d.clientTLS()
	d.move("auth", "user", "user")
	d.move("auth", "password", "password")
	if timeout := d.take("request_timeout"); timeout != nil {
		d.setValue("request_timeout", withUnit(timeout, "s"))
		d.move("retry", "request_timeout", "request_timeout")
	}
	d.only("proxy", "set HTTP_PROXY and HTTPS_PROXY in the environment", "")
	d.ignore("socket_timeout connect_timeout keepalive pool_max pool_max_per_route validate_after_inactivity")
	d.ignoreSince("the retry block applies", "automatic_retries retry_non_idempotent")
	d.ignoreSince("no cookies are kept, and redirects are followed only within the origin", "cookies follow_redirects")
}

func (d *draft) httpOutput() {
	d.httpClient()
	d.take("codec")
	d.fill("format", "json")
	d.move("retry", "statuses", "retryable_codes")
	d.ignoreSince("events that fail are retried, and then kept as dead letters", "retry_failed")
	d.rename("mapping", "body")
	message := d.take("message")
	if d.textOf(d.get("format"), "") != "message" {
		return
	}
	if message == nil {
		d.fail(d.at, `%s needs a message, since its format is "message"`, d.owner())
		return
	}
	d.take("body")
	d.addCodec(d.newDraft("codec", &plugin{name: "plain", options: []*option{{name: "format", value: message, at: message.at}}, at: message.at}, d.ecs))
}

func (d *draft) s3Output() {
	for _, name := range []string{"access_key_id", "secret_access_key", "session_token"} {
		if v := d.take(name); v != nil {
			d.put(innerBlock(d.section("auth").Body, "aws", v.at).Body, name, v.at, d.expr(v))
		}
	}
	d.fill("region", "us-east-1")
	d.rename("encoding", "compression")
	d.fill("compression", "none")
	d.ignoreSince("the buffer block decides when an object is written", "size_file time_file rotation_strategy")
	d.ignore("temporary_directory upload_workers_count upload_queue_size upload_multipart_threshold restore validate_credentials_on_root_bucket retry_count retry_delay")
	d.only("canned_acl", "set a policy on the bucket", "private")
	d.outputCodec("line")
}
