package grant

import (
	"slices"
	"strings"

	"github.com/wasmpipe/wasmpipe/abi"
)

// Servers returns the Address of each Kafka server in values, which may each name several, with commas.
func Servers(values ...string) (addresses []string, err error) {
	for text := range strings.SplitSeq(strings.Join(values, ","), ",") {
		if strings.TrimSpace(text) == "" {
			continue
		}
		address, err := Address(text)
		if err != nil {
			return nil, err
		}
		addresses = append(addresses, address)
	}
	if len(addresses) == 0 {
		return nil, errBadAddress
	}
	return addresses, nil
}

func (s *Set) addServers(value string) error {
	addresses, err := Servers(value)
	for _, address := range addresses {
		if g := (Grant{Kind: abi.GrantKafka, Target: address}); !slices.Contains(s.Grants, g) {
			s.Grants = append(s.Grants, g)
		}
	}
	return err
}
