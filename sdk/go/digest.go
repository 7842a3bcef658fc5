package sdk

import "github.com/wasmpipe/wasmpipe/abi"

// Digester has the host compute digests.
type Digester struct {
	// Algorithm is md5, sha1, sha256, sha384, sha512, murmur3_32 or murmur3_128.
	Algorithm string
	// Secret or Key, if set, makes an HMAC. Murmur3 takes only Seed.
	Secret Secret
	Key    []byte
	Seed   uint32
}

// Sum returns the digests of subjects, back to back.
func (d *Digester) Sum(subjects [][]byte) []byte {
	r := newRequest()
	r.String(d.Algorithm)
	switch {
	case d.Secret.IsSet():
		r.Handle(d.Secret.handle)
	case d.Key != nil:
		r.Value(Text(d.Key))
	case d.Seed != 0:
		r.Int(int64(d.Seed))
	default:
		r.Null()
	}
	appendTexts(r, subjects)
	reply := mustCallWith(abi.ServiceDigest, receiveOwned)
	return reply.next().Data
}
