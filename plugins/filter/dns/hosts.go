package dns

import (
	"net/netip"
	"strings"

	"github.com/wasmpipe/wasmpipe/plugins/internal/watched"
)

// hostsFile is a file like /etc/hosts. The first line that has a name or an address decides it.
type hostsFile struct {
	file      *watched.File
	addresses map[string]string
	names     map[netip.Addr]string
}

func openHosts(path string) (h *hostsFile, err error) {
	h = new(hostsFile)
	h.file, err = watched.Open(path, 1, watched.Content{Load: h.load})
	return h, err
}

func (h *hostsFile) load(data []byte) error {
	h.addresses = map[string]string{}
	h.names = map[netip.Addr]string{}
	for line := range strings.Lines(strings.TrimPrefix(string(data), "\uFEFF")) {
		line, _, _ = strings.Cut(line, "#")
		words := strings.Fields(line)
		if len(words) < 2 {
			continue
		}
		address, err := netip.ParseAddr(words[0])
		if err != nil {
			continue
		}
		if h.names[address] == "" {
			h.names[address] = words[1]
		}
		for _, name := range words[1:] {
			if name = strings.ToLower(name); h.addresses[name] == "" {
				h.addresses[name] = words[0]
			}
		}
	}
	return nil
}
