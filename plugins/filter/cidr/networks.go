package cidr

import (
	"encoding/binary"
	"math/bits"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

// networks is a set whose cost to search depends on how many prefix lengths it has, not on its size.
type networks struct {
	prefixes map[netip.Prefix]bool
	lengths  []int
}

// addAll skips what is not a network, with a warning, as Logstash does.
func (n *networks) addAll(list, separator string) {
	if n.prefixes == nil {
		n.prefixes = map[netip.Prefix]bool{}
	}
	for text := range strings.SplitSeq(list, separator) {
		prefix, ok := parsePrefix(text)
		text = strings.TrimSpace(text)
		if ok {
			n.prefixes[prefix] = true
			if !slices.Contains(n.lengths, prefix.Bits()) {
				n.lengths = append(n.lengths, prefix.Bits())
			}
		} else if text != "" {
			sdk.Log(sdk.LevelWarn, strconv.Quote(text)+" is not a network, and is skipped")
		}
	}
}

func (n *networks) holds(address netip.Prefix) bool {
	for _, length := range n.lengths {
		if length <= address.Bits() && n.prefixes[netip.PrefixFrom(address.Addr(), length).Masked()] {
			return true
		}
	}
	return false
}

// parsePrefix reads an address, which may be followed by a prefix length or a netmask.
func parsePrefix(text string) (netip.Prefix, bool) {
	text, mask, hasMask := strings.Cut(strings.TrimSpace(text), "/")
	address, err := netip.ParseAddr(strings.TrimSuffix(strings.TrimPrefix(text, "["), "]"))
	length := address.BitLen()
	if hasMask {
		length = maskLength(mask)
	}
	if extra := 128 - 32; address.Is4In6() && length >= extra {
		address, length = address.Unmap(), length-extra
	}
	prefix := netip.PrefixFrom(address.WithZone(""), length).Masked()
	return prefix, err == nil && prefix.IsValid()
}

// maskLength returns -1 for what is neither.
func maskLength(text string) int {
	if length, err := strconv.Atoi(text); err == nil {
		return length
	}
	if mask, err := netip.ParseAddr(text); err == nil && mask.Is4() {
		if word := binary.BigEndian.Uint32(mask.AsSlice()); bits.OnesCount32(word) == bits.LeadingZeros32(^word) {
			return bits.OnesCount32(word)
		}
	}
	return -1
}
