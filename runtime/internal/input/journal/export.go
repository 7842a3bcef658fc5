package journal

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
)

const (
	cursorField  = "__CURSOR"
	messageField = "MESSAGE"
	// shortValue is how much of each value is read even of an entry that is over
	// its limit, so that it can still be matched, and keeps its small fields.
	shortValue = 4 << 10
	// maxFields is far above the 1,024 that journald allows. Any more are left out.
	maxFields = 8 << 10
	readSize  = 64 << 10
)

// entry is one journal entry. Its names and values alias data.
type entry struct {
	cursor cursor
	fields []field
	data   []byte
	isCut  bool
	// isBroken says that journalctl left out the empty line, as it does when it cannot read the rest of an entry.
	isBroken bool
}

type field struct {
	name, value []byte
	isCut       bool
}

// exportReader parses the journal's export format. Unlike journalctl's JSON, that
// gives values as they are, and lets one of any size be cut without being held.
type exportReader struct {
	in    *bufio.Reader
	limit int
	entry entry
}

func newExportReader(r io.Reader, limit int) *exportReader {
	return &exportReader{in: bufio.NewReaderSize(r, readSize), limit: limit}
}

// next returns an entry that is valid until the next call. An entry that the output ends in is not returned.
func (r *exportReader) next() (*entry, error) {
	e := &r.entry
	if cap(e.data) > 4*readSize {
		*e = entry{}
	}
	*e = entry{fields: e.fields[:0], data: e.data[:0]}
	for {
		name, isText, err := r.peekName()
		if err != nil {
			return nil, err
		}
		isCursor := string(name) == cursorField
		switch {
		case e.cursor == "" && !isCursor:
			return nil, fmt.Errorf("journalctl wrote %.40q where an entry should begin", name)
		case e.cursor != "" && isCursor:
			e.isBroken = true
			return e, nil
		case len(name) == 0 && !isText:
			_, err := r.in.Discard(1)
			return e, err
		}
		if err := r.readField(name, isText); err != nil {
			return nil, err
		}
		if isCursor {
			e.cursor = cursor(e.fields[0].value)
		}
	}
}

// peekName returns the next field's name, and whether "=" follows it and not a line's end.
func (r *exportReader) peekName() (name []byte, isText bool, err error) {
	for need := 1; ; {
		if _, err := r.in.Peek(need); err != nil {
			return nil, false, err
		}
		head, _ := r.in.Peek(r.in.Buffered()) // what is buffered can always be had
		for i, c := range head {
			if c == '=' || c == '\n' {
				return head[:i], c == '=', nil
			}
		}
		need = len(head) + 1
	}
}

func (r *exportReader) readField(name []byte, isText bool) error {
	e := &r.entry
	room := r.limit - len(e.data)
	if string(name) == messageField {
		room = min(r.limit, room+r.limit) // large fields before it must not crowd it out
	}
	room = max(room, shortValue)
	start := len(e.data)
	e.data = append(e.data, name...)
	middle := len(e.data)
	_, _ = r.in.Discard(len(name) + 1) // it has been peeked
	read := r.readBinary
	if isText {
		read = r.readText
	}
	isCut, err := read(room)
	e.isCut = e.isCut || isCut
	if len(e.fields) == maxFields {
		e.data = e.data[:start]
		e.isCut = true
		return err
	}
	e.fields = append(e.fields, field{e.data[start:middle], e.data[middle:], isCut})
	return err
}

func (r *exportReader) readText(room int) (isCut bool, err error) {
	e := &r.entry
	for {
		part, err := r.in.ReadSlice('\n')
		part = bytes.TrimSuffix(part, []byte("\n"))
		if len(part) > room {
			part = part[:room]
			isCut = true
		}
		e.data = append(e.data, part...)
		room -= len(part)
		if !errors.Is(err, bufio.ErrBufferFull) {
			return isCut, err
		}
	}
}

func (r *exportReader) readBinary(room int) (isCut bool, err error) {
	e := &r.entry
	var header [8]byte
	if _, err := io.ReadFull(r.in, header[:]); err != nil {
		return false, err
	}
	size := binary.LittleEndian.Uint64(header[:])
	if size >= math.MaxInt64 {
		return false, fmt.Errorf("journalctl wrote a field of %d bytes", size)
	}
	kept := int(min(size, uint64(room)))
	start := len(e.data)
	e.data = slices.Grow(e.data, kept)[:start+kept]
	if _, err := io.ReadFull(r.in, e.data[start:]); err != nil {
		return false, err
	}
	_, err = io.CopyN(io.Discard, r.in, int64(size)-int64(kept)+1) // with the line's end
	return uint64(kept) < size, err
}
