// Package syslog frames and parses syslog messages.
package syslog

import (
	"bufio"
	"bytes"
	"errors"
	"io"
)

// maxCountDigits allows a frame of just under 1 GB, of which only the start is kept.
const maxCountDigits = 9

// Framer splits a stream by either method of RFC 6587, which may change with
// each message: a count of bytes in front, or a line feed or NUL at the end.
type Framer struct {
	r     *bufio.Reader
	keep  int
	start []byte
	size  int64
}

// NewFramer returns a Framer that keeps so many bytes of each message.
func NewFramer(r *bufio.Reader, keep int) *Framer { return &Framer{r: r, keep: keep} }

// Held returns how much is kept of the message that is being read.
func (f *Framer) Held() int { return len(f.start) }

// Next returns the start of a message, valid until the next call, and its whole
// size. With an error it returns what had come of the last one.
func (f *Framer) Next() (start []byte, size int64, err error) {
	f.size = 0
	f.start = f.start[:0]
	if cap(f.start) > f.r.Size() {
		f.start = nil
	}
	count, isCounted, err := f.count()
	for isWhole := false; !isWhole && err == nil; {
		if _, err = f.r.Peek(1); err != nil {
			break
		}
		data, _ := f.r.Peek(f.r.Buffered())
		end, skip := len(data), 0
		if isCounted {
			end = int(min(int64(end), count-f.size))
			isWhole = f.size+int64(end) == count
		} else if i := bytes.IndexAny(data, "\n\x00"); i >= 0 {
			end = i
			skip = 1
			isWhole = true
		}
		f.add(data[:end])
		_, _ = f.r.Discard(end + skip) // they are buffered
	}
	if isCounted && errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	return f.start, f.size, err
}

func (f *Framer) add(data []byte) {
	f.start = append(f.start, data[:min(len(data), f.keep-len(f.start))]...)
	f.size += int64(len(data))
}

// count reads "123 " if a priority follows, which tells it from a line that happens to start with a number.
func (f *Framer) count() (count int64, ok bool, err error) {
	for digits := 0; digits <= maxCountDigits; digits++ {
		head, err := f.r.Peek(digits + 1)
		if err == nil && head[digits] == ' ' && count > 0 {
			if head, err = f.r.Peek(digits + 2); err == nil && head[digits+1] == '<' {
				_, _ = f.r.Discard(digits + 1)
				return count, true, nil
			}
		}
		if err != nil {
			f.add(head)
			return 0, false, err
		}
		if head[digits] < '0' || head[digits] > '9' {
			break
		}
		count = count*10 + int64(head[digits]-'0')
	}
	return 0, false, nil
}
