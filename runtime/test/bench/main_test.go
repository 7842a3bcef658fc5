// Package bench measures the wasmpipe binary as its users run it. Each figure
// that is a ratio compares runs that took turns.
package bench

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/test/internal/apptest"
)

var app apptest.App

func TestMain(m *testing.M) { os.Exit(app.Main(m)) }

const accessFilters = `
	filter "grok" {
		match        = { message = "^%{COMBINEDAPACHELOG}$" }
		remove_field = ["message"]
	}
	filter "date" {
		match        = ["timestamp", "dd/MMM/yyyy:HH:mm:ss Z"]
		remove_field = ["timestamp"]
	}
	filter "mutate" {
		convert = { response = "integer", bytes = "integer" }
	}
`

// request is a made-up web request.
type request struct {
	ip, path, agent string
	at              time.Time
	status, bytes   int
}

func newRequest(random *rand.Rand, n int) request {
	return request{
		ip:   fmt.Sprintf("%d.%d.%d.%d", 1+random.IntN(223), random.IntN(256), random.IntN(256), random.IntN(256)),
		path: fmt.Sprintf("/catalog/%d/view?session=%x", n, random.Uint32()),
		agent: []string{
			"Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0",
			"Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/138.0.0.0 Safari/537.36",
			"Wget/1.25.0",
		}[random.IntN(3)],
		at:     time.Unix(1_760_000_000+int64(n)/40, 0).UTC(),
		status: []int{200, 200, 200, 301, 404, 503}[random.IntN(6)],
		bytes:  random.IntN(90_000),
	}
}

func accessLine(r request) string {
	return fmt.Sprintf(`%s - - [%s] "GET %s HTTP/1.1" %d %d "https://www.example.com/" "%s"`,
		r.ip, r.at.Format("02/Jan/2006:15:04:05 -0700"), r.path, r.status, r.bytes, r.agent)
}

func madeUp(count int, format func(request) string) string {
	var lines strings.Builder
	random := rand.New(rand.NewPCG(1, 2))
	for n := range count {
		fmt.Fprintln(&lines, format(newRequest(random, n)))
	}
	return lines.String()
}

// writeLines returns the path, for HCL, of a file of made-up lines.
func writeLines(b *testing.B, count int, format func(request) string) string {
	b.Helper()
	file, err := os.Create(filepath.Join(b.TempDir(), "in.log"))
	if err != nil {
		b.Fatal(err)
	}
	// Synced, so that writing it back does not fall in a timed run.
	_, err = file.WriteString(madeUp(count, format))
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		b.Fatal(err)
	}
	return filepath.ToSlash(file.Name())
}

// discard encodes events and writes them, but to no disk.
var discard = fmt.Sprintf("output \"file\" { path = %q }", os.DevNull)

// reading returns a pipeline that reads a file to its end, with the compiled modules in the cache.
func reading(b *testing.B, path, codec, body string) *apptest.Pipeline {
	p := app.Pipeline(b, fmt.Sprintf("pipeline \"main\" {\ninput \"file\" {\npath = %q\nmode = \"read\"\ncodec = %q\n}\n%s\n}\n", path, codec, body))
	app.Command(b, "check", p.File).Want(0)
	return p
}
