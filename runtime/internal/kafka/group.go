package kafka

import (
	"context"
	"fmt"
	"time"

	"github.com/rs/zerolog"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// defaultRevokeWait is how long a rebalance waits for events that are under way.
// With commitTimeout it is far below the minute after which a group goes on without a member.
const defaultRevokeWait = 3 * time.Second

func balancerOf(strategy string) (kgo.GroupBalancer, error) {
	switch strategy {
	case "cooperative_sticky", "":
		return kgo.CooperativeStickyBalancer(), nil
	case "sticky":
		return kgo.StickyBalancer(), nil
	case "range":
		return kgo.RangeBalancer(), nil
	case "round_robin":
		return kgo.RoundRobinBalancer(), nil
	}
	return nil, fmt.Errorf("there is no partition assignment strategy %q", strategy)
}

// onAssigned follows every successful join, even one that brings no partitions.
func (c *Consumer) onAssigned(_ context.Context, _ *kgo.Client, partitions map[string][]int32) {
	c.problems.Clear(cannotJoin)
	c.offsets.assign(partitions)
	if len(partitions) > 0 {
		c.log.Info().Interface("partitions", partitions).Msg("Kafka partitions assigned")
	}
}

// pinEndOffsets turns "start at the end" into the end's offset, and has that committed. Without a commit,
// the partition's next owner would start at the end again, and skip the messages that came in between.
func (c *Consumer) pinEndOffsets(ctx context.Context, starts map[string]map[int32]kgo.Offset) (map[string]map[int32]kgo.Offset, error) {
	request := endOffsetsRequest(starts)
	if len(request.Topics) == 0 {
		return starts, nil
	}
	response, err := request.RequestWith(ctx, c.awaitClient())
	if err != nil {
		return nil, fmt.Errorf("finding the ends of the partitions: %w", err)
	}
	for _, topic := range response.Topics {
		for _, partition := range topic.Partitions {
			if err := kerr.ErrorForCode(partition.ErrorCode); err != nil {
				// One partition without a leader must not hold up the others. The client finds its end later.
				c.log.Warn().Str("topic", topic.Topic).Int32("partition", partition.Partition).Str(zerolog.ErrorFieldName, err.Error()).
					Msg("Cannot find the end of a Kafka partition; its offset will be committed with its first message")
				continue
			}
			starts[topic.Topic][partition.Partition] = kgo.NewOffset().At(partition.Offset)
			c.offsets.startAt(partitionID{topic.Topic, partition.Partition}, partition.Offset)
		}
	}
	c.offsets.requestCommit()
	return starts, nil
}

// endOffsetsRequest asks for the ends of the partitions in which the group has committed nothing.
func endOffsetsRequest(starts map[string]map[int32]kgo.Offset) *kmsg.ListOffsetsRequest {
	const readCommitted, latest = 1, -1
	request := kmsg.NewPtrListOffsetsRequest()
	request.IsolationLevel = readCommitted
	for name, partitions := range starts {
		topic := kmsg.NewListOffsetsRequestTopic()
		topic.Topic = name
		for number, start := range partitions {
			if start.EpochOffset().Offset < 0 {
				partition := kmsg.NewListOffsetsRequestTopicPartition()
				partition.Partition = number
				partition.Timestamp = latest
				topic.Partitions = append(topic.Partitions, partition)
			}
		}
		if len(topic.Partitions) > 0 {
			request.Topics = append(request.Topics, topic)
		}
	}
	return request
}

// onRevoked hands partitions on with as few duplicates as a bounded wait allows.
func (c *Consumer) onRevoked(ctx context.Context, _ *kgo.Client, partitions map[string][]int32) {
	revoked := c.offsets.revoke(partitions)
	if len(revoked) == 0 {
		return
	}
	c.log.Info().Interface("partitions", partitions).Msg("Kafka partitions revoked")
	waiting, cancel := context.WithTimeout(ctx, c.revokeWait)
	defer cancel()
	endHurry := c.sink.Hurry()
	c.offsets.awaitSafe(waiting, revoked)
	endHurry()
	c.commitWithin(ctx)
	c.release(revoked)
}

// onLost commits nothing, because the partitions may have another owner already.
func (c *Consumer) onLost(_ context.Context, _ *kgo.Client, partitions map[string][]int32) {
	lost := c.offsets.revoke(partitions)
	if len(lost) > 0 {
		c.log.Warn().Interface("partitions", partitions).Msg("Kafka partitions lost; joining the group again")
		c.release(lost)
	}
}

func (c *Consumer) release(assignments []*assignment) {
	repeated := c.offsets.remove(assignments)
	if repeated > 0 {
		c.log.Warn().Int("messages", repeated).Msg("Kafka messages were read and not committed, so the group will read them again")
	}
	if len(c.offsets.partitions()) == 0 {
		c.problems.Clear(cannotCommit)
	}
}
