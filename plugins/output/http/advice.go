package http

import (
	"github.com/wasmpipe/wasmpipe/plugins/internal/logstash"
	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

func unsupported() sdk.Map[string] {
	const (
		useAuth    = "Set user and password in an auth block."
		useTimeout = "Set request_timeout in a retry block."
		pooled     = "Remove it: each worker keeps a connection alive."
	)
	return logstash.OutputAdvice(append(logstash.TLSAdvice(), []logstash.Advice{
		{Key: "user", Value: useAuth},
		{Key: "password", Value: useAuth},
		{Key: "cacert", Value: "Set ca in a tls block."},
		{Key: "client_cert", Value: "Set cert in a tls block."},
		{Key: "client_key", Value: "Set key in a tls block."},
		{Key: "message", Value: `Use format = "message" with codec "line" { format = "..." }.`},
		{Key: "mapping", Value: "Write the same shape as body."},
		{Key: "retry_failed", Value: "Set count and on_exhausted in a retry block."},
		{Key: "automatic_retries", Value: "Set count in a retry block."},
		{Key: "retry_non_idempotent", Value: "Remove it: every method is retried."},
		{Key: "retryable_codes", Value: "Set statuses in a retry block."},
		{Key: "ignorable_codes", Value: "Remove it: only 2xx counts as delivered. See on_exhausted in the retry block."},
		{Key: "request_timeout", Value: useTimeout},
		{Key: "socket_timeout", Value: useTimeout},
		{Key: "connect_timeout", Value: useTimeout},
		{Key: "proxy", Value: "Set HTTP_PROXY, HTTPS_PROXY and NO_PROXY in the environment."},
		{Key: "follow_redirects", Value: "Remove it: 307 and 308 are followed within the origin of url."},
		{Key: "cookies", Value: "Remove it: no cookies are kept."},
		{Key: "keepalive", Value: pooled},
		{Key: "pool_max", Value: pooled},
		{Key: "pool_max_per_route", Value: pooled},
		{Key: "validate_after_inactivity", Value: pooled},
	}...)...)
}
