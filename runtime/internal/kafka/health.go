package kafka

import (
	"errors"
	"net"
	"strconv"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/problem"
)

var (
	unreachable = problem.Kind{
		Code: "kafka_unreachable", Summary: "no Kafka broker can be reached",
		Advice: "check bootstrap_servers, the addresses that the brokers advertise, and the auth and tls blocks",
	}
	cannotJoin = problem.Kind{
		Code: "kafka_cannot_join", Summary: "the Kafka input cannot join its group",
		Advice: "check the user's permissions, session_timeout and partition_assignment_strategy",
	}
	cannotCommit = problem.Kind{
		Code: "kafka_cannot_commit", Summary: "the Kafka input cannot commit its offsets",
		Advice: "check the brokers and the user's permissions",
	}
)

// healthHooks reports the failures that the client library would otherwise retry for ever, unseen.
type healthHooks struct {
	access   *Access
	problems problem.Reporter

	mu sync.Mutex
	// reachable holds the addresses to which the latest attempt to connect succeeded.
	reachable map[string]bool
	// isStopped keeps the errors of closing the client from being reported.
	isStopped bool
}

// OnBrokerConnect implements kgo.HookBrokerConnect.
func (h *healthHooks) OnBrokerConnect(broker kgo.BrokerMetadata, _ time.Duration, _ net.Conn, err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	address := addressOf(broker)
	if err == nil {
		h.reachable[address] = true
		h.problems.Clear(unreachable)
		return
	}
	delete(h.reachable, address)
	if len(h.reachable) == 0 && !h.isStopped {
		h.problems.Raise(unreachable, "connecting to "+address+": "+h.access.explain(err))
	}
}

// OnGroupManageError implements kgo.HookGroupManageError.
func (h *healthHooks) OnGroupManageError(err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.isStopped {
		return
	}
	cause := h.access.explain(err)
	if errors.Is(err, kerr.InconsistentGroupProtocol) {
		cause += " (set partition_assignment_strategy to what the group's other members use)"
	}
	h.problems.Raise(cannotJoin, cause)
}

func (h *healthHooks) stop() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.isStopped = true
	h.problems.Clear(unreachable)
	h.problems.Clear(cannotJoin)
}

func addressOf(broker kgo.BrokerMetadata) string {
	return net.JoinHostPort(broker.Host, strconv.Itoa(int(broker.Port)))
}
