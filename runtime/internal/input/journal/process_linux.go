package journal

import "syscall"

// childAttributes has the kernel end journalctl when wasmpipe dies, however it does.
// A group of its own keeps a terminal's Ctrl-C from looking like a failure of journalctl.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL, Setpgid: true}
}
