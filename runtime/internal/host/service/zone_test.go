package service

import (
	"testing"

	"github.com/wasmpipe/wasmpipe/abi"
)

func TestZoneOffset(t *testing.T) {
	const january, july = 1704067200, 1719792000
	r := newRig(t, abi.Filter).begin()
	r.wantReply(values(3600, "CET", false), abi.ServiceZoneOffset, "Europe/Paris", january)
	r.wantReply(values(7200, "CEST", true), abi.ServiceZoneOffset, "Europe/Paris", july)
	r.wantFailure(abi.FailureRefused, abi.ServiceZoneOffset, "Europe/Nowhere", july)
}
