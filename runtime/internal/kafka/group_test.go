package kafka

import (
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
)

func TestARebalanceWaitsForEventsUnderWay(t *testing.T) {
	t.Parallel()
	for _, strategy := range []string{"cooperative_sticky", "sticky", "range", "round_robin"} {
		t.Run(strategy, func(t *testing.T) {
			t.Parallel()
			cluster := newCluster(t, 2)
			cluster.fill(0, 20)
			choose := func(s *Subscription) { s.Strategy = strategy }
			first := newMember(t, cluster.ListenAddrs(), choose)
			first.holds = true
			first.revokeWait = maxWait
			first.start().awaitNumbers(20)

			second := newMember(t, cluster.ListenAddrs(), choose).start()
			await(t, "a revocation", first.hasRevoked)
			for _, chunk := range first.pushed() {
				chunk.done(nil)
			}
			await(t, "the handover", func() bool { return len(second.offsets.partitions()[topic]) == 1 })
			cluster.fill(20, 22)
			second.awaitNumbers(1)
			first.awaitNumbers(21)
			all := slices.Concat(first.numbers(), second.numbers())
			if len(all) != 22 || len(slices.Compact(slices.Sorted(slices.Values(all)))) != 22 {
				t.Errorf("the members got %v and %v, want each message once", first.numbers(), second.numbers())
			}
		})
	}
}

func (m *member) hasRevoked() bool {
	m.offsets.mu.Lock()
	defer m.offsets.mu.Unlock()
	for _, a := range m.offsets.owned {
		if a.isRevoked {
			return true
		}
	}
	return false
}

func TestABlockedMemberHandsOverUncommitted(t *testing.T) {
	t.Parallel()
	cluster := newCluster(t, 2)
	cluster.fill(0, 20)
	blocked := newMember(t, cluster.ListenAddrs(), nil)
	blocked.blocks = true
	blocked.revokeWait = 0
	blocked.start().awaitNumbers(1)

	healthy := newMember(t, cluster.ListenAddrs(), nil).start()
	healthy.awaitNumbers(10)
	cluster.must(healthy.stop())
	if got := healthy.numbers(); len(got) != 10 || got[0] > 1 || cluster.committed() != 10 {
		t.Errorf("the new member got %v and the group is at %d, want all of one partition", got, cluster.committed())
	}
}

func TestALateAcknowledgementCannotMoveALaterAssignment(t *testing.T) {
	offsets := newOffsetTracker()
	partitions := map[string][]int32{topic: {0}}
	id := partitionID{topic, 0}
	offsets.assign(partitions)
	earlier := offsets.startAt(id, 0)
	late := offsets.addChunk(earlier, kgo.EpochOffset{Offset: 100}, 100)
	if repeated := offsets.remove(offsets.revoke(partitions)); repeated != 100 {
		t.Errorf("%d messages will be repeated, want 100", repeated)
	}

	offsets.assign(partitions)
	offsets.addChunk(offsets.startAt(id, 0), kgo.EpochOffset{Offset: 10}, 10)
	offsets.acknowledge(earlier, late)
	if got := offsets.offsetsOf(offsets.checkpoints())[topic][0].Offset; got != 0 || offsets.awaitRoom(t.Context()) != MaxAhead-10 {
		t.Errorf("the position is %d, with room for %d", got, offsets.awaitRoom(t.Context()))
	}
}

func TestAFailedJoinIsAProblemUntilItSucceeds(t *testing.T) {
	t.Parallel()
	cluster := newCluster(t, 2)
	other := cluster.client(kgo.ConsumerGroup(group), kgo.ConsumeTopics(topic), kgo.Balancers(kgo.RangeBalancer()))
	await(t, "the other member", func() bool {
		info := cluster.GroupInfo(group)
		return info != nil && info.NumAssigned() == 2
	})
	m := newMember(t, cluster.ListenAddrs(), nil).start()
	m.awaitProblem(cannotJoin, true)
	if cause := m.causeOf(cannotJoin); !strings.Contains(cause, "partition_assignment_strategy") {
		t.Errorf("the cause is %q", cause)
	}
	other.Close()
	m.awaitProblem(cannotJoin, false)
}
