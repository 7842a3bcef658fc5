package geoip

import (
	"net/netip"
	"strconv"
	"strings"
)

// parseAddress takes text that the host has found to be an address.
func parseAddress(text []byte) netip.Addr {
	bare, _, _ := strings.Cut(strings.Trim(string(text), "[]"), "%")
	address, _ := netip.ParseAddr(bare)
	return address.Unmap()
}

// spellAddress is spell for text, which it returns as it is if that is a plain IPv4 address.
func spellAddress(text []byte) []byte {
	for _, c := range text {
		if c < '.' || c > '9' {
			return []byte(spell(parseAddress(text)))
		}
	}
	return text
}

// spell writes all eight groups of an IPv6 address, as Logstash does.
func spell(address netip.Addr) string {
	if address.Is4() {
		return address.String()
	}
	raw := address.As16()
	var text []byte
	for i := 0; i < len(raw); i += 2 {
		text = strconv.AppendUint(append(text, ':'), uint64(raw[i])<<8|uint64(raw[i+1]), 16)
	}
	return string(text[1:])
}
