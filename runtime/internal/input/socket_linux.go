package input

import (
	"errors"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// These ask the kernel about a socket. Where it will not say, as on a closed socket, they give zero.

// isReadable reports whether a read would return at once, with data or with the end.
func isReadable(c syscall.Conn) bool {
	return ask(c, func(fd int) bool {
		for {
			ready, err := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 0)
			if !errors.Is(err, unix.EINTR) {
				return ready > 0
			}
		}
	})
}

// queuedBytes returns how much waits to be read from a connection or a pipe.
func queuedBytes(c syscall.Conn) int64 {
	return ask(c, func(fd int) int64 {
		size, _ := unix.IoctlGetUint32(fd, unix.TIOCINQ)
		return int64(size)
	})
}

// queuedConnections returns how many connections wait for a listening socket to accept them.
func queuedConnections(c syscall.Conn) int {
	return ask(c, func(fd int) int {
		info, err := unix.GetsockoptTCPInfo(fd, unix.IPPROTO_TCP, unix.TCP_INFO)
		if err != nil {
			return 0
		}
		return int(info.Unacked) // a listening socket gives its backlog in this field
	})
}

func readReceiveBuffer(c syscall.Conn) receiveBuffer {
	return ask(c, func(fd int) receiveBuffer {
		var info [unix.SK_MEMINFO_VARS]uint32
		size := uint32(unsafe.Sizeof(info))
		_, _, _ = unix.Syscall6(unix.SYS_GETSOCKOPT, uintptr(fd), unix.SOL_SOCKET, unix.SO_MEMINFO,
			uintptr(unsafe.Pointer(&info)), uintptr(unsafe.Pointer(&size)), 0)
		return receiveBuffer{
			size:  int64(info[unix.SK_MEMINFO_RCVBUF]) / 2, // Linux doubles what was set, for its own overhead
			used:  int64(info[unix.SK_MEMINFO_RMEM_ALLOC]),
			drops: info[unix.SK_MEMINFO_DROPS],
		}
	})
}

func ask[T any](c syscall.Conn, question func(fd int) T) (answer T) {
	if raw, err := c.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { answer = question(int(fd)) })
	}
	return answer
}
