//go:build !linux

package input

import "syscall"

// Only Linux is asked about its sockets. Elsewhere a stop goes by time alone, and what the kernel drops is not counted.

func isReadable(syscall.Conn) bool { return false }

func queuedBytes(syscall.Conn) int64 { return 0 }

func queuedConnections(syscall.Conn) int { return 0 }

func readReceiveBuffer(syscall.Conn) receiveBuffer { return receiveBuffer{} }
