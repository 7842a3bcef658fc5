//go:build !linux

package journal

import "syscall"

func childAttributes() *syscall.SysProcAttr { return nil }
