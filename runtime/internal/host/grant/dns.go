package grant

import (
	"errors"
	"net"
	"net/netip"
	"slices"
	"strings"

	"github.com/wasmpipe/wasmpipe/abi"
)

func (s *Set) addNameServer(value string) error {
	value = strings.TrimSpace(value)
	if _, err := netip.ParseAddr(value); err == nil || !strings.Contains(value, ":") {
		value = net.JoinHostPort(value, "53")
	}
	address, err := Address(value)
	if err != nil {
		return errors.New("it must be a name server's address, with a port unless that is 53, and cannot hold %{...}")
	}
	if g := (Grant{Kind: abi.GrantDNS, Target: address}); !slices.Contains(s.Grants, g) {
		s.Grants = append(s.Grants, g)
	}
	return nil
}

// NameServers returns the host:port of each granted name server, in the order written.
func (s *Set) NameServers() (addresses []string) {
	for _, g := range s.Grants {
		if g.Kind == abi.GrantDNS {
			addresses = append(addresses, g.Target)
		}
	}
	return addresses
}
