package codec

import (
	"bytes"
	"errors"
	"fmt"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
)

// charset is an encoding with what it takes to find lines in it. Lines are
// found before they are decoded, so that offsets count the source's own bytes.
type charset struct {
	encoding  encoding.Encoding
	isUTF8    bool
	unit      int // bytes in a code unit
	mark      []byte
	delimiter []byte
}

func newCharset(label, delimiter string) (*charset, error) {
	found, err := htmlindex.Get(label)
	if err != nil || found == encoding.Replacement {
		return nil, fmt.Errorf("charset %q is not supported: write a name such as UTF-8, UTF-16LE, windows-1252 or Shift_JIS", label)
	}
	if delimiter == "" {
		return nil, errors.New("delimiter must not be empty")
	}
	name, _ := htmlindex.Name(found)
	c := &charset{encoding: found, isUTF8: name == "utf-8", unit: 1}
	if name == "utf-16le" || name == "utf-16be" {
		c.unit = 2
	}
	if c.delimiter, err = found.NewEncoder().Bytes([]byte(delimiter)); err != nil {
		return nil, fmt.Errorf("delimiter %q cannot be written in %s", delimiter, label)
	}
	if c.isUTF8 || c.unit == 2 {
		c.mark, err = found.NewEncoder().Bytes([]byte("\ufeff"))
	} else if _, singleByte := found.(*charmap.Charmap); !singleByte && delimiter[0] > ' ' {
		err = fmt.Errorf("delimiter %q could be part of a character in %s: it must start with a space or a control character", delimiter, label)
	}
	return c, err
}

// index returns the position of the first delimiter in data, or -1. Data starts
// that many bytes into its line.
func (c *charset) index(data []byte, into int64) int {
	for from := 0; ; from++ {
		i := bytes.Index(data[from:], c.delimiter)
		if i < 0 {
			return -1
		}
		from += i
		if (into+int64(from))&int64(c.unit-1) == 0 {
			return from
		}
	}
}
