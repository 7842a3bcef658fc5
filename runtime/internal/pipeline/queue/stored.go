package queue

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
	"github.com/wasmpipe/wasmpipe/runtime/internal/storage/seglog"
)

// VisitStored reads a queue or buffer that nothing has open, in batches of whole entries, each with a part
// for each entry. It removes the entries whose parts visit leaves without an Err, even if visit fails.
func VisitStored(ctx context.Context, s PersistedSettings, batchEvents int, visit func(*Batch) error) (err error) {
	q, err := OpenPersisted(s, NewMemory(Limits{}, time.Now))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, q.log.Close()) }()
	cursor := q.log.Cursor()
	for err == nil && ctx.Err() == nil {
		var b Batch
		refs, readErr := readBatch(cursor, &b, batchEvents)
		if len(refs) == 0 {
			return readErr
		}
		err = errors.Join(visit(&b), readErr)
		for i, ref := range refs {
			if b.Parts[i].Err == nil {
				q.log.Release(ref)
			}
		}
		err = errors.Join(err, q.log.Checkpoint())
	}
	return errors.Join(err, ctx.Err())
}

func readBatch(cursor *seglog.Cursor, b *Batch, batchEvents int) (refs []seglog.Ref, err error) {
	var reader entryReader
	var c record.Chunk
	for len(b.Records) < batchEvents && len(b.Data) < defaultBatchBytes {
		ref, data, err := cursor.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err == nil {
			err = reader.read(data, &c)
		}
		if err != nil {
			return refs, fmt.Errorf("reading the stored events: %w", err)
		}
		b.add(c.Data, c.Records, Part{Source: c.Source, Received: c.Received})
		refs = append(refs, ref)
	}
	return refs, nil
}
