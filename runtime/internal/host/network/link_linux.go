package network

import (
	"net"

	"golang.org/x/sys/unix"
)

// unacknowledged returns how many written bytes the peer's system has yet to take.
func unacknowledged(conn *net.TCPConn) (bytes int, known bool) {
	if raw, err := conn.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) {
			bytes, err = unix.IoctlGetInt(int(fd), unix.SIOCOUTQ)
			known = err == nil
		})
	}
	return bytes, known
}
