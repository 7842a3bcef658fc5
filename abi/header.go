package abi

import "strings"

// IsHeaderName reports whether name is a token, as HTTP demands of headers and methods.
func IsHeaderName(name string) bool {
	return name != "" && !strings.ContainsFunc(name, func(r rune) bool {
		return r <= ' ' || r > '~' || strings.ContainsRune(`"(),/:;<=>?@[\]{}`, r)
	})
}

// IsTransportHeader reports whether a header routes or frames a request, so that only the host may set it.
func IsTransportHeader(name string) bool {
	name = strings.ToLower(name)
	switch name {
	case "host", "connection", "keep-alive", "te", "trailer", "transfer-encoding", "upgrade",
		"content-length", "expect", "accept-encoding":
		return true
	}
	return strings.HasPrefix(name, "proxy-")
}
