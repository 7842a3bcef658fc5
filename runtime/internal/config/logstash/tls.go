package logstash

import (
	"slices"
	"strings"

	"github.com/wasmpipe/wasmpipe/runtime/internal/config/syntax"
)

const usePEM = "export the certificate and key as PEM files, and name them in ssl_certificate, ssl_key and ssl_certificate_authorities"

// isTLSOption also holds for the older spellings.
func isTLSOption(o *option) bool {
	return strings.HasPrefix(o.name, "ssl_") || strings.HasPrefix(o.name, "tls_") || strings.HasPrefix(o.name, "keystore") ||
		strings.HasPrefix(o.name, "truststore") || slices.Contains([]string{"cacert", "cipher_suites", "verify_mode", "client_cert", "client_key"}, o.name)
}

// commonTLS moves what servers and clients share into a tls block.
func (d *draft) commonTLS() {
	d.ignoreSince("TLS 1.2 or later is negotiated, with safe ciphers",
		"ssl_cipher_suites cipher_suites ssl_supported_protocols tls_min_version tls_max_version ssl_handshake_timeout")
	d.refuse("keystore truststore ssl_keystore_path ssl_truststore_path ssl_keystore_location ssl_truststore_location", usePEM)
	d.take("keystore_password", "keystore_type", "truststore_password", "truststore_type", "ssl_key_password",
		"ssl_keystore_password", "ssl_keystore_type", "ssl_truststore_password", "ssl_truststore_type")
	d.only("ssl_key_passphrase", "remove the passphrase from the key, as with openssl pkey", "")
	d.refuse("ca_trusted_fingerprint", "name the authority's certificate in ssl_certificate_authorities")
	d.putPEM("cert", d.take("ssl_certificate", "ssl_cert", "client_cert"), d.take("ssl_extra_chain_certs"))
	d.putPEM("key", d.take("ssl_key", "client_key"))
}

// putPEM sets a setting of the tls block to one path, or to the text of several files.
func (d *draft) putPEM(setting string, lists ...*value) {
	var paths []*value
	for _, list := range lists {
		if list != nil {
			paths = append(paths, list.asList()...)
		}
	}
	if len(paths) == 0 {
		return
	}
	at := paths[0].at
	joined := &syntax.Template{Node: syntax.Node{At: at}}
	for _, path := range paths {
		d.findBeside(path)
		joined.Parts = append(joined.Parts, call("file", path.at, d.expr(path)), syntax.NewText("\n", at))
	}
	if len(paths) == 1 {
		d.put(d.section("tls").Body, setting, at, d.expr(paths[0]))
	} else {
		d.put(d.section("tls").Body, setting, at, joined)
	}
}

// dropTLS is for a plugin that has TLS off.
func (d *draft) dropTLS() {
	for _, o := range slices.Clone(d.options) {
		if isTLSOption(o) {
			d.ignoreSince("TLS is off", o.name)
		}
	}
}

// serverTLS translates the options of an input that listens. Some ask clients for a certificate by default.
func (d *draft) serverTLS(verifiesByDefault bool) {
	if !d.flag("ssl_enabled", "ssl_enable", "ssl") {
		d.dropTLS()
		return
	}
	d.section("tls")
	d.commonTLS()
	d.ignoreSince("the client's certificate is not put in the event", "ssl_peer_metadata")
	authorities := d.take("ssl_certificate_authorities", "ssl_cacert")
	hasAuthorities := authorities != nil && len(authorities.asList()) > 0
	verifies := verifiesByDefault || hasAuthorities
	at := d.at
	if v := d.take("ssl_client_authentication", "ssl_verify_mode", "verify_mode", "ssl_verify"); v != nil {
		at = v.at
		mode := d.textOf(v, "")
		verifies = mode != "none" && mode != "false"
		if mode == "optional" || mode == "peer" {
			d.fail(at, `a client's certificate cannot be optional: write "required" or "none"`)
		}
	}
	switch {
	case verifies && !hasAuthorities:
		d.fail(at, `%s checks its clients' certificates, and so needs ssl_certificate_authorities; or write ssl_client_authentication => "none"`, d.owner())
	case verifies:
		d.putPEM("ca", authorities)
	}
}

// clientTLS translates the options of a plugin that connects.
func (d *draft) clientTLS() {
	d.commonTLS()
	d.putPEM("ca", d.take("ssl_certificate_authorities", "cacert", "ssl_cacert"))
	v := d.take("ssl_verification_mode", "ssl_certificate_verification", "ssl_certificate_validation", "ssl_verify")
	if mode := d.textOf(v, "full"); mode == "none" || mode == "false" {
		d.put(d.section("tls").Body, "verify", v.at, d.setting(d.made("false")))
	}
}
