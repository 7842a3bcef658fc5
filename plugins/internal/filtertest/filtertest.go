// Package filtertest runs tables of cases for the bundled filters. Wherever it takes
// options, they are the inside of a filter block, with "; " for a line break.
package filtertest

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wasmpipe/wasmpipe/sdk/go/plugintest"
)

// Case has the events that go in as one batch, and those that should have come out
// once the filter is closed. It is an alias so that vet lets tables leave out its keys.
type Case = struct{ Name, Options, In, Want string }

func block(filter, options string) string {
	return fmt.Sprintf("filter %q {\n%s\n}", filter, strings.ReplaceAll(options, "; ", "\n"))
}

// Start configures a filter.
func Start(t *testing.T, filter, options string) *plugintest.Plugin {
	t.Helper()
	return plugintest.Start(t, block(filter, options))
}

// Run runs each case as a subtest.
func Run(t *testing.T, filter string, cases []Case) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			t.Helper()
			p := Start(t, filter, c.Options)
			got := p.Send(c.In)
			got.Events = append(got.Events, p.Close().Events...)
			got.Want(c.Want)
		})
	}
}

// Refuses takes bad options, each with a part of the message that it should get.
func Refuses(t *testing.T, filter string, messages map[string]string) {
	t.Helper()
	for options, want := range messages {
		if err := plugintest.Check(t, block(filter, options)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want an error with %q", options, err, want)
		}
	}
}

// WriteFile writes a file, with its folders.
func WriteFile(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}
