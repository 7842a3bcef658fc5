package input

import (
	"net"
	"strconv"

	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
)

// This file says what each input holds that its replacement would need. See record.Claimant.

func (l *listener) Claims() []record.Claim { return portClaims(record.TCPPort, l.address) }

func (h *httpServer) Claims() (claims []record.Claim) {
	for _, l := range h.listeners {
		claims = append(claims, l.Claims()...)
	}
	return claims
}

func (d *datagrams) Claims() []record.Claim { return portClaims(record.UDPPort, d.address) }

func (s *syslogInput) Claims() (claims []record.Claim) {
	if s.stream != nil {
		claims = s.stream.Claims()
	}
	if s.packets != nil {
		claims = append(claims, s.packets.Claims()...)
	}
	return claims
}

// portClaims leaves the host out, since 0.0.0.0 collides with every other. Port 0 is a new one each time.
func portClaims(kind record.ClaimKind, address string) []record.Claim {
	_, text, _ := net.SplitHostPort(address) // New has checked it
	port, _ := strconv.Atoi(text)
	if port == 0 {
		return nil
	}
	return []record.Claim{{Kind: kind, Name: strconv.Itoa(port)}}
}

func (*stdin) Claims() []record.Claim { return []record.Claim{{Kind: record.Stdin}} }

func (f *fileTailer) Claims() []record.Claim { return f.base.stateClaims() }

func (f *fileReader) Claims() []record.Claim {
	if !f.resume {
		return nil
	}
	return f.stateClaims()
}

func (b *base) stateClaims() []record.Claim {
	return []record.Claim{{Kind: record.SavedState, Name: b.StateDir}}
}

// Claims names the group. A replacement that joined it before the old input had
// committed its last offsets would be given the partitions, and read those messages again.
func (k *kafkaInput) Claims() []record.Claim {
	return []record.Claim{{Kind: record.ConsumerGroup, Name: k.Options.Get("group_id").Text()}}
}
