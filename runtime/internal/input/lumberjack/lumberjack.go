// Package lumberjack is the server's side of version 2 of the protocol that Beats speak.
//
// A frame is '2', a type, and big-endian 32-bit numbers. W (count) opens a window
// of events, J (sequence, size, JSON) is an event, C (size, zlib) holds J frames,
// and A (sequence) acknowledges the window up to that event.
package lumberjack

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/klauspost/compress/zlib"
)

const version = '2'

// Reader reads the windows of one connection.
type Reader struct {
	r *bufio.Reader
	// keep is how much of an event is kept, and maxWindow bounds a window after decompression.
	keep      int
	maxWindow int64
	reserve   Reserve

	// missing and room are how many more events and bytes the open window may have.
	missing  uint32
	room     int64
	sequence uint32
	start    []byte
	inflater io.ReadCloser
	inflated *bufio.Reader
}

// Take is given the start of an event, valid during the call, and its whole size.
type Take func(start []byte, size int64) error

// Reserve is told how much memory the next event needs before that is read, and may wait for it.
type Reserve func(size int) error

// NewReader returns a Reader with those limits.
func NewReader(r *bufio.Reader, keep int, maxWindow int64, reserve Reserve) *Reader {
	return &Reader{r: r, keep: keep, maxWindow: maxWindow, reserve: reserve}
}

// Begin waits for the next window. It returns io.EOF if the connection ends instead.
func (r *Reader) Begin() error {
	kind, count, err := readHeader(r.r)
	if err == nil && kind != 'W' {
		err = fmt.Errorf("expected a window, and got a frame of type %q", kind)
	}
	r.missing = count
	r.room = r.maxWindow
	r.sequence = 0
	return err
}

// Events reads the rest of the window, and returns the sequence number of the last event taken.
func (r *Reader) Events(take Take) (sequence uint32, err error) {
	for r.missing > 0 && err == nil {
		err = r.frame(r.r, take)
	}
	return r.sequence, unexpected(err)
}

func (r *Reader) frame(from *bufio.Reader, take Take) error {
	kind, number, err := readHeader(from)
	switch {
	case err != nil:
		return err
	case kind == 'J' && r.missing > 0:
		if err := r.event(from, take); err != nil {
			return unexpected(err)
		}
		r.missing--
		r.sequence = number
		return nil
	case kind == 'J':
		return errors.New("a window holds more events than it announced")
	case kind == 'C' && from == r.r:
		return unexpected(r.inflate(int64(number), take))
	}
	return fmt.Errorf("a window holds a frame of type %q", kind)
}

func (r *Reader) event(from *bufio.Reader, take Take) error {
	const frameOverhead = 10
	field, err := from.Peek(4)
	if err != nil {
		return err
	}
	size := int64(binary.BigEndian.Uint32(field))
	r.room -= size + frameOverhead
	if r.room < 0 {
		return fmt.Errorf("a window is larger than max_window_bytes (%d): raise that, or lower the sender's bulk_max_size", r.maxWindow)
	}
	_, _ = from.Discard(len(field)) // they are buffered
	kept := int(min(size, int64(r.keep)))
	if err := r.reserve(kept); err != nil {
		return err
	}
	start := slices.Grow(r.start[:0], kept)[:kept]
	if kept <= r.r.Size() {
		r.start = start // a larger buffer is not kept for the next event
	}
	if _, err := io.ReadFull(from, start); err != nil {
		return err
	}
	if _, err := io.CopyN(io.Discard, from, size-int64(kept)); err != nil {
		return err
	}
	return take(start, size)
}

func (r *Reader) inflate(size int64, take Take) (err error) {
	compressed := io.LimitReader(r.r, size)
	if r.inflater == nil {
		r.inflater, err = zlib.NewReader(compressed)
		r.inflated = bufio.NewReader(nil)
	} else {
		err = r.inflater.(zlib.Resetter).Reset(compressed, nil)
	}
	if err != nil {
		return unexpected(err)
	}
	r.inflated.Reset(r.inflater)
	for err == nil {
		err = r.frame(r.inflated, take)
	}
	if errors.Is(err, io.EOF) {
		_, err = io.Copy(io.Discard, compressed)
	}
	return err
}

// readHeader reads a frame's type and first number.
func readHeader(r *bufio.Reader) (kind byte, number uint32, err error) {
	const tlsHandshake = 0x16
	header, err := r.Peek(6)
	switch {
	case len(header) == 0:
		return 0, 0, err
	case header[0] == tlsHandshake:
		return 0, 0, errors.New("the sender uses TLS, and this input has no tls block")
	case header[0] != version:
		return 0, 0, fmt.Errorf("this is not version 2 of the Beats protocol: it starts with %q", header)
	case err != nil:
		return 0, 0, unexpected(err)
	}
	kind = header[1]
	number = binary.BigEndian.Uint32(header[2:])
	_, _ = r.Discard(len(header))
	return kind, number, nil
}

func unexpected(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

// Ack returns the frame that acknowledges a window. Sequence 0 only says that the server is alive.
func Ack(sequence uint32) []byte {
	return binary.BigEndian.AppendUint32([]byte{version, 'A'}, sequence)
}
