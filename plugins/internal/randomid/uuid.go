// Package randomid makes random identifiers.
package randomid

import (
	"encoding/binary"
	"math/rand/v2"

	"github.com/wasmpipe/wasmpipe/plugins/internal/values"
)

// AppendUUID appends a version 4 UUID. Go's generator is ChaCha8, seeded by the host for each instance.
func AppendUUID(dst []byte) []byte {
	var id [16]byte
	binary.LittleEndian.PutUint64(id[:], rand.Uint64())
	binary.LittleEndian.PutUint64(id[8:], rand.Uint64())
	id[6], id[8] = id[6]&0x0f|0x40, id[8]&0x3f|0x80
	for _, part := range [...][]byte{id[:4], id[4:6], id[6:8], id[8:10], id[10:]} {
		dst = append(values.AppendHex(dst, part), '-')
	}
	return dst[:len(dst)-1]
}
