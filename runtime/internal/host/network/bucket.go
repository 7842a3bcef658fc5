package network

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/aws/smithy-go/encoding/httpbinding"

	"github.com/wasmpipe/wasmpipe/runtime/internal/host/grant"
)

const (
	objectScheme = "s3://"
	maxKeyBytes  = 1024
)

// objectHeaders begin the x-amz- headers that only describe the object. Others could copy, or change who has access.
var objectHeaders = []string{"x-amz-meta-", "x-amz-storage-class", "x-amz-server-side-encryption", "x-amz-checksum-"}

// objectURL returns the HTTP URL for a request to s3://BUCKET/KEY, which may do nothing but store that object.
func objectURL(bucket grant.Bucket, r *Request) (string, error) {
	name, escaped, _ := strings.Cut(strings.TrimPrefix(r.URL, objectScheme), "/")
	if name != bucket.Name || name == "" {
		return "", fmt.Errorf("the bucket %.70q: %w", name, grant.ErrDenied)
	}
	key, err := url.PathUnescape(escaped)
	switch {
	case !strings.EqualFold(r.Method, http.MethodPut):
		return "", errors.New("a bucket is granted only for PUT")
	case err != nil || strings.ContainsAny(escaped, "?#"):
		return "", errors.New("an object's key must be percent-encoded, and its URL cannot have a query")
	case strings.Trim(key, "/") == "" || len(key) > maxKeyBytes:
		return "", fmt.Errorf("an object's key must have from 1 to %d bytes", maxKeyBytes)
	case slices.ContainsFunc(strings.FieldsFunc(key, isSlash), func(part string) bool { return part == "." || part == ".." }):
		return "", fmt.Errorf("the key %q has . or .. as a part, which servers may take for another folder", key)
	}
	for _, h := range r.Headers {
		name := strings.ToLower(h.Name)
		isAllowed := slices.ContainsFunc(objectHeaders, func(start string) bool { return strings.HasPrefix(name, start) })
		if strings.HasPrefix(name, "x-amz-") && !isAllowed {
			return "", fmt.Errorf("the header %.60s is not allowed in a request to a bucket", name)
		}
	}
	return bucket.URL() + "/" + httpbinding.EscapePath(key, false), nil
}

func isSlash(r rune) bool { return r == '/' || r == '\\' }
