package kube

import (
	"strings"
	"testing"
)

func TestSelectors(t *testing.T) {
	labels := map[string]string{"app.kubernetes.io/name": "web", "tier": "front", "empty": "", "n": "5", "in": "in"}
	for text, want := range map[string]bool{
		"": true, " ": true, "tier": true, "!tier": false, "! other": true, "other": false,
		"app.kubernetes.io/name=web": true, "tier == front": true, "tier=back": false, "tier!=back": true, "other!=x": true,
		"empty=": true, "other=": false, "empty=,tier": true, "tier in (back, front)": true, "other in (x)": false,
		"tier notin(back,front)": false, "other notin (x)": true, "empty in (a,)": true, "in in (in)": true,
		"n>4": true, "n>5": false, "n<6": true, "tier<6": false, "other<6": false, "tier=front, !n": false,
	} {
		if selector, err := ParseSelector(text); err != nil || selector.Matches(labels) != want {
			t.Errorf("%q: want %v, got error %v", text, want, err)
		}
	}
	for text, want := range map[string]string{
		"a,": "key at the end", ",a": "key at", "=a": "key at", "a b": "in or notin", "a in b": `"("`, "a in (b": `")"`,
		"a=b c": "a comma", "!a=b": "a comma", "a>b": "whole number", "a=*": "value", "a:b": "key", "A/b": "key", "a=b=c": "a comma",
	} {
		if _, err := ParseSelector(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want an error with %q", text, err, want)
		}
	}
}
