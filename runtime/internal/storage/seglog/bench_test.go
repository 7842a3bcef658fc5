package seglog

import (
	"errors"
	"io"
	"testing"
)

const benchChunk = 64 << 10

// BenchmarkQueue uses the log as a queue does: append, sync each 4 MiB, read,
// release, and checkpoint each 32 MiB.
func BenchmarkQueue(b *testing.B) {
	l, err := Open(b.TempDir(), Options{})
	must(b, err)
	defer l.Close()
	chunk, c := make([]byte, benchChunk), l.Cursor()
	b.SetBytes(benchChunk)
	for i := 1; b.Loop(); i++ {
		pos, err := l.Append(chunk, 125)
		must(b, err)
		if i%64 == 0 {
			must(b, l.Sync(pos))
			for ref, _, err := c.Next(); !errors.Is(err, io.EOF); ref, _, err = c.Next() {
				must(b, err)
				l.Release(ref)
			}
		}
		if i%512 == 0 {
			must(b, l.Checkpoint())
		}
	}
}

func BenchmarkOpen1GiB(b *testing.B) {
	dir, chunk := b.TempDir(), make([]byte, benchChunk)
	l, err := Open(dir, Options{})
	must(b, err)
	for range 1 << 30 / benchChunk {
		_, err := l.Append(chunk, 125)
		must(b, err)
	}
	must(b, l.Close())
	for b.Loop() {
		l, err := Open(dir, Options{})
		must(b, err)
		must(b, l.Close())
	}
}
