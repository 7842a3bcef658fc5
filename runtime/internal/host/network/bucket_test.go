package network

import (
	"strings"
	"testing"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/host/grant"
)

func TestABucketIsGrantedOnlyForStoringObjects(t *testing.T) {
	bucket := grant.Bucket{Name: "logs", Endpoint: "http://127.0.0.1:1"}
	client, err := New(Settings{Grants: grant.Set{Bucket: bucket, Grants: []grant.Grant{{Kind: abi.GrantS3Bucket, Target: bucket.URL()}}}})
	if err != nil {
		t.Fatal(err)
	}
	prepared, err := client.Prepare(Request{Method: "PUT", URL: "s3://logs/a b/é+%3F=%25", Headers: []Header{{"X-Amz-Meta-A", "1"}}})
	if err != nil || prepared.url.String() != "http://127.0.0.1:1/logs/a%20b/%C3%A9%2B%3F%3D%25" {
		t.Errorf("got %v, %v", prepared, err)
	}
	for _, request := range []string{
		"PUT s3://other/key", "PUT s3://logs", "PUT s3://logs//", "PUT s3://logs/key?acl", "PUT s3://logs/../other/key", "PUT s3://logs/%2E%2E%2Fother/key",
		`PUT s3://logs/..\other`, "PUT http://127.0.0.1:1/logs/key", "GET s3://logs/key", "DELETE s3://logs/key",
		"PUT s3://logs/key X-Amz-Copy-Source", "PUT s3://logs/key x-amz-acl", "PUT s3://logs/key X-Amz-Grant-Read",
	} {
		parts := strings.Fields(request + " Accept")
		if _, err := client.Prepare(Request{Method: parts[0], URL: parts[1], Headers: []Header{{parts[2], "x"}}}); err == nil {
			t.Errorf("%s is allowed", request)
		}
	}
}

func TestBucketURLs(t *testing.T) {
	for bucket, want := range map[grant.Bucket]string{
		{Name: "logs", Region: "eu-west-1"}:    "https://logs.s3.eu-west-1.amazonaws.com",
		{Name: "my.logs", Region: "eu-west-1"}: "https://s3.eu-west-1.amazonaws.com/my.logs",
		{Name: "logs", Region: "cn-north-1"}:   "https://logs.s3.cn-north-1.amazonaws.com.cn",
	} {
		if got := bucket.URL(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
