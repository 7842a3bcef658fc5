package security

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net/http/httptest"
	"testing"
)

func TestRedactor(t *testing.T) {
	r := Redactor{}.With(`p<a/s s"word`, "", "ant", "ant-and-bee")
	for text, want := range map[string]string{
		`xp<a/s s"wordx`:         "x***x",
		`"p\u003ca/s s\"word"`:   `"***"`,
		`"p<a\/s s\"word"`:       `"***"`,
		`p&lt;a/s s&#34;word`:    "***",
		`?a=p%3Ca%2Fs+s%22word`:  "?a=***",
		`/p%3Ca%2Fs%20s%22word/`: "/***/",
		"ant wants ant-and-bee":  "*** wants ***",
		`%20ant \nant \u003cant`: `%20*** \n*** \u003c***`,
		"nothing":                "nothing",
	} {
		if got := r.Text(text); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
	if got := r.AtLeast(4).Text("ant ant-and-bee"); got != "ant ***" {
		t.Errorf("got %s", got)
	}
}

func TestServerAsksForClientCertificatesOnlyWithACA(t *testing.T) {
	source := httptest.NewTLSServer(nil)
	defer source.Close()
	pair := source.TLS.Certificates[0]
	der, err := x509.MarshalPKCS8PrivateKey(pair.PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	cert := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: pair.Certificate[0]})
	key := pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})
	for block, want := range map[*TLS]tls.ClientAuthType{
		{Cert: cert, Key: key}:                             tls.NoClientCert,
		{Cert: cert, Key: key, CA: cert}:                   tls.RequireAndVerifyClientCert,
		{Cert: cert, Key: key, CA: cert, SkipVerify: true}: tls.NoClientCert,
	} {
		if config, err := block.Server(); err != nil || config.ClientAuth != want {
			t.Errorf("want %v, got the error %v or another demand", want, err)
		}
	}
	if _, err := new(TLS).Server(); err == nil {
		t.Error("a listener without a certificate was accepted")
	}
}

func TestRedactorKeepsTheShapeOfJSON(t *testing.T) {
	r := Redactor{}.With("index", "true", "2010", "exception", "long-token")
	for text, want := range map[string]string{
		`{"index" : true,"n":2010}`:               `{"index" : true,"n":2010}`,
		`{"type":"parsing_exception"}`:            `{"type":"parsing_exception"}`,
		`{"a":"is \"index\": true","b":["2010"]}`: `{"a":"is \"***\": ***","b":["***"]}`,
		`{"long-token":"exception \`:              `{"***":"*** \`,
	} {
		if got := string(r.JSON([]byte(text))); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}
