package input

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/codec"
	"github.com/wasmpipe/wasmpipe/runtime/internal/input/budget"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
)

const (
	// readSize is small enough for a read to stay in cache until the queue has copied it.
	readSize = 64 << 10
	// linesPerDecode is about how many lines a sender's decoder gets at a time. A record
	// is larger than a very short line, and each sender keeps room for its largest chunk.
	linesPerDecode = 2048
)

// outcome is how the reading of one stream ended.
type outcome struct {
	// readErr costs only this stream, and pushErr costs the whole input.
	readErr, pushErr error
	// unread counts the bytes that were read but never offered to the sink.
	unread int64
}

// pump frames r into sink until r or ctx ends. A failure of r costs only this
// stream, and one of sink costs all, so they are returned apart.
func (b *base) pump(ctx context.Context, r io.Reader, buffer []byte, source *record.Source, sink record.Sink) (readErr, pushErr error) {
	s := b.newStream(source, sink)
	s.buffer = buffer
	end := s.copyFrom(ctx, r)
	if !source.Replayable {
		b.Problems.Lose(bytesUnread, end.unread, "they were in the input's buffer")
	}
	return end.readErr, end.pushErr
}

// stream takes bytes from a reader, through a decoder, to a sink.
type stream struct {
	decoding   *codec.Decoding
	decoder    *codec.Decoder
	flusher    idleFlusher
	replayable bool
	buffer     []byte
	received   int64

	// account is nil for a stream that is its input's only one. Waits for it end with abandoned.
	account   *budget.Account
	abandoned context.Context
	// held is what the decoder held when it was last looked at.
	held int
}

func (b *base) newStream(source *record.Source, sink record.Sink) *stream {
	decoder := b.decoding.NewDecoder(source, sink.Push)
	return &stream{decoding: b.decoding, decoder: decoder, flusher: idleFlusher{decoder: decoder}, replayable: source.Replayable}
}

// limit keeps the stream's unfinished events within a budget.
func (s *stream) limit(abandoned context.Context, account *budget.Account) {
	s.abandoned = abandoned
	s.account = account
	s.flusher.flushed = s.releaseFinished
}

// copyFrom reads until r fails, which for a source that is not replayable includes the end of ctx.
func (s *stream) copyFrom(ctx context.Context, r io.Reader) (end outcome) {
	for end.readErr == nil && end.pushErr == nil {
		end.readErr, end.pushErr = s.step(r)
		if end.readErr == nil && s.replayable {
			// A decompressor can go on for megabytes without reading.
			end.readErr = ctx.Err()
		}
	}
	switch {
	case end.pushErr != nil:
		return s.failed(end.pushErr)
	case errors.Is(end.readErr, record.ErrAbandoned):
		return s.failed(record.ErrAbandoned)
	case errors.Is(end.readErr, io.EOF):
		return outcome{pushErr: s.decoder.Finish()}
	case !errors.Is(end.readErr, context.Canceled) && !errors.Is(end.readErr, ctx.Err()):
		return outcome{readErr: end.readErr, pushErr: s.decoder.Finish()}
	case s.replayable:
		// Half a line is no event while the source still has the whole of it.
		return outcome{pushErr: s.decoder.Flush()}
	}
	return outcome{pushErr: s.decoder.Interrupt()}
}

func (s *stream) failed(err error) outcome {
	return outcome{pushErr: err, unread: s.received - s.decoder.Consumed()}
}

// step reads once, and decodes what came.
func (s *stream) step(r io.Reader) (readErr, pushErr error) {
	room, err := s.awaitRoom()
	if err != nil {
		return err, nil
	}
	var n int
	read := func() { n, readErr = r.Read(room) }
	if s.replayable {
		read() // a slow disk is no end of an event
	} else {
		pushErr = s.flusher.during(read)
	}
	s.received += int64(n)
	switch {
	case pushErr != nil:
		return readErr, pushErr
	case s.account == nil:
		return readErr, s.decoder.Decode(room[:n])
	}
	return readErr, decodeInParts(s.decoder, room[:n], s.decoding.Delimiter())
}

// awaitRoom returns as much of the buffer as the budget lets the next read fill.
func (s *stream) awaitRoom() ([]byte, error) {
	if s.account == nil {
		return s.buffer, nil
	}
	s.releaseFinished()
	size := nextRead(s.held)
	if !s.account.TryHold(s.held + size) {
		// A sender that is held back keeps only its event. A larger one is not worth copying at every wait.
		s.buffer = nil
		if s.held <= 4*budget.Allowance {
			s.decoder.Trim()
		}
		start := time.Now()
		if err := s.account.Hold(s.abandoned, s.held+size); err != nil {
			return nil, err
		}
		s.flusher.postpone(time.Since(start))
	}
	if s.buffer == nil {
		s.buffer = make([]byte, readSize)
	}
	return s.buffer[:size], nil
}

// releaseFinished gives back the memory of a large event that has left the decoder.
func (s *stream) releaseFinished() {
	const longestMark = 3 // a byte order mark is consumed without being an event
	held := s.decoder.Held()
	s.account.HasFinished = s.decoder.Consumed() > longestMark
	if s.held >= budget.Allowance && held < s.held/2 {
		s.decoder.Trim()
		s.account.TryHold(held) // less is always granted
	}
	s.held = held
}

// nextRead returns how much to read for a sender that holds so much, such that small events stay within the allowance.
func nextRead(held int) int {
	if held < budget.Allowance {
		return min(budget.Allowance-held, readSize)
	}
	return readSize
}

func decodeInParts(decoder *codec.Decoder, data, delimiter []byte) error {
	parts := 1 + bytes.Count(data, delimiter)/linesPerDecode
	for part := range slices.Chunk(data, len(data)/parts+1) {
		if err := decoder.Decode(part); err != nil {
			return err
		}
	}
	return nil
}
