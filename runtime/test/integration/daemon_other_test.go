//go:build integration && unix && !linux

package integration

import "syscall"

func dieWithTests(*syscall.SysProcAttr) {}
