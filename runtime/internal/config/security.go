package config

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/security"
)

// maxPEMBytes is well above a bundle of all public authorities.
const maxPEMBytes = 16 << 20

// security reads the auth and tls blocks. Each is nil if it is not written.
func (b *body) security() (auth *security.Auth, secure *security.TLS) {
	if b.isOffline {
		defer func(was bool) { b.secretsOptional = was }(b.secretsOptional)
		b.secretsOptional = true
	}
	errorsBefore := len(b.errors)
	at := b.section("auth", func(b *body) { auth = b.auth() })
	if auth != nil && len(b.errors) == errorsBefore {
		if err := auth.Validate(); err != nil {
			b.errorf(at, "auth: %v", err)
		}
	}
	errorsBefore = len(b.errors)
	at = b.section("tls", func(b *body) { secure = b.tls() })
	if b.secretsOptional {
		return auth, nil
	}
	if secure != nil && len(b.errors) == errorsBefore {
		if _, err := secure.Client(); err != nil {
			b.errorf(at, "tls: %v", err)
		}
	}
	return auth, secure
}

func (b *body) auth() *security.Auth {
	auth := &security.Auth{
		User:     b.text("user", ""),
		Password: b.setting("password", abi.TypeSecret).Text(),
		Bearer:   b.setting("bearer", abi.TypeSecret).Text(),
		APIKey:   b.setting("api_key", abi.TypeSecret).Text(),
		Header:   map[string]string{},
	}
	for name, value := range b.setting("header", abi.MapOf(abi.TypeSecret)).All() {
		auth.Header[name] = value.Text()
	}
	b.section("aws", func(b *body) {
		secret := func(name string) string { return strings.TrimSpace(b.setting(name, abi.TypeSecret).Text()) }
		auth.AWS = &security.AWS{
			Service: b.text("service", ""), Region: b.text("region", ""), Profile: b.text("profile", ""),
			AccessKeyID: secret("access_key_id"), SecretAccessKey: secret("secret_access_key"), SessionToken: secret("session_token"),
		}
	})
	return auth
}

func (b *body) tls() *security.TLS {
	return &security.TLS{
		CA: b.pem("ca"), Cert: b.pem("cert"), Key: b.pem("key"),
		ServerName: b.text("server_name", ""),
		SkipVerify: b.setting("verify", abi.TypeBool).Kind() == abi.False,
	}
}

// pem reads a setting that is the path of a PEM file, or PEM text itself.
func (b *body) pem(name string) []byte {
	v := b.setting(name, abi.TypeString)
	if !v.Exists() || b.secretsOptional {
		return nil
	}
	if strings.Contains(v.Text(), "-----") {
		b.conceal(b.written(name).Expr)
		return []byte(v.Text())
	}
	path := b.resolve(v.Text(), b.placeOf(name))
	b.noteFile(path)
	text, err := readPEM(path)
	if err != nil {
		b.errorf(b.placeOf(name), "%s: %v", name, err)
	}
	return text
}

func readPEM(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxPEMBytes+1))
	if len(text) > maxPEMBytes {
		return nil, fmt.Errorf("%s is larger than the limit of %d bytes", path, maxPEMBytes)
	}
	return bytes.TrimPrefix(text, []byte("\uFEFF")), err
}
