// Package dns asks given name servers about many names side by side. Unlike Go's
// resolver, it reads none of the system's files and asks no other server.
package dns

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/dns/dnsmessage"
	"golang.org/x/net/idna"

	"github.com/wasmpipe/wasmpipe/abi"
)

// maxInFlight is how many questions of one Lookup wait for an answer at a time. Each takes a socket.
const maxInFlight = 64

// Query is how to ask.
type Query struct {
	// Servers are host:port, and are asked in turn until one answers.
	Servers []string
	Type    dnsmessage.Type
	// Timeout is for one server's answer to one question.
	Timeout time.Duration
	// Rounds is how often each server may be asked.
	Rounds int
}

// ParseType knows A, AAAA, PTR and TXT.
func ParseType(name string) (dnsmessage.Type, bool) {
	t, ok := map[string]dnsmessage.Type{"A": dnsmessage.TypeA, "AAAA": dnsmessage.TypeAAAA, "PTR": dnsmessage.TypePTR, "TXT": dnsmessage.TypeTXT}[name]
	return t, ok
}

// Answer is what became of one question.
type Answer struct {
	// Status is StatusNoMatch if the name has no such record or no server would say, and StatusTimeout if none answered.
	Status  abi.Status
	Records []string
}

// Lookup returns an answer for each subject, which is a name or, for PTR, an address.
func (q Query) Lookup(ctx context.Context, subjects []string) []Answer {
	answers := make([]Answer, len(subjects))
	next := make(chan int)
	var askers sync.WaitGroup
	for range min(len(subjects), maxInFlight) {
		askers.Go(func() {
			for i := range next {
				answers[i] = q.resolve(ctx, subjects[i])
			}
		})
	}
	for i := range subjects {
		next <- i
	}
	close(next)
	askers.Wait()
	return answers
}

func (q Query) resolve(ctx context.Context, subject string) Answer {
	request, err := q.request(subject)
	if err != nil {
		return Answer{Status: abi.StatusNoMatch}
	}
	status := abi.StatusTimeout
	for round := 0; round < q.Rounds && status == abi.StatusTimeout && ctx.Err() == nil; round++ {
		for _, server := range q.Servers {
			response, err := exchange(ctx, server, request, q.Timeout)
			if err != nil {
				continue
			}
			status = abi.StatusNoMatch
			if response.RCode == dnsmessage.RCodeSuccess || response.RCode == dnsmessage.RCodeNameError {
				return q.answerOf(response)
			}
		}
	}
	return Answer{Status: status}
}

func (q Query) request(subject string) (*dnsmessage.Message, error) {
	text, err := q.nameOf(subject)
	if err != nil {
		return nil, err
	}
	name, err := dnsmessage.NewName(text)
	if err != nil {
		return nil, err
	}
	request := &dnsmessage.Message{
		Header:    dnsmessage.Header{RecursionDesired: true},
		Questions: []dnsmessage.Question{{Name: name, Type: q.Type, Class: dnsmessage.ClassINET}},
	}
	_, err = request.Pack()
	return request, err
}

// nameOf returns the name to ask about, in ASCII and with its final dot.
func (q Query) nameOf(subject string) (string, error) {
	const maxSubjectBytes = 1024
	if subject == "" || len(subject) > maxSubjectBytes {
		return "", errors.New("not a name")
	}
	if q.Type != dnsmessage.TypePTR {
		name, err := idna.Punycode.ToASCII(strings.ToLower(subject))
		return strings.TrimSuffix(name, ".") + ".", err
	}
	address, err := netip.ParseAddr(subject)
	address = address.Unmap()
	var name strings.Builder
	for _, b := range slices.Backward(address.AsSlice()) {
		if address.Is4() {
			name.WriteString(strconv.Itoa(int(b)) + ".")
		} else {
			name.WriteString(strconv.FormatInt(int64(b&15), 16) + "." + strconv.FormatInt(int64(b>>4), 16) + ".")
		}
	}
	if address.Is4() {
		return name.String() + "in-addr.arpa.", err
	}
	return name.String() + "ip6.arpa.", err
}

// answerOf takes every record of the type, since the server has followed any aliases.
func (q Query) answerOf(response *dnsmessage.Message) Answer {
	var records []string
	for _, resource := range response.Answers {
		if resource.Header.Type != q.Type {
			continue
		}
		switch body := resource.Body.(type) {
		case *dnsmessage.AResource:
			records = append(records, net.IP(body.A[:]).String())
		case *dnsmessage.AAAAResource:
			records = append(records, netip.AddrFrom16(body.AAAA).String())
		case *dnsmessage.TXTResource:
			records = append(records, strings.Join(body.TXT, ""))
		case *dnsmessage.PTRResource:
			name := strings.TrimSuffix(body.PTR.String(), ".")
			if decoded, err := idna.Punycode.ToUnicode(name); err == nil {
				name = decoded
			}
			records = append(records, name)
		}
	}
	if len(records) == 0 {
		return Answer{Status: abi.StatusNoMatch}
	}
	return Answer{abi.StatusOK, records}
}
