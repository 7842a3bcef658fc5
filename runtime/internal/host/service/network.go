package service

import (
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/host/grant"
	"github.com/wasmpipe/wasmpipe/runtime/internal/host/network"
	"github.com/wasmpipe/wasmpipe/runtime/internal/host/wire"
)

const (
	maxResponseBytes = 16 << 20
	// These limit the requests between two retry waits. They are enough to halve a batch
	// down to single events twice, but only a few may fail, to spare a peer that is in trouble.
	baseRequests, requestsPerEvent = 64, 4
	maxFailedRequests              = 32
)

var errNoNetwork = fmt.Errorf("the network: %w", grant.ErrDenied)

// traffic counts a call's requests since its last retry wait.
type traffic struct{ requests, failed, questions int }

// admit is countRequest for a service that needs the network client.
func (s *Session) admit() error {
	if s.plugin.Network == nil {
		return failure{errNoNetwork, abi.FailureRefused}
	}
	return s.countRequest()
}

// countRequest counts a request, if it may be made now.
func (s *Session) countRequest() error {
	switch {
	case s.isIdle():
		return errNotNow
	case s.traffic.failed >= maxFailedRequests:
		return fmt.Errorf("%d requests have failed without a retry wait, which is the limit", s.traffic.failed)
	case s.traffic.requests >= baseRequests+requestsPerEvent*s.call.Given:
		return fmt.Errorf("%d requests were made without a retry wait, which is the limit for this batch", s.traffic.requests)
	}
	s.traffic.requests++
	return nil
}

// networkFailure gives an error its code, and counts it if the peer caused it.
func (s *Session) networkFailure(err error) error {
	if err == nil {
		return nil
	}
	if errors.As(err, new(network.Refusal)) {
		return failure{err, abi.FailureRefused}
	}
	s.traffic.failed++
	if errors.Is(err, network.ErrTimeout) {
		return failure{err, abi.FailureTimeout}
	}
	if errors.As(err, new(network.Unreachable)) {
		return failure{err, abi.FailureUnreachable}
	}
	return err
}

func httpRequest(s *Session, r request) error {
	if err := s.admit(); err != nil {
		return err
	}
	policy := s.policy()
	asked := network.Request{
		Method: r.text(), URL: r.text(), Headers: s.headersOf(r.array()),
		Timeout: policy.RequestTimeout, MaxResponse: min(maxResponseBytes, s.plugin.Budget/4),
	}
	parts := r.array()
	asked.Compression = compressionOf(&r)
	if _, isOneRun := s.soleRange(parts); isOneRun || asked.Compression != abi.CompressionNone {
		asked.Body = s.bodyOf(parts)
	} else {
		// It is joined where it will be sent from, which saves a copy.
		asked.Body = s.appendBody(network.EmptyBody(), parts)
		asked.GivesBody = true
	}
	prepared, err := s.plugin.Network.Prepare(asked)
	var response *network.Response
	if err == nil {
		err = s.wait(func() (err error) {
			response, err = prepared.Send(s.ctx)
			return err
		})
	}
	if err != nil {
		return s.networkFailure(err)
	}
	if status := response.Status; status >= http.StatusInternalServerError || policy.Retryable(status) ||
		status == http.StatusUnauthorized || status == http.StatusForbidden {
		s.traffic.failed++
	}
	if response.RetryAfter > 0 && s.call.Attempts != nil {
		s.call.Attempts.NotBefore(time.Now().Add(response.RetryAfter))
	}

	s.reply.Int(int64(response.Status))
	mark := s.reply.Begin(abi.Object)
	for _, h := range response.Headers {
		s.reply.String(h.Name)
		s.reply.String(wire.Text([]byte(h.Value)))
	}
	s.reply.End(mark)
	s.reply.Value(abi.Value{Kind: abi.Bytes, Data: response.Body})
	s.reply.Bool(response.Truncated)
	s.reply.String(prepared.ShownURL())
	return nil
}

// compressionOf reads the bool gzip, and the name that may follow to take its place.
func compressionOf(r *request) abi.Compression {
	isGzip := r.bool()
	if r.more() {
		return abi.Compression(r.text())
	}
	if isGzip {
		return abi.CompressionGzip
	}
	return abi.CompressionNone
}

// headersOf stops reading once the headers are too large to be sent.
func (s *Session) headersOf(r request) (headers []network.Header) {
	for size := 0; r.more() && size <= network.MaxHeadBytes; {
		name := r.text()
		var value []byte
		for parts := r.array(); parts.more() && len(value) <= network.MaxHeadBytes; {
			if part := parts.next(); part.Kind == abi.String {
				value = append(value, part.Data...)
			} else {
				value = append(value, lookupAs[secret](s, part, "a secret")...)
			}
		}
		headers = append(headers, network.Header{Name: name, Value: string(value)})
		// An empty name counts as one byte, or endless empty headers would never reach the limit.
		size += max(len(name), 1) + len(value)
	}
	return headers
}

func writeTCP(s *Session, r request) error {
	if err := s.admit(); err != nil {
		return err
	}
	address := r.text()
	body := s.bodyOf(r.array())
	return s.networkFailure(s.wait(func() error {
		return s.plugin.Network.WriteTCP(s.ctx, address, body, s.policy().RequestTimeout)
	}))
}
