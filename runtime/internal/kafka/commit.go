package kafka

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/rs/zerolog"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
)

const (
	commitPeriod  = time.Second
	commitTimeout = 5 * time.Second
	// revokeGrace is how long a rebalance waits for events that are under way.
	// With commitTimeout it is far below the minute after which a group goes on without a member.
	revokeGrace  = 3 * time.Second
	leaveTimeout = 2 * time.Second
)

func (c *Consumer) keepCommitting(ctx context.Context) {
	ticker := time.NewTicker(commitPeriod)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		case <-c.ledger.due:
		}
		attempt, cancel := context.WithTimeout(ctx, commitTimeout)
		c.commit(attempt, c.client)
		cancel()
	}
}

// commit saves the safe offsets. What it cannot save stays for the next time.
func (c *Consumer) commit(ctx context.Context, client *kgo.Client) {
	c.commitMu.Lock()
	defer c.commitMu.Unlock()
	// The marks come first, so that the sync covers all that they do.
	marks := c.ledger.marks()
	if len(marks) == 0 || c.syncErr != nil || ctx.Err() != nil {
		return
	}
	if err := c.sink.SyncOutputs(); err != nil {
		if !errors.Is(err, record.ErrOutputLost) {
			return // the output reports it, and writes its events again
		}
		c.syncErr = fmt.Errorf("syncing the outputs before a commit: %w", err)
		c.fail(c.syncErr)
		return
	}
	accepted := map[partitionID]bool{}
	var failure error
	client.CommitOffsetsSync(ctx, c.ledger.offsets(marks), func(_ *kgo.Client, _ *kmsg.OffsetCommitRequest, response *kmsg.OffsetCommitResponse, err error) {
		if failure = err; err != nil {
			return
		}
		for _, topic := range response.Topics {
			for _, partition := range topic.Partitions {
				err := kerr.ErrorForCode(partition.ErrorCode)
				if accepted[partitionID{topic.Topic, partition.Partition}] = err == nil; err != nil {
					failure = err
				}
			}
		}
	})
	for _, m := range marks {
		if accepted[m.tenure.id] {
			c.ledger.saved(m)
		}
	}
	if failure != nil && !errors.Is(failure, context.Canceled) && !errors.Is(failure, kerr.RebalanceInProgress) {
		c.access.troubles.Warn().Str(zerolog.ErrorFieldName, c.access.redactor.Text(failure.Error())).Msg("Cannot commit offsets to Kafka")
	}
}

func (c *Consumer) assigned(_ context.Context, _ *kgo.Client, partitions map[string][]int32) {
	if c.ledger.assign(partitions); len(partitions) > 0 {
		c.log.Info().Interface("partitions", partitions).Msg("Kafka partitions assigned")
	}
}

// revoked hands partitions on with as few duplicates as a bounded wait allows.
func (c *Consumer) revoked(ctx context.Context, client *kgo.Client, partitions map[string][]int32) {
	leaving := c.ledger.leave(partitions)
	if len(leaving) == 0 {
		return
	}
	c.log.Info().Interface("partitions", partitions).Msg("Kafka partitions revoked")
	grace, cancel := context.WithTimeout(ctx, revokeGrace)
	defer cancel()
	c.ledger.awaitSafe(grace, leaving)

	// A sync cannot be interrupted, and a slow disk must not hold up the whole group.
	attempt, ended := context.WithTimeout(ctx, commitTimeout)
	go func() {
		defer ended()
		c.commit(attempt, client)
	}()
	<-attempt.Done()
	c.release(leaving)
}

func (c *Consumer) lost(_ context.Context, _ *kgo.Client, partitions map[string][]int32) {
	if leaving := c.ledger.leave(partitions); len(leaving) > 0 {
		c.log.Warn().Interface("partitions", partitions).Msg("Kafka partitions lost; joining the group again")
		c.release(leaving)
	}
}

func (c *Consumer) release(tenures []*tenure) {
	if repeated := c.ledger.drop(tenures); repeated > 0 {
		c.log.Warn().Int("messages", repeated).Msg("Kafka messages were read and not committed, so the group will read them again")
	}
}
