package apptest

import (
	"fmt"
	"net"
	"os"
	"sync/atomic"
	"testing"
)

var portsTried atomic.Int64

// VacantPort returns a port of 127.0.0.1 that nothing listens on. It is below those that the system gives to
// outgoing connections, one of which could otherwise take it while its server is down.
func VacantPort(t testing.TB) int {
	t.Helper()
	const first, count, perProcess = 12_000, 20_000, 400
	for range count {
		port := first + (int64(os.Getpid())*perProcess+portsTried.Add(1))%count
		if listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port)); err == nil {
			listener.Close()
			return int(port)
		}
	}
	t.Fatal("no port is vacant")
	return 0
}
