package e2e

import (
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/test/internal/apptest"
)

const writtenKeys = `auth {; aws {; access_key_id = "AKIDEXAMPLE"; secret_access_key = "the-secret-key"; session_token = "the-session-token"; }; }`

func toBucket(t *testing.T, server *receiver, options string) *apptest.Pipeline {
	return sendingTo(t, "s3", fmt.Sprintf(`bucket = "logs"; endpoint = %q; %s; %s`, server.URL, writtenKeys, options))
}

func s3Error(code, message string) string {
	return fmt.Sprintf("<Error><Code>%s</Code><Message>%s</Message></Error>", code, message)
}

func TestS3StoresAnObjectForEachPrefix(t *testing.T) {
	t.Parallel()
	server := newReceiver(t, nil)
	p := toBucket(t, server, `prefix = "in/%{app}/"; max_prefixes = 4; codec "line" { format = "%{n}" }`)
	var in strings.Builder
	for n, app := range []any{oddText, "b", oddText, nil, "../../other", strings.Repeat("x", 1024), "one too many"} {
		in.WriteString(jsonOf(map[string]any{"n": n, "app": app, "@timestamp": "2026-11-03T07:15:02Z"}) + "\n")
	}
	p.Run(in.String(), asOneBatch()...).Want(0)

	objects := map[string]string{}
	for _, h := range server.requests() {
		folder, name := path.Split(h.URL.Path)
		unpacked, err := gzip.NewReader(strings.NewReader(h.body))
		if err != nil || h.Method != http.MethodPut || !strings.HasPrefix(name, "20261103T071502Z-") || !strings.HasSuffix(name, ".log.gz") {
			t.Fatal(h.Method, name, err)
		}
		text, _ := io.ReadAll(unpacked)
		objects[folder] = string(text)
		if !strings.Contains(h.Header.Get("Authorization"), "/us-east-1/s3/aws4_request") {
			t.Errorf("it is signed as %q", h.Header.Get("Authorization"))
		}
	}
	wantSame(t, "objects", objects, map[string]string{"/logs/in/" + oddText + "/": "0\n2\n", "/logs/in/b/": "1\n"})
	wantSame(t, "dead letters", lettersOf(t, p), "[3! 4! 5! 6!]")
}

func TestS3RetriesOverwriteAndFollowTheServersClock(t *testing.T) {
	t.Parallel()
	serverTime := time.Now().Add(3 * time.Hour).UTC()
	server := newReceiver(t, func(index int, h *hit, header http.Header) (int, string) {
		header.Set("Date", serverTime.Format(http.TimeFormat))
		signed, _ := time.Parse("20060102T150405Z", h.Header.Get("X-Amz-Date"))
		switch {
		case serverTime.Sub(signed).Abs() > 15*time.Minute:
			return 403, s3Error("RequestTimeTooSkewed", "x-amz-security-token:"+h.Header.Get("X-Amz-Security-Token"))
		case index == 1:
			return 503, s3Error("SlowDown", "Please reduce your request rate.")
		}
		return 200, ""
	})
	in, _ := numberedEvents(10)
	log := toBucket(t, server, `retry { on_exhausted = "drop" }`).Run(in).Want(0).Stderr
	requests := server.requests()
	wantSame(t, "statuses", []int{requests[0].status, requests[1].status, requests[2].status, len(requests)}, []int{403, 503, 200, 3})
	wantSame(t, "the retry's name", requests[2].URL.Path, requests[0].URL.Path)
	if strings.Contains(log, "the-session-token") || !strings.Contains(log, "x-amz-security-token:***") {
		t.Errorf("the token is not blanked\n%s", log)
	}
}

func TestS3OverwritesItsObjectAfterAKill(t *testing.T) {
	t.Parallel()
	answered := make(chan struct{})
	arrived := make(chan string, 1)
	server := newReceiver(t, func(index int, h *hit, _ http.Header) (int, string) {
		if index == 0 {
			arrived <- h.URL.Path
			<-answered
		}
		return 200, ""
	})
	p := toBucket(t, server, `compression = "none"; codec "line" { format = "%{n}" }; buffer { batch_delay = "10ms" }`)
	process := p.Start(asOneBatch()[:2]...)
	process.Send(`{"n":0}` + "\n")
	first := <-arrived
	process.Kill()
	close(answered)
	p.Run(`{"n":1}`).Want(0)

	objects := map[bool]string{}
	for _, h := range server.requests()[1:] {
		objects[h.URL.Path == first] += h.body
	}
	wantSame(t, "objects, by whether they have the first name", objects, map[bool]string{true: "0\n", false: "1\n"})
}

func TestAWSCredentialsComeFromTheUsualChainOnlyWhenNeeded(t *testing.T) {
	t.Parallel()
	provider := newReceiver(t, func(int, *hit, http.Header) (int, string) {
		return 200, `{"AccessKeyId":"AKIDCONTAINER","SecretAccessKey":"container-secret","Token":"container-token","Expiration":"2999-01-01T00:00:00Z"}`
	})
	server := newReceiver(t, func(index int, h *hit, _ http.Header) (int, string) {
		if index == 0 {
			return 403, "The security token included in the request is expired: " + h.Header.Get("X-Amz-Security-Token")
		}
		return 200, `{"errors":false,"items":[{"index":{"status":201}}]}`
	})
	p := sendingTo(t, "elasticsearch", fmt.Sprintf(`hosts = [%q]; auth {; aws {; service = "es"; region = "eu-west-1"; }; }`, server.URL))
	p.WriteFile("test.hcl", "test \"t\" {\ninput = [{}]\nexpect = [{}]\n}")
	p.Env = append(p.Env, "AWS_CONTAINER_CREDENTIALS_FULL_URI="+provider.URL)
	p.Command("check", p.Dir).Want(0)
	p.Command("test", p.Dir).Want(0)
	wantSame(t, "lookups by check and test", len(provider.requests()), 0)

	log := p.Run("{}").Want(0).Stderr
	signature := server.requests()[1].Header.Get("Authorization")
	if !strings.Contains(signature, "Credential=AKIDCONTAINER/") || !strings.Contains(signature, "/eu-west-1/es/aws4_request") || strings.Contains(log, "container-token") {
		t.Errorf("it is signed as %q\n%s", signature, log)
	}
	wantSame(t, "lookups, with one after the expiry", len(provider.requests()), 2)
}

func TestAWSSettingsThatAreRefused(t *testing.T) {
	t.Parallel()
	const url = `url = "http://127.0.0.1:1"; `
	for _, c := range [][3]string{
		{"http", url + "auth {; aws {}; }", "needs a service and a region"},
		{"http", url + `auth {; aws {; service = "s3"; region = "eu-west-1"; }; }`, "only for a plugin that is granted a bucket"},
		{"http", url + `auth {; bearer = "x"; aws {}; }`, "give only one of"},
		{"s3", `bucket = "logs"; region = "eu-west-1"`, "must be signed"},
		{"s3", `bucket = "logs"; auth {; aws {}; }`, "needs a region, or an endpoint"},
		{"s3", `bucket = "s3://logs/in"; endpoint = "127.0.0.1:1"`, "a bucket's name alone"},
		{"s3", `bucket = "logs"; region = "x.example/"`, "must be a region"},
		{"s3", `bucket = "logs"; endpoint = "127.0.0.1:1"; auth {; aws { service = "sts" }; }`, "another service or region"},
		{"s3", `bucket = "logs"; endpoint = "127.0.0.1:1"; auth {; aws { access_key_id = "x" }; }`, "needs both"},
	} {
		p := sendingTo(t, c[0], c[1])
		if log := p.Command("check", p.Dir).Want(2).Stderr; !strings.Contains(log, c[2]) {
			t.Errorf("%s gave %s", c[1], log)
		}
	}
}
