package main

import (
	"strings"
	"testing"
)

func TestNoticesCoverAllCodeInTheBinary(t *testing.T) {
	text, err := notices("../../..", "linux")
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"######## Go\n", "######## github.com/tetratelabs/wazero v", "Apache License", "mruby developers", "musl"} {
		if !strings.Contains(string(text), want) {
			t.Errorf("the notices lack %q", want)
		}
	}
}
