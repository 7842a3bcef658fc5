// Package security holds the auth and tls blocks, and keeps secrets out of text.
package security

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"unicode"

	"github.com/wasmpipe/wasmpipe/abi"
)

// Auth is an auth block. At most one of User, Bearer, APIKey and AWS is set.
type Auth struct {
	User, Password string
	Bearer         string
	// APIKey is as Elasticsearch issues it: encoded, or as id:key.
	APIKey string
	// Header holds further headers, by name.
	Header map[string]string
	// AWS is nil unless requests are to be signed.
	AWS *AWS `json:",omitempty"`
}

// Validate says what is wrong with the block, without quoting a credential.
func (a *Auth) Validate() error {
	ways := 0
	for _, text := range []string{a.User, a.Bearer, a.APIKey} {
		if text != "" {
			ways++
		}
	}
	if a.AWS != nil {
		ways++
		if err := a.AWS.validate(); err != nil {
			return err
		}
	}
	for name := range a.Header {
		if !abi.IsHeaderName(name) {
			return errors.New("header has a key that is not the name of a header")
		}
		if abi.IsTransportHeader(name) {
			return fmt.Errorf("the header %s belongs to the connection, and cannot be set", name)
		}
		if strings.EqualFold(name, "Authorization") {
			ways++
		}
	}
	switch {
	case a.Password != "" && a.User == "":
		return errors.New("password needs a user")
	case ways > 1:
		return errors.New("give only one of user, bearer, api_key, aws and an Authorization header")
	case ways == 0 && len(a.Header) == 0:
		return errors.New("give a user and password, bearer, api_key or header that is not empty")
	case strings.Contains(a.User, ":"):
		return errors.New("user cannot hold a colon")
	}
	for name, values := range a.Headers() {
		if strings.ContainsFunc(values[0], unicode.IsControl) {
			return fmt.Errorf("the value for the header %s holds a line break or another control character", name)
		}
	}
	return nil
}

// Headers returns the HTTP headers that carry the credentials.
func (a *Auth) Headers() http.Header {
	headers := http.Header{}
	for name, value := range a.Header {
		headers.Set(name, strings.TrimSpace(value))
	}
	switch key := strings.TrimSpace(a.APIKey); {
	case a.User != "":
		headers.Set("Authorization", "Basic "+encode(a.User+":"+a.Password))
	case a.Bearer != "":
		headers.Set("Authorization", "Bearer "+strings.TrimSpace(a.Bearer))
	case strings.Contains(key, ":"):
		headers.Set("Authorization", "ApiKey "+encode(key))
	case key != "":
		headers.Set("Authorization", "ApiKey "+key)
	}
	return headers
}

// Secrets returns the credentials, as written and as sent.
func (a *Auth) Secrets() []string {
	secrets := []string{a.Password, a.APIKey, a.APIKey[strings.IndexByte(a.APIKey, ':')+1:]}
	if a.Password == "" {
		secrets = append(secrets, a.User) // some services take a token as the user
	}
	if a.AWS != nil {
		secrets = append(secrets, a.AWS.SecretAccessKey, a.AWS.SessionToken)
	}
	for _, values := range a.Headers() {
		secrets = append(secrets, Credential(values[0]))
	}
	return secrets
}

// Credential returns a header's value without a leading scheme such as "Bearer".
func Credential(value string) string {
	if scheme, rest, ok := strings.Cut(value, " "); ok && strings.TrimFunc(scheme, unicode.IsLetter) == "" {
		return rest
	}
	return value
}

func encode(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
