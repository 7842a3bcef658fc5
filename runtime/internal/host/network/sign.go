package network

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/host/grant"
	"github.com/wasmpipe/wasmpipe/runtime/internal/security"
)

const (
	s3Service = "s3"
	// maxSkew is within the five minutes by which services let a signature's time be off.
	maxSkew = 4 * time.Minute
	// expiryWindow renews temporary credentials before a request can outlast them.
	expiryWindow = 5 * time.Minute
)

// signer signs requests with AWS Signature Version 4. It is safe for concurrent use.
type signer struct {
	settings security.AWS
	v4       *v4.Signer
	// skew is how far the server's clock is ahead, in nanoseconds.
	skew atomic.Int64

	mu sync.Mutex
	// cache is nil until the first request, so that checking a configuration looks for no credentials.
	cache *aws.CredentialsCache
}

func newSigner(settings security.AWS, grants grant.Set) (*signer, error) {
	hasBucket := grants.Has(abi.GrantS3Bucket)
	if hasBucket {
		settings.Service = cmp.Or(settings.Service, s3Service)
		settings.Region = cmp.Or(settings.Region, grants.Bucket.Region)
	}
	switch {
	case settings.Service == "" || settings.Region == "":
		return nil, errors.New(`the aws block needs a service and a region, such as "es" and "eu-west-1"`)
	case hasBucket && (settings.Service != s3Service || settings.Region != grants.Bucket.Region):
		return nil, errors.New("the aws block names another service or region than the bucket's; remove them from it")
	case strings.HasPrefix(settings.Service, s3Service) && (!hasBucket || grants.Has(abi.GrantHTTP)):
		return nil, errors.New("requests are signed for S3 only for a plugin that is granted a bucket and no other URL, such as the s3 output")
	}
	options := func(o *v4.SignerOptions) { o.DisableURIPathEscaping = hasBucket } // S3 alone takes the path as it is
	return &signer{settings: settings, v4: v4.NewSigner(options)}, nil
}

func (s *signer) credentials(ctx context.Context) (*aws.CredentialsCache, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.cache != nil {
		return s.cache, nil
	}
	a := &s.settings
	if a.AccessKeyID != "" {
		s.cache = aws.NewCredentialsCache(credentials.NewStaticCredentialsProvider(a.AccessKeyID, a.SecretAccessKey, a.SessionToken))
		return s.cache, nil
	}
	renewEarly := func(o *aws.CredentialsCacheOptions) { o.ExpiryWindow = expiryWindow }
	found, err := config.LoadDefaultConfig(ctx, config.WithRegion(a.Region), config.WithSharedConfigProfile(a.Profile), config.WithCredentialsCacheOptions(renewEarly))
	if err != nil {
		return nil, err
	}
	s.cache = aws.NewCredentialsCache(found.Credentials, renewEarly)
	return s.cache, nil
}

// sign adds the signature's headers to a request, and returns the secrets that it used.
func (s *signer) sign(request *http.Request, body []byte) (secrets []string, err error) {
	ctx := request.Context()
	var keys aws.Credentials
	cache, err := s.credentials(ctx)
	if err == nil {
		keys, err = cache.Retrieve(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("finding AWS credentials: %w", err)
	}
	digest := sha256.Sum256(body)
	payload := hex.EncodeToString(digest[:])
	request.Header = request.Header.Clone()
	request.Header.Set("X-Amz-Content-Sha256", payload)
	now := time.Now().Add(time.Duration(s.skew.Load()))
	err = s.v4.SignHTTP(ctx, keys, request, payload, s.settings.Service, s.settings.Region, now)
	_, signature, _ := strings.Cut(request.Header.Get("Authorization"), "Signature=")
	return []string{keys.SecretAccessKey, keys.SessionToken, signature}, err
}

// learnFrom mends, for the next request, a clock or credentials that a refusal shows to be wrong.
func (s *signer) learnFrom(raw *http.Response, body []byte) {
	if raw.StatusCode != http.StatusForbidden && raw.StatusCode != http.StatusBadRequest {
		return
	}
	if date, err := http.ParseTime(raw.Header.Get("Date")); err == nil {
		skew := time.Until(date)
		if (skew - time.Duration(s.skew.Load())).Abs() > maxSkew {
			s.skew.Store(int64(skew))
		}
	}
	if bytes.Contains(bytes.ToLower(body), []byte("expired")) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.cache = nil
	}
}
