//go:build integration && unix

package integration

import (
	"crypto/sha256"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/smithy-go/encoding/httpbinding"
)

const s3KeyID, s3Secret = "example-key-id", "example-secret"

// startSeaweed starts an S3 server that checks signatures, and has the bucket logs.
func startSeaweed(t *testing.T) server {
	binary := install(t, "conda", "seaweedfs") + "/bin/weed"
	ports := freePorts(t, 8)
	s := server{daemon: newDaemon(t), url: fmt.Sprint("http://127.0.0.1:", ports[6])}
	s.writeFile("s3.json", fmt.Sprintf(`{"identities":[{"name":"test","credentials":[{"accessKey":%q,"secretKey":%q}],"actions":["Admin"]}]}`, s3KeyID, s3Secret))
	command := []string{
		binary, "server", "-dir=" + s.dir, "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-s3", "-s3.config=" + s.path("s3.json"),
		"-s3.port.iceberg=0", "-master.volumeSizeLimitMB=64", "-volume.max=32", "-volume.minFreeSpace=0", "-volume.preStopSeconds=0",
		"-filer.localSocket=" + s.path("filer.sock"), "-s3.localSocket=" + s.path("s3.sock"),
	}
	for i, part := range []string{"master", "volume", "filer", "s3"} {
		command = append(command, fmt.Sprintf("-%s.port=%d", part, ports[2*i]), fmt.Sprintf("-%s.port.grpc=%d", part, ports[2*i+1]))
	}
	s.start = func() { s.daemon.start(func() bool { return answers(s.url) }, nil, command...) }
	s.start()
	s.askS3(t, http.MethodPut, "/logs", "").Body.Close()
	return s
}

func (s server) askS3(t *testing.T, method, key, query string) *http.Response {
	request, err := http.NewRequest(method, s.url+httpbinding.EscapePath(key, false)+query, nil)
	must(t, err)
	payload := fmt.Sprintf("%x", sha256.Sum256(nil))
	request.Header.Set("X-Amz-Content-Sha256", payload)
	signer := v4.NewSigner(func(o *v4.SignerOptions) { o.DisableURIPathEscaping = true })
	must(t, signer.SignHTTP(t.Context(), aws.Credentials{AccessKeyID: s3KeyID, SecretAccessKey: s3Secret}, request, payload, "s3", "us-east-1", time.Now()))
	response, err := http.DefaultClient.Do(request)
	must(t, err)
	if response.StatusCode != http.StatusOK {
		t.Fatalf("%s %s: %s", method, key, response.Status)
	}
	return response
}

func (s server) keys(t *testing.T) (keys []string) {
	response := s.askS3(t, http.MethodGet, "/logs", "?list-type=2&encoding-type=url")
	defer response.Body.Close()
	var list struct {
		Contents    []struct{ Key string }
		IsTruncated bool
	}
	must(t, xml.NewDecoder(response.Body).Decode(&list))
	if list.IsTruncated {
		t.Fatal("there are over a thousand objects")
	}
	for _, object := range list.Contents {
		key, err := url.QueryUnescape(object.Key)
		must(t, err)
		keys = append(keys, key)
	}
	return keys
}

func s3Output(s server, secret, options string) string {
	return fmt.Sprintf(`output "s3" {
		id       = "out"
		bucket   = "logs"
		endpoint = %q
		auth {
			aws {
				access_key_id     = %q
				secret_access_key = %q
			}
		}
		%s
	}`, s.url, s3KeyID, secret, options)
}

func TestSeaweedFS(t *testing.T) {
	s := startSeaweed(t)

	p := app.Pipeline(t, fmt.Sprintf("pipeline \"main\" {\ninput \"stdin\" {}\n%s\n}", s3Output(s, "another-secret", `retry { on_exhausted = "dead_letter" }`)))
	p.Run("one").Want(0)
	if letters := p.DeadLetters(); len(letters) != 1 || !strings.Contains(letters[0].Reason, "SignatureDoesNotMatch") {
		t.Fatalf("a wrong secret left %+v", letters)
	}

	sendThroughRestart(t, s, s3Output(s, s3Secret, "prefix = \"%{app}/\"\ncompression = \"zstd\"\nbuffer { batch_events = 20000 }"))
	apps, found := map[int]string{}, 0
	for _, key := range s.keys(t) {
		response := s.askS3(t, http.MethodGet, "/logs/"+key, "")
		for line := range strings.Lines(decompress(t, "zstd", response.Body)) {
			var e struct{ N int }
			must(t, json.Unmarshal([]byte(line), &e))
			// SeaweedFS stores a backslash in a key as a slash.
			apps[e.N] = strings.Replace(path.Dir(key), " / ", ` \ `, 1)
			found++
		}
		response.Body.Close()
	}
	wantAll(t, apps, found)
	if found != eventsThroughRestart {
		t.Errorf("retries did not overwrite their objects: there are %d events", found)
	}
}
