package content

import (
	"io"

	"github.com/ulikunitz/xz"
)

// xzReader fails for a file that ends between two blocks, which the library takes for a proper end.
type xzReader struct {
	text   io.Reader
	source *lastBytes
}

func newXZReader(r io.Reader) (io.Reader, error) {
	source := &lastBytes{r: r}
	text, err := xz.NewReader(source)
	return xzReader{text, source}, err
}

func (x xzReader) Read(buffer []byte) (int, error) {
	n, err := x.text.Read(buffer)
	if endMark := [2]byte{'Y', 'Z'}; err == io.EOF && x.source.last != endMark {
		err = io.ErrUnexpectedEOF
	}
	return n, err
}

// lastBytes remembers the last two bytes that it has read, other than the NULs that may pad a file.
type lastBytes struct {
	r    io.Reader
	last [2]byte
}

func (l *lastBytes) Read(buffer []byte) (int, error) {
	n, err := l.r.Read(buffer)
	for _, b := range buffer[:n] {
		if b != 0 {
			l.last = [2]byte{l.last[1], b}
		}
	}
	return n, err
}
