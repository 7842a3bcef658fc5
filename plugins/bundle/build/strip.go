package main

import (
	"bytes"
	"encoding/binary"
	"errors"
)

// withoutDebugInfo removes a module's DWARF sections. zig links in those of its own
// libraries, which are large and hold the paths of the machine that built them.
func withoutDebugInfo(module []byte) ([]byte, error) {
	const preambleSize, customSection = 8, 0
	if len(module) < preambleSize {
		return nil, errors.New("the module is cut short")
	}
	kept := bytes.Clone(module[:preambleSize])
	for rest := module[preambleSize:]; len(rest) > 0; {
		size, n := binary.Uvarint(rest[1:])
		if n <= 0 || size > uint64(len(rest)-1-n) {
			return nil, errors.New("the module is cut short")
		}
		section := rest[:1+n+int(size)]
		rest = rest[len(section):]
		content := section[1+n:]
		// A custom section starts with the size of its name, which takes one byte for these.
		if section[0] != customSection || len(content) == 0 || !bytes.HasPrefix(content[1:], []byte(".debug_")) {
			kept = append(kept, section...)
		}
	}
	return kept, nil
}
