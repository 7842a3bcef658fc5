package e2e

import (
	"strings"
	"testing"
)

func TestGrokCommand(t *testing.T) {
	t.Parallel()
	log := app.Pipeline(t, "").WriteFile("in.log", "10.0.0.1 took 5\r\n10.0.0.2 took long\r\n")
	got := app.Command(t, "grok", "%{IP:[from][ip]} took %{INT:ms:int}", log).Want(1, "1 of 2 lines").Stdout
	if want := `{"from":{"ip":"10.0.0.1"},"ms":5}` + "\nline 2: no match at column 15: expected %{INT:ms:int}"; !strings.HasPrefix(got, want) {
		t.Errorf("got %s\nwant %s", got, want)
	}
	app.Command(t, "grok", "%{NOPE}", log).Want(2, "NOPE")
}
