package kafka

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
)

const (
	commitPeriod  = time.Second
	commitTimeout = 5 * time.Second
)

func (c *Consumer) commitPeriodically(ctx context.Context) {
	ticker := time.NewTicker(commitPeriod)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		case <-c.offsets.commitNow:
		}
		attempt, cancel := context.WithTimeout(ctx, commitTimeout)
		c.commit(attempt)
		cancel()
	}
}

// commitWithin commits, but returns when ctx ends even if the commit is stuck in a sync, which cannot be interrupted.
func (c *Consumer) commitWithin(ctx context.Context) {
	attempt, cancel := context.WithTimeout(ctx, commitTimeout)
	go func() {
		defer cancel()
		c.commit(attempt)
	}()
	<-attempt.Done()
}

// commit saves the safe offsets. What it cannot save stays for the next time.
func (c *Consumer) commit(ctx context.Context) {
	c.commitMu.Lock()
	defer c.commitMu.Unlock()
	// The checkpoints are taken before the sync, so that it covers all their events.
	checkpoints := c.offsets.checkpoints()
	if len(checkpoints) == 0 || c.syncErr.Load() != nil || ctx.Err() != nil {
		return
	}
	if err := c.sink.SyncOutputs(); err != nil {
		if !errors.Is(err, record.ErrOutputLost) {
			return // the output reports it, and writes its events again
		}
		// No commit may follow: a later sync could succeed without having written what this one lost.
		err = fmt.Errorf("syncing the outputs before a commit: %w", err)
		c.syncErr.Store(&err)
		c.fail(err)
		return
	}
	accepted, err := c.sendCommit(ctx, c.offsets.offsetsOf(checkpoints))
	for _, each := range checkpoints {
		if accepted[each.assignment.id] {
			c.offsets.noteCommitted(each)
		}
	}
	switch {
	case err == nil:
		c.problems.Clear(cannotCommit)
	case !errors.Is(err, context.Canceled) && !errors.Is(err, kerr.RebalanceInProgress):
		c.problems.Raise(cannotCommit, c.access.explain(err))
	}
}

// sendCommit returns the partitions whose offsets the broker accepted, and the error of any other.
func (c *Consumer) sendCommit(ctx context.Context, offsets map[string]map[int32]kgo.EpochOffset) (accepted map[partitionID]bool, failure error) {
	accepted = map[partitionID]bool{}
	c.awaitClient().CommitOffsetsSync(ctx, offsets, func(_ *kgo.Client, _ *kmsg.OffsetCommitRequest, response *kmsg.OffsetCommitResponse, err error) {
		if err != nil {
			failure = err
			return
		}
		for _, topic := range response.Topics {
			for _, partition := range topic.Partitions {
				if err := kerr.ErrorForCode(partition.ErrorCode); err != nil {
					failure = err
				} else {
					accepted[partitionID{topic.Topic, partition.Partition}] = true
				}
			}
		}
	})
	return accepted, failure
}
