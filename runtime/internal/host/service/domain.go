package service

import (
	"strings"

	"golang.org/x/net/idna"
	"golang.org/x/net/publicsuffix"
)

// maxDomainBytes allows for 253 characters of any script.
const maxDomainBytes = 1024

func findSuffixes(s *Session, r request) error {
	for names := r.array(); names.more(); {
		name := names.view()
		s.reply.Int(int64(suffixLabels(name)))
		s.spend(10 * (editWork + len(name)))
		s.checkReply()
	}
	return nil
}

// suffixLabels returns how many labels of a name are its public suffix, or 0 if no rule covers it.
func suffixLabels(name string) int {
	if len(name) > maxDomainBytes {
		return 0
	}
	ascii, err := idna.Punycode.ToASCII(strings.ToLower(name))
	if err != nil {
		return 0
	}
	suffix, isICANN := publicsuffix.PublicSuffix(ascii)
	labels := strings.Count(suffix, ".") + 1
	if labels == 1 && !isICANN {
		return 0
	}
	return labels
}
