package logstash

// TLSAdvice points from the ssl options of network plugins to the tls block.
func TLSAdvice() []Advice {
	const toPEM = "Convert the store to PEM files, and name them in a tls block."
	return []Advice{
		{Key: "ssl_enabled", Value: "Add a tls block, which may be empty."},
		{Key: "ssl_certificate_authorities", Value: "Set ca in a tls block."},
		{Key: "ssl_certificate", Value: "Set cert in a tls block."},
		{Key: "ssl_key", Value: "Set key in a tls block."},
		{Key: "ssl_key_passphrase", Value: "Decrypt the key, and set key in a tls block."},
		{Key: "ssl_verification_mode", Value: "Set verify in a tls block."},
		{Key: "ssl_supported_protocols", Value: "Remove it: TLS 1.2 and 1.3 are used."},
		{Key: "ssl_cipher_suites", Value: "Remove it: only secure suites are offered."},
		{Key: "ssl_keystore_path", Value: toPEM},
		{Key: "ssl_truststore_path", Value: toPEM},
	}
}
