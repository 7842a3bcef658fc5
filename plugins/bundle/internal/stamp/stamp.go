// Package stamp records which sources a bundled module was built from, and what came of them.
package stamp

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"
)

const format = "version 1\nsources %s\nmodule %s\n"

// Stamp is the content of a module's .sum file.
type Stamp struct {
	// Sources is the result of HashSources.
	Sources [sha256.Size]byte
	// Module is the SHA-256 of the uncompressed module.
	Module [sha256.Size]byte
}

// String returns the text that Parse reads.
func (s Stamp) String() string {
	return fmt.Sprintf(format, hex.EncodeToString(s.Sources[:]), hex.EncodeToString(s.Module[:]))
}

// Parse reads the text of a .sum file.
func Parse(text string) (Stamp, error) {
	var sources, module []byte
	if _, err := fmt.Sscanf(text, strings.ReplaceAll(format, "%s", "%x"), &sources, &module); err != nil {
		return Stamp{}, fmt.Errorf("reading a module's stamp: %w", err)
	}
	var s Stamp
	copy(s.Sources[:], sources)
	copy(s.Module[:], module)
	return s, nil
}
