package service

import (
	"crypto/hmac"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/binary"
	"fmt"
	"hash"

	"github.com/twmb/murmur3"

	"github.com/wasmpipe/wasmpipe/abi"
)

// digestWork is the cost of one digest of nothing, in the units of spend.
const digestWork = 200

// digester appends the digest of subject.
type digester func(dst, subject []byte) []byte

func digest(s *Session, r request) error {
	sum, err := s.digesterOf(r.view(), r.next())
	if err != nil {
		return refused(err)
	}
	mark := s.reply.Begin(abi.Bytes)
	for subjects := r.array(); subjects.more(); {
		subject := subjects.next().Data
		s.reply = sum(s.reply, subject)
		s.spend(digestWork + len(subject))
		s.checkReply()
	}
	s.reply.End(mark)
	return nil
}

func (s *Session) digesterOf(algorithm string, key abi.Value) (digester, error) {
	var newHash func() hash.Hash
	seed, _ := key.Int()
	switch algorithm {
	case "murmur3_32":
		return func(dst, subject []byte) []byte {
			return binary.LittleEndian.AppendUint32(dst, murmur3.SeedSum32(uint32(seed), subject))
		}, nil
	case "murmur3_128":
		return func(dst, subject []byte) []byte {
			low, high := murmur3.SeedSum128(uint64(uint32(seed)), uint64(uint32(seed)), subject)
			return binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(dst, low), high)
		}, nil
	case "md5":
		newHash = md5.New
	case "sha1":
		newHash = sha1.New
	case "sha256":
		newHash = sha256.New
	case "sha384":
		newHash = sha512.New384
	case "sha512":
		newHash = sha512.New
	default:
		return nil, fmt.Errorf("there is no digest %q", algorithm)
	}
	h := newHash()
	if key.Kind == abi.Handle {
		h = hmac.New(newHash, []byte(lookupAs[secret](s, key, "a secret")))
	} else if key.Exists() {
		h = hmac.New(newHash, key.Data)
	}
	return func(dst, subject []byte) []byte {
		h.Reset()
		h.Write(subject)
		return h.Sum(dst)
	}, nil
}
