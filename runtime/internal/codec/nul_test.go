package codec

import (
	"slices"
	"strings"
	"testing"

	"github.com/rs/zerolog"

	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/problem"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
)

func escapedNULs(count int) string { return strings.Repeat(`\u0000`, count) }

func TestHolesAreToldFromAContainersNULs(t *testing.T) {
	const begun = at + "stdout F a"
	const first = `{"message":"a",` + fromOut + "}"
	const second = `{"message":"b",` + fromErr + "}"
	const rest = `{"message":"b","tags":["_criparsefailure"]}`
	for name, c := range map[string]struct {
		chain, before string
		run           int
		after         string
		// want is nil if the run is part of the one message.
		want []string
	}{
		"a short run that ends a block": {"cri", begun, 512 - len(begun), "b\n", nil},
		"a long run":                    {"cri", begun, 5000, "b\n", nil},
		"the longest run":               {"cri", begun, 16 << 10, "b\n", nil},
		"a longer run":                  {"cri", begun, 16<<10 + 1, "b\n", []string{first, rest}},
		"blocks that were not written":  {"cri", begun, 4096 - len(begun), "b\n", []string{first, rest}},
		"a line after a power cut":      {"cri", begun, 8, at + "stderr F b\n", []string{first, second}},
		"an unfinished line after one":  {"cri", begun, 8, at + "stderr F b", []string{first, second}},
		"preallocated room":             {"cri", begun, 100, "", []string{first}},
		"a run between lines":           {"cri", begun + "\n", 100, "b\n", []string{first, rest}},
		"a run in a header":             {"cri", at + "stdout F", 100, "b\n", []string{`{"message":"",` + fromOut + "}", rest}},
		"a run in another format":       {"cri", "b", 100, "b\n", []string{rest, rest}},
		"a run without the cri codec":   {"line", begun, 100, "b\n", []string{begun, "b"}},
		"a run that Docker would escape": {"container", `{"log":"a`, 100, byDocker("stderr", `b\n`), []string{
			`{"message":"{\"log\":\"a","tags":["_dockerparsefailure"]}`, second}},
	} {
		wantLost := int64(c.run)
		if c.want == nil {
			c.want = []string{`{"message":"a` + escapedNULs(c.run) + `b",` + fromOut + "}"}
			wantLost = 0
		}
		for _, size := range []int{1, 7, 1 << 16} {
			var problems problem.List
			d := chainOf(t, c.chain)
			d.Problems = problems.For("main", "file", zerolog.Nop())
			got := withoutOffsets(decode(t, d, c.before+nuls(c.run)+c.after, func() int { return size }))
			var lost int64
			for _, p := range problems.Current() {
				lost += p.Lost
			}
			if !slices.Equal(got, c.want) || lost != wantLost {
				t.Errorf("%s, in reads of %d: %d bytes skipped, want %d\n got %.99q\nwant %.99q", name, size, lost, wantLost, got, c.want)
			}
		}
	}
}

func TestALineThatIsBrokenOffKeepsAContainersNULs(t *testing.T) {
	got := &collector{t: t}
	decoder := chainOf(t, "cri").NewDecoder(&record.Source{}, got.emit)
	if err := decoder.Decode([]byte(at + "stdout F a" + nuls(8) + "b")); err != nil {
		t.Fatal(err)
	}
	want := []string{`0={"message":"a` + escapedNULs(8) + `b",` + fromOut + `,"tags":["_truncated"]}`}
	if err := decoder.Interrupt(); err != nil || !slices.Equal(got.records, want) {
		t.Errorf("got %q, error %v", got.records, err)
	}
}
