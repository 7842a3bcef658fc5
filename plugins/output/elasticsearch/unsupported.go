package elasticsearch

import (
	"strings"

	"github.com/wasmpipe/wasmpipe/plugins/internal/logstash"
	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

func unsupported() sdk.Map[string] {
	var advice []logstash.Advice
	for _, group := range []struct{ options, advice string }{
		{"user password", "Put user and password in an auth block."},
		{"api_key", "Write auth { api_key = ... }."},
		{"cloud_auth", "Put the user and password in an auth block."},
		{"cloud_id", "Put the deployment's Elasticsearch URL in hosts."},
		{"custom_headers", "For a header that carries credentials, use an auth block."},
		{"ssl ssl_enabled", "Start hosts with https://."},
		{"cacert keystore keystore_password truststore truststore_password ssl_certificate_verification ssl_verification_mode " +
			"ssl_certificate_authorities ssl_certificate ssl_key ssl_keystore_path ssl_keystore_password ssl_keystore_type " +
			"ssl_truststore_path ssl_truststore_password ssl_truststore_type ca_trusted_fingerprint", "Use a tls block, with PEM files."},
		{"ssl_cipher_suites ssl_supported_protocols", "Remove it: TLS 1.2 or later is negotiated."},
		{"proxy", "Set HTTP_PROXY or HTTPS_PROXY in the environment."},
		{"path bulk_path", "Put the path that precedes /_bulk in hosts."},
		{"parameters", "Remove it: pipeline and routing are options, and the rest are settings of the index."},
		{"compression_level", `Set compression to "gzip" or "none".`},
		{"timeout", "Write retry { request_timeout = ... }."},
		{"retry_initial_interval retry_max_interval", "Set backoff and max_backoff in a retry block."},
		{"retry_on_conflict", "Remove it: an update that meets a conflict is retried as the retry block says."},
		{"dlq_custom_codes dlq_on_failed_indexname_interpolation drop_error_types silence_errors_in_log failure_type_logging_whitelist",
			"Remove it: refused events go to the dead-letter queue, and other failures meet on_exhausted in the retry block."},
		{"sniffing sniffing_delay sniffing_path", "List the nodes in hosts."},
		{"healthcheck_path resurrect_delay validate_after_inactivity pool_max pool_max_per_route", "Remove it: connections are kept, and a host is left when it fails."},
		{"document_type", "Remove it: servers no longer have types."},
		{"upsert", "Set doc_as_upsert = true."},
		{"script script_lang script_type script_var_name scripted_upsert", "Run the script in an ingest pipeline, and name that in pipeline."},
		{"parent join_field", "Put the join field in the event with the mutate filter, and set routing to the parent's id."},
		{"version version_type", `Remove it: the last write wins. To keep the first, set action = "create".`},
	} {
		for option := range strings.FieldsSeq(group.options) {
			advice = append(advice, logstash.Advice{Key: option, Value: group.advice})
		}
	}
	return logstash.OutputAdvice(advice...)
}
