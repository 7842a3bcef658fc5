package host

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"
	"slices"
	"sync"

	"github.com/wasmpipe/wasmpipe/runtime/internal/host/service"
)

// Fingerprint is equal for two plugins that behave alike. It covers the module, the plugin's kind and name,
// its options in their order, folder, limits, codec, auth and tls blocks, and the content of the files that
// it looked at while configuring. It does not cover the block's id, or when a file was last changed.
//
// It changes if an instance is configured again, as after a fault, and finds other files. Any goroutine may call it.
func (p *Plugin) Fingerprint() string {
	digest := sha256.New()
	digest.Write(p.specDigest[:])
	seen := p.files.all()
	slices.Sort(seen)
	for _, access := range slices.Compact(seen) {
		digest.Write([]byte(access))
	}
	return hex.EncodeToString(digest.Sum(nil))
}

// digest must be taken before the credentials leave the options' URLs.
func (s *Spec) digest() [sha256.Size]byte {
	var written []string
	for name := range s.Options.All() {
		if s.IsWritten(name) {
			written = append(written, name)
		}
	}
	digest := sha256.New()
	// Plain data always encodes.
	_ = json.NewEncoder(digest).Encode([]any{
		s.Module.source.Digest, s.Schema.Kind, s.Schema.Name, s.Options.AppendJSON(nil), written, s.Dir,
		s.limits(), s.Codec.Name, s.Codec.Options.AppendJSON(nil), s.Auth, s.TLS,
	})
	return [sha256.Size]byte(digest.Sum(nil))
}

// fileAccesses is what each worker's instance of a plugin saw of files when it was last configured.
type fileAccesses struct {
	mu       sync.Mutex
	byWorker map[int][]service.FileAccess
}

func (f *fileAccesses) set(worker int, accesses []service.FileAccess) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.byWorker == nil {
		f.byWorker = map[int][]service.FileAccess{}
	}
	f.byWorker[worker] = accesses
}

func (f *fileAccesses) all() []service.FileAccess {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Concat(slices.Collect(maps.Values(f.byWorker))...)
}
