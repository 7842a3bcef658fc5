package logstash

import (
	"cmp"
	"encoding/base64"
	"strings"
	"unicode/utf8"
)

func (d *draft) elasticsearchOutput(isOpenSearch bool) {
	d.searchClient()
	d.take("codec")
	d.ignore("sniffing sniffing_delay sniffing_path healthcheck_path resurrect_delay validate_after_inactivity pool_max pool_max_per_route " +
		"flush_size idle_flush_time default_server_major_version silence_errors_in_log failure_type_logging_whitelist")
	d.ignoreSince("the retry block applies", "retry_initial_interval retry_max_interval retry_on_conflict")
	d.ignoreSince("refused events become dead letters", "dlq_custom_codes dlq_on_failed_indexname_interpolation drop_error_types")
	d.ignoreSince("servers no longer have types", "document_type")
	d.rename("target_bulk_bytes", "max_bulk_bytes")
	if level := d.take("compression_level"); level != nil && d.textOf(level, "") != "0" {
		d.fill("compression", "gzip")
	}
	if d.hasAny("legacy_template") {
		d.fill("template_api", map[bool]string{true: "legacy", false: "composable"}[d.flag("legacy_template")])
	}
	if !isOpenSearch && d.writesDataStream() {
		d.set("data_stream", "true")
		d.take("manage_template", "ilm_enabled")
		return
	}
	name := d.byECS("logstash", "ecs-logstash")
	if d.hasAny("index") {
		// Logstash's own template fits only its default index.
		if !d.hasAny("template", "ilm_rollover_alias") {
			d.take("manage_template")
		}
		return
	}
	d.set("index", name+"-%{+yyyy.MM.dd}")
	d.fill("template_name", name)
	d.fill("manage_template", "true")
	if !isOpenSearch && d.textOf(d.get("ilm_enabled"), "auto") != "false" {
		d.fill("ilm_enabled", "auto")
		d.fill("ilm_rollover_alias", name)
	}
}

// writesDataStream follows Logstash, which chooses one with ECS on, unless an option only makes sense for an index.
func (d *draft) writesDataStream() bool {
	if choice := d.textOf(d.get("data_stream"), "auto"); choice != "auto" {
		return choice == "true"
	}
	if d.hasAny("data_stream_type", "data_stream_dataset", "data_stream_namespace") {
		return true
	}
	return d.ecs != "disabled" && d.textOf(d.get("action"), "create") == "create" &&
		d.textOf(d.get("manage_template"), "false") == "false" && d.textOf(d.get("ilm_enabled"), "false") == "false" &&
		!d.hasAny("index", "document_id", "doc_as_upsert", "template", "template_name", "template_overwrite", "template_api",
			"ilm_rollover_alias", "ilm_pattern", "ilm_policy")
}

// searchClient translates how the elasticsearch output and filter reach their servers.
func (d *draft) searchClient() {
	scheme := "http://"
	if d.flag("ssl_enabled", "ssl") {
		scheme = "https://"
	}
	if id := d.take("cloud_id"); id != nil {
		d.setValue("hosts", d.cloudHost(id))
	}
	d.fillGrant("hosts", scheme+"127.0.0.1:9200")
	d.completeHosts(scheme, d.textOf(d.take("path"), ""))
	d.rename("ca_file", "cacert")
	d.clientTLS()
	d.only("proxy", "set HTTP_PROXY and HTTPS_PROXY in the environment", "")
	d.searchCredentials()
	if d.kind == "output" || d.hasAny("timeout") {
		d.setValue("timeout", withUnit(cmp.Or(d.get("timeout"), d.made("60")), "s"))
		d.move("retry", "request_timeout", "timeout")
	}
}

func (d *draft) searchCredentials() {
	if both := d.take("cloud_auth"); both != nil {
		// A colon within a placeholder is not the one between the user and the password.
		written := both.asScalar().text
		masked := placeholder().ReplaceAllStringFunc(written, func(s string) string { return strings.Repeat("_", len(s)) })
		if !strings.Contains(masked, ":") {
			written = d.textOf(both, "")
			masked = written + ":"
		}
		colon := strings.IndexByte(masked, ':')
		d.setValue("user", &value{text: written[:colon], at: both.at})
		d.setValue("password", &value{text: strings.TrimPrefix(written[colon:], ":"), at: both.at})
	}
	if auth := d.take("auth_type"); auth != nil {
		d.openSearchCredentials(auth)
	}
	// An empty user, as from "${ES_USER:}", means none.
	if user := d.get("user"); user != nil {
		if name, ok := user.asScalar().resolved(); ok && name == "" {
			d.take("user", "password")
		}
	}
	d.move("auth", "user", "user")
	d.move("auth", "password", "password")
	d.move("auth", "api_key", "api_key")
	if d.declared("custom_headers") == nil {
		d.move("auth", "header", "custom_headers")
	}
}

func (d *draft) openSearchCredentials(auth *value) {
	if d.textOf(auth.member("type"), "") != "aws_iam" {
		for _, name := range []string{"user", "password"} {
			if v := auth.member(name); v != nil {
				d.setValue(name, v)
			}
		}
		return
	}
	aws := innerBlock(d.section("auth").Body, "aws", auth.at).Body
	d.put(aws, "service", auth.at, d.expr(d.made("es")))
	d.put(aws, "region", auth.at, d.expr(d.made("us-east-1")))
	for i, key := range auth.keys {
		if key.text != "type" {
			d.put(aws, strings.TrimSuffix(strings.TrimPrefix(key.text, "aws_"), "_name"), key.at, d.expr(auth.items[i]))
		}
	}
}

// cloudHost reads "name:BASE64", where the encoded text is "domain$cluster$...".
func (d *draft) cloudHost(id *value) *value {
	written := d.textOf(id, "")
	encoded := strings.TrimRight(written[strings.LastIndexByte(written, ':')+1:], "=")
	decoded, err := base64.RawStdEncoding.DecodeString(strings.NewReplacer("-", "+", "_", "/").Replace(encoded))
	parts := strings.Split(string(decoded), "$")
	if err != nil || len(parts) < 2 || !utf8.Valid(decoded) {
		d.fail(id.at, "this is not a cloud id; put the deployment's URL in hosts instead")
		return d.made("127.0.0.1")
	}
	domain, port, _ := strings.Cut(parts[0], ":")
	cluster, ownPort, _ := strings.Cut(parts[1], ":")
	return &value{kind: plainText, text: "https://" + cluster + "." + domain + ":" + cmp.Or(ownPort, port, "443"), at: id.at}
}

// completeHosts gives each host the scheme, port and path that Logstash would. Where it can, it keeps placeholders.
func (d *draft) completeHosts(scheme, path string) {
	written := d.get("hosts")
	hosts := &value{kind: list, at: written.at}
	for _, v := range written.asList() {
		resolved, ok := v.resolved()
		if !ok || !v.isScalar() {
			hosts.items = append(hosts.items, v)
			continue
		}
		for name := range strings.FieldsSeq(resolved) {
			host := &value{kind: plainText, text: completeURL(name, scheme, path), at: v.at}
			if before, after, found := strings.Cut(host.text, resolved); found && v.hasPlaceholder() {
				host.kind = text
				host.text = before + v.text + after
			}
			hosts.items = append(hosts.items, host)
		}
	}
	d.setValue("hosts", hosts)
}

func completeURL(host, scheme, path string) string {
	if given, rest, found := strings.Cut(host, "://"); found {
		scheme, host = given+"://", rest
	}
	host, ownPath, _ := strings.Cut(strings.TrimPrefix(host, "//"), "/")
	if name := host[strings.LastIndexAny(host, "@]")+1:]; !strings.Contains(name, ":") {
		host += ":9200"
	}
	if path = strings.Trim(cmp.Or(ownPath, path), "/"); path != "" {
		host += "/" + path
	}
	return scheme + host
}
