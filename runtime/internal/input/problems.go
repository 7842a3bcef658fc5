package input

import "github.com/wasmpipe/wasmpipe/runtime/internal/observe/problem"

const unreadAdvice = "stop the senders first, mend any output that is down, or raise --drain-timeout"

var (
	bytesUnread = problem.Kind{
		Code: "input_bytes_unread", Unit: "bytes",
		Summary: "an input stopped before it had taken all that was sent to it", Advice: unreadAdvice,
	}
	connectionsUnread = problem.Kind{
		Code: "input_connections_unread", Unit: "connections",
		Summary: "an input stopped before it had read some connections to their end", Advice: unreadAdvice,
	}
	connectionsRefused = problem.Kind{
		Code: "input_connections_refused", Unit: "connections",
		Summary: "connections were closed unread, because there are max_connections already",
		Advice:  "raise max_connections, or lower idle_timeout",
	}
	outOfDescriptors = problem.Kind{
		Code:    "input_out_of_descriptors",
		Summary: "new connections wait, because connections have used up their share of the limit on open files",
		Advice:  "raise that limit (ulimit -n, or LimitNOFILE for systemd), or lower idle_timeout",
	}
	datagramsDropped = problem.Kind{
		Code: "udp_datagrams_dropped", Unit: "datagrams",
		Summary: "the kernel dropped datagrams before they could be read",
		Advice:  "raise receive_buffer_bytes and net.core.rmem_max, or send over TCP",
	}
)
