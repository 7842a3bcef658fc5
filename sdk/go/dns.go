package sdk

import (
	"time"

	"github.com/wasmpipe/wasmpipe/abi"
)

// DNSQuery is how to ask the name servers that an option grants, which are tried in their order.
type DNSQuery struct {
	// Type is A, AAAA, PTR or TXT.
	Type string
	// Timeout is for one server's answer.
	Timeout time.Duration
	// Rounds is how often each server may be asked, from 1 to 10.
	Rounds int
}

// DNSAnswer is what became of one question. It lasts until the plugin returns.
type DNSAnswer struct {
	// Status is StatusOK, StatusNoMatch or StatusTimeout.
	Status Status
	// Records is an array of strings.
	Records Value
}

// Lookup asks about all the subjects side by side. They are names or, for PTR, addresses.
func (q DNSQuery) Lookup(subjects [][]byte) (answers []DNSAnswer, err error) {
	r := newRequest()
	r.String(q.Type)
	r.Int(int64(q.Timeout))
	r.Int(int64(q.Rounds))
	appendTexts(r, subjects)
	reply, err := call(abi.ServiceDNSLookup)
	for len(reply) > 0 {
		answers = append(answers, DNSAnswer{Status(reply.int()), reply.next()})
	}
	return answers, err
}

// SuffixLabels returns how many labels of each name are its suffix by the Public Suffix List:
// 2 for example.co.uk, and 0 for a name that no rule covers.
func SuffixLabels(names [][]byte) []int {
	appendTexts(newRequest(), names)
	labels := make([]int, 0, len(names))
	for reply := mustCall(abi.ServiceDomainSuffix); len(reply) > 0; {
		labels = append(labels, int(reply.int()))
	}
	return labels
}
