package logstash

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

func (d *draft) input() {
	d.name = cmp.Or(map[string]string{"elastic_agent": "beats", "java_stdin": "stdin", "java_generator": "generator"}[d.name], d.name)
	d.takeECS()
	d.ignore("threads")
	var c *draft
	switch d.name {
	case "stdin":
		c = d.streamCodec()
	case "generator":
		c = d.generator()
	case "file":
		c = d.fileInput()
	case "tcp":
		c = d.tcpInput()
	case "udp":
		c = d.udpInput()
	case "syslog":
		c = d.syslogInput()
	case "http":
		c = d.httpInput()
	case "beats":
		d.beatsInput()
	case "kafka":
		c = d.kafkaInput()
	case "kubernetes", "journald", "otlp":
		d.nativeInput()
		return
	default:
		d.take("codec")
		return
	}
	d.fill("logstash_fields", d.byECS("classic", "ecs"))
	if c != nil && (c.name != "line" || len(c.options) > 0 || d.name == "http") {
		d.addCodec(c)
	}
}

// nativeInput is for an input that has wasmpipe's options. It passes on a codec that would change the events, for the input to use or refuse.
func (d *draft) nativeInput() {
	if c := d.inputCodec("line"); c != nil && (c.name != "line" && c.name != "plain" || len(c.options) > 0) {
		d.addCodec(c)
	}
}

// address joins host and port. A default port of "" means that one must be written.
func (d *draft) address(defaultHost, defaultPort string) {
	if d.hasAny("address") {
		return
	}
	host := cmp.Or(d.take("host"), d.made(defaultHost)).asScalar()
	port := cmp.Or(d.take("port"), d.made(defaultPort)).asScalar()
	if !host.isScalar() || !port.isScalar() || host.text == "" || port.text == "" {
		d.fail(d.at, "%s needs one port, and one host", d.owner())
	}
	name := host.text
	if resolved, _ := host.resolved(); strings.Contains(resolved, ":") && !strings.HasPrefix(resolved, "[") {
		name = "[" + name + "]"
	}
	d.options = slices.Insert(d.options, 0, &option{name: "address", value: &value{text: name + ":" + port.text, at: port.at}, at: port.at})
}

func (d *draft) generator() *draft {
	if lines := d.take("lines"); lines != nil {
		var texts []string
		for _, line := range lines.asList() {
			texts = append(texts, line.text)
		}
		d.setValue("message", &value{text: strings.Join(texts, "\n"), at: lines.at})
	}
	d.only("eps", "put a sleep filter after it", "0")
	return d.inputCodec("line")
}

func (d *draft) fileInput() *draft {
	d.ignore("stat_interval discover_interval sincedb_write_interval sincedb_clean_after close_older max_open_files " +
		"file_chunk_size file_chunk_count check_archive_validity")
	d.ignoreSince("files are read in the order of their paths", "file_sort_by file_sort_direction")
	d.ignoreSince("files are never deleted, and finished ones are not listed", "file_completed_action file_completed_log_path")
	if paths := d.get("path"); paths != nil {
		for _, path := range paths.asList() {
			d.findBeside(path)
		}
	}
	sincedb := d.get("sincedb_path")
	forgets := slices.Contains([]string{"/dev/null", "nul"}, strings.ToLower(d.textOf(sincedb, "")))
	if forgets {
		d.take("sincedb_path")
	}
	d.ignoreSince("offsets are kept in the data folder, and Logstash's own are not read", "sincedb_path")
	ends := d.flag("exit_after_read")
	switch reads := d.textOf(d.get("mode"), "tail") == "read"; {
	case reads && ends:
		d.take("start_position")
		d.fill("resume", strconv.FormatBool(!forgets))
	case reads:
		d.take("start_position")
		d.set("mode", "collect")
	default:
		d.fill("start_position", "end")
	}
	if forgets && !d.hasAny("resume") {
		d.set("keep_offsets", "false")
	}
	if age := d.get("ignore_older"); age != nil {
		d.set("ignore_older", shortDuration(d.textOf(age, "")))
	}
	c := d.streamCodec()
	if delimiter := d.take("delimiter"); delimiter != nil && c != nil {
		c.setValue("delimiter", delimiter)
	}
	return c
}

// shortDuration respells the likes of "2 weeks" and "1 hour".
func shortDuration(written string) string {
	unit := strings.TrimLeft(written, "0123456789. ")
	amount, err := strconv.ParseFloat(strings.TrimSpace(strings.TrimSuffix(written, unit)), 64)
	switch unit = strings.ToLower(unit); {
	case err != nil || unit == "us" || unit == "ms":
		return written
	case unit == "":
		unit = "s"
	case unit[0] == 'w':
		amount *= 7
		unit = "d"
	case strings.HasPrefix(unit, "msec"), strings.HasPrefix(unit, "usec"):
		unit = unit[:2]
	default:
		unit = unit[:1]
	}
	return strconv.FormatFloat(amount, 'f', -1, 64) + unit
}

const noProxyProtocol = "have the proxy pass connections on without its header"

func (d *draft) tcpInput() *draft {
	d.address("0.0.0.0", "")
	d.only("mode", "it can only listen", "server")
	d.only("proxy_protocol", noProxyProtocol, "false")
	d.ignore("tcp_keep_alive data_timeout")
	d.ignoreSince("the sender is known by its address, whose name the dns filter can find", "dns_reverse_lookup_enabled")
	d.fill("idle_timeout", "0s")
	d.serverTLS(true)
	return d.streamCodec()
}

func (d *draft) udpInput() *draft {
	d.address("0.0.0.0", "")
	d.ignore("workers queue_size buffer_size")
	d.rename("source_ip_fieldname", "peer_field")
	return d.inputCodec("plain")
}

func (d *draft) syslogInput() *draft {
	d.address("0.0.0.0", "514")
	d.only("proxy_protocol", noProxyProtocol, "false")
	d.ignoreSince("months are read in English", "locale")
	d.fill("idle_timeout", "0s")
	d.fill("grok_pattern", d.byECS("<%{POSINT:priority}>%{SYSLOGLINE}", "<%{POSINT:[log][syslog][priority]:int}>%{SYSLOGLINE}"))
	c := d.inputCodec("plain")
	if c == nil || c.name != "plain" && c.name != "line" {
		return c
	}
	if charset := c.take("charset"); charset != nil {
		d.setValue("charset", charset)
	}
	return nil
}

func (d *draft) httpInput() *draft {
	d.address("0.0.0.0", "8080")
	d.serverTLS(false)
	d.move("auth", "user", "user")
	d.move("auth", "password", "password")
	d.ignore("max_pending_requests")
	d.only("response_code", "a request that is taken gets 200", "200")
	d.ignoreSince("answers are plain text", "response_headers")
	d.rename("max_content_length", "max_body_bytes")
	d.rename("remote_host_target_field", "peer_field")
	d.rename("request_headers_target_field", "headers_field")
	d.fill("max_body_bytes", "100MiB")
	if !d.hasAny("additional_codecs") {
		d.setValue("additional_codecs", &value{kind: hash, keys: []*value{d.made("application/json")}, items: []*value{d.made("json")}, at: d.at})
	}
	return d.inputCodec("plain")
}

func (d *draft) beatsInput() {
	d.address("0.0.0.0", "")
	d.serverTLS(false)
	d.ignore("executor_threads event_loop_threads congestion_threshold")
	d.only("add_hostname", "copy the field with the mutate filter", "false")
	if idle := d.take("client_inactivity_timeout"); idle != nil {
		d.setValue("idle_timeout", withUnit(idle, "s"))
	}
	tagsCodec := true
	if enrich := d.take("enrich"); enrich != nil {
		tagsCodec = slices.ContainsFunc(enrich.asList(), func(v *value) bool { return v.text == "all" || v.text == "codec_metadata" })
	}
	if d.hasAny("include_codec_tag") {
		tagsCodec = d.flag("include_codec_tag")
	}
	if tagsCodec {
		d.set("include_codec_tag", "true")
	}
	switch c := d.inputCodec("plain"); {
	case c == nil || c.name == "plain" || c.name == "line":
	case c.name == "json" || c.name == "json_lines":
		d.set("message_codec", "json")
	default:
		d.fail(c.at, "%s takes only the codecs plain and json; join lines in the Beat itself", d.owner())
	}
}
