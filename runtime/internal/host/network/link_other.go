//go:build !linux

package network

import "net"

func unacknowledged(*net.TCPConn) (bytes int, known bool) { return 0, false }
