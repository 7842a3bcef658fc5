package security

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
)

// TLS is a tls block. Its zero value verifies against the system's authorities.
type TLS struct {
	// CA, Cert and Key are PEM text.
	CA, Cert, Key []byte
	ServerName    string
	// SkipVerify is verify = false.
	SkipVerify bool
}

// Client returns the settings for connecting to a server. A CA replaces the system's authorities.
func (t *TLS) Client() (*tls.Config, error) {
	authorities, own, err := t.parse()
	if err != nil {
		return nil, err
	}
	return &tls.Config{RootCAs: authorities, Certificates: own, ServerName: t.ServerName, InsecureSkipVerify: t.SkipVerify}, nil
}

// Server returns the settings for listening. With a CA, clients must show a certificate that it signed.
func (t *TLS) Server() (*tls.Config, error) {
	authorities, own, err := t.parse()
	if err != nil {
		return nil, err
	}
	if own == nil {
		return nil, errors.New("a listener needs cert and key")
	}
	config := &tls.Config{ClientCAs: authorities, Certificates: own}
	if authorities != nil && !t.SkipVerify {
		config.ClientAuth = tls.RequireAndVerifyClientCert
	}
	return config, nil
}

func (t *TLS) parse() (authorities *x509.CertPool, own []tls.Certificate, err error) {
	if t.CA != nil {
		authorities = x509.NewCertPool()
		if !authorities.AppendCertsFromPEM(t.CA) {
			return nil, nil, errors.New("ca holds no PEM certificate")
		}
	}
	if (t.Cert == nil) != (t.Key == nil) {
		return nil, nil, errors.New("cert and key go together")
	}
	if t.Cert == nil {
		return authorities, nil, nil
	}
	pair, err := tls.X509KeyPair(t.Cert, t.Key)
	if err != nil {
		return nil, nil, fmt.Errorf("cert and key must be a matching pair in PEM, with no passphrase: %w", err)
	}
	return authorities, []tls.Certificate{pair}, nil
}
