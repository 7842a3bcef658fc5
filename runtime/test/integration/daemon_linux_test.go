//go:build integration

package integration

import "syscall"

// dieWithTests covers a panic or a time-out, after which no clean-up runs.
func dieWithTests(attributes *syscall.SysProcAttr) { attributes.Pdeathsig = syscall.SIGKILL }
