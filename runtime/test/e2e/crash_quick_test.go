//go:build !integration

package e2e

const crashKills = 5
