package plugin

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"

	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
)

// BatchIdentity names sets of one batch's events, so that an output can make its retries
// overwrite what it may already have sent. The zero value is that of a new batch.
type BatchIdentity struct {
	// Stored, if set, returns an id of the batch that outlasts this pass. Its events are then known by their Record.
	Stored func() (string, error)

	random string
	// numbers has the events in the order in which they were first asked about.
	numbers map[*event.Event]int32
}

// Of returns an id that is the same for the same events in the same order, and for no others.
func (b *BatchIdentity) Of(events []*event.Event) (string, error) {
	batch, err := b.batchID()
	if err != nil {
		return "", err
	}
	text := []byte(batch)
	for _, e := range events {
		text = binary.LittleEndian.AppendUint32(text, uint32(b.numberOf(e)))
	}
	digest := sha256.Sum256(text)
	return hex.EncodeToString(digest[:16]), nil
}

func (b *BatchIdentity) batchID() (string, error) {
	if b.Stored != nil {
		return b.Stored()
	}
	if b.random == "" {
		b.random = rand.Text()
		b.numbers = map[*event.Event]int32{}
	}
	return b.random, nil
}

func (b *BatchIdentity) numberOf(e *event.Event) int32 {
	if b.Stored != nil {
		return e.Record
	}
	number, isKnown := b.numbers[e]
	if !isKnown {
		number = int32(len(b.numbers))
		b.numbers[e] = number
	}
	return number
}
