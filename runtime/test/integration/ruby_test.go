//go:build integration && unix

package integration

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wasmpipe/wasmpipe/runtime/test/internal/apptest"
)

// outcomeOfSnippet is Ruby that both sides run. Messages differ, so an exception counts by its class.
const outcomeOfSnippet = `def outcome(snippet)
  eval(snippet).inspect
rescue Exception => e
  "raises #{e.class}"
end
`

const snippetsInRuby = `%w[time date json set base64 digest openssl ipaddr uri cgi securerandom yaml csv].each { |name| require name }
STDIN.each_line { |line| puts JSON.generate("outcome" => outcome(JSON.parse(line)["snippet"])) }`

// Each line of testdata/ruby/*.txt is a snippet, which must give the same in the ruby filter as in Debian's ruby.
func TestRubyFilterAgreesWithRuby(t *testing.T) {
	install(t, "debian", "ruby:ruby")
	files, err := filepath.Glob("testdata/ruby/*.txt")
	if err != nil || len(files) == 0 {
		t.Fatalf("no snippets: %v", err)
	}
	env := []string{"TZ=America/New_York", "LC_ALL=C.UTF-8"}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			snippets, input := readSnippets(t, file)

			ruby := exec.Command("ruby", "-W0", "-e", outcomeOfSnippet+snippetsInRuby)
			ruby.Env = append(os.Environ(), env...)
			ruby.Stdin = strings.NewReader(input)
			ruby.Stderr = os.Stderr
			output, err := ruby.Output()
			if err != nil {
				t.Fatalf("running ruby: %v", err)
			}
			want := apptest.ParseEvents(t, string(output))

			pipeline := app.Pipeline(t, apptest.Stdio("workers = 1\n"+`filter "ruby" { path = "snippets.rb" }`))
			pipeline.Env = env
			pipeline.WriteFile("snippets.rb", outcomeOfSnippet+`def filter(event)
  event.set("outcome", outcome(event.get("snippet")))
  [event]
end`)
			result := pipeline.Run(input)
			got := result.Events()
			if len(got) != len(snippets) || len(want) != len(snippets) {
				t.Fatalf("%d snippets gave %d results in the filter and %d in ruby\n%s", len(snippets), len(got), len(want), result.Stderr)
			}
			for i, snippet := range snippets {
				if got[i]["outcome"] != want[i]["outcome"] {
					t.Errorf("%s:%d: %s\nfilter: %v\nruby:   %v", file, i+1, snippet, got[i]["outcome"], want[i]["outcome"])
				}
			}
		})
	}
}

// readSnippets returns the lines of a file, and the same as JSON events.
func readSnippets(t *testing.T, file string) (snippets []string, events string) {
	t.Helper()
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	snippets = strings.Split(strings.TrimSpace(string(text)), "\n")
	var lines strings.Builder
	encoder := json.NewEncoder(&lines)
	for _, snippet := range snippets {
		if err := encoder.Encode(map[string]string{"snippet": snippet}); err != nil {
			t.Fatal(err)
		}
	}
	return snippets, lines.String()
}
