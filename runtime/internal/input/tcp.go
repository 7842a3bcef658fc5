package input

import (
	"context"
	"net"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/input/budget"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
)

func tcpSchema() abi.Plugin {
	return abi.Plugin{Name: "tcp", Summary: "Reads each TCP connection as a stream.", Options: listenerOptions(5170, "1h"), Unsupported: listenerAdvice()}
}

type tcp struct{ *listener }

func newTCP(b base) (record.Input, error) {
	l, err := newListener(&b)
	return tcp{l}, err
}

func (t tcp) Run(ctx context.Context, sink record.Sink) error {
	s := newShutdown(ctx, sink)
	t.serve(s, func(c net.Conn, account *budget.Account) outcome {
		stream := t.newStream(t.peerSource(c.RemoteAddr().String(), false), sink)
		stream.limit(s.abandoned, account)
		return stream.copyFrom(s.stopping, c)
	})
	return s.finish(t.Problems)
}
