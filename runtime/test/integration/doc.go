// Package integration tests the wasmpipe binary against real servers and tools.
// Its tests have the build tag integration; `make integration` runs them. Each
// installs what it needs through .ci/install, and fails if it cannot.
package integration
