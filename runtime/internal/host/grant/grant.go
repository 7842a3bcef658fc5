// Package grant works out what a plugin may reach from the options that its operator wrote.
package grant

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/wasmpipe/wasmpipe/abi"
)

// maxPathBytes bounds the work of following links, and how many folders one write can create.
const maxPathBytes = 4096

// ErrDenied is wrapped by every refusal of access.
var ErrDenied = errors.New("no option grants it")

// Grant is one thing that a plugin may reach.
type Grant struct {
	Kind abi.Grant
	// Target is an absolute path, an origin or a host:port.
	Target string
	// Within says that what lies inside Target is granted.
	Within bool
}

// String describes the grant to an operator.
func (g Grant) String() string {
	switch {
	case g.Kind == abi.GrantHTTP:
		return "send HTTP requests to " + g.Target
	case g.Kind == abi.GrantTCP:
		return "write over TCP to " + g.Target
	case g.Kind == abi.GrantDNS:
		return "ask the name server " + g.Target
	case g.Kind == abi.GrantKafka:
		return "produce to Kafka at " + g.Target + " and the brokers that it advertises"
	case g.Kind == abi.GrantS3Bucket:
		return "store objects under " + g.Target
	case g.Kind == abi.GrantFileRead:
		return "read " + g.Target
	case g.Within:
		return "write files under " + g.Target
	}
	return "write " + g.Target
}

// Set is all that one plugin may reach.
type Set struct {
	// Dir is where relative paths start.
	Dir    string
	Grants []Grant
	Bucket Bucket
}

// Add grants what an option's value names.
func (s *Set) Add(kind abi.Grant, value string) error {
	if value == "" {
		return errors.New("it must not be empty")
	}
	fixed, _, templated := strings.Cut(value, "%{")
	if templated {
		fixed, _ = filepath.Split(fixed)
	}
	switch kind {
	case abi.GrantHTTP, abi.GrantTCP:
		return s.addPeer(kind, value)
	case abi.GrantDNS:
		return s.addNameServer(value)
	case abi.GrantKafka:
		return s.addServers(value)
	case abi.GrantS3Bucket, abi.GrantS3Region, abi.GrantS3Endpoint:
		return s.Bucket.set(kind, value)
	case abi.GrantFileRead:
		s.Grants = append(s.Grants, Grant{kind, s.absolute(fixed), true})
	case abi.GrantFileWrite:
		s.Grants = append(s.Grants, Grant{kind, s.absolute(fixed), templated})
	default:
		return fmt.Errorf("this wasmpipe cannot grant %q", kind)
	}
	return nil
}

func (s *Set) absolute(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(s.Dir, path)
}

// Place is a granted path. If Inner is not empty it must be opened through an
// os.Root at Base, so that no link leads out of that.
type Place struct{ Base, Inner string }

// Path returns the whole path.
func (p Place) Path() string { return filepath.Join(p.Base, p.Inner) }

// Locate finds the grant that covers a path that a guest named.
func (s *Set) Locate(kind abi.Grant, path string) (Place, error) {
	if len(path) > maxPathBytes {
		return Place{}, fmt.Errorf("a path of %d bytes is longer than the limit of %d", len(path), maxPathBytes)
	}
	path = s.absolute(path)
	for _, g := range s.Grants {
		if g.Kind != kind {
			continue
		}
		if path == g.Target && (kind == abi.GrantFileRead || !g.Within) {
			return Place{Base: path}, nil
		}
		if inner, err := filepath.Rel(g.Target, path); g.Within && err == nil && inner != "." && filepath.IsLocal(inner) {
			return Place{g.Target, inner}, nil
		}
	}
	return Place{}, fmt.Errorf("%s: %w", path, ErrDenied)
}
