//go:build unix

package limits

import "syscall"

// descriptorLimit returns the soft limit, which Go has raised to the hard one at start.
func descriptorLimit() int {
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit); err != nil {
		return noLimit
	}
	return int(min(limit.Cur, noLimit))
}
