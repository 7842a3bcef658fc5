package useragent

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ua-parser/uap-go/uaparser"
	"go.yaml.in/yaml/v3"
)

func ignore(int) {}

func compiled(t testing.TB, text []byte) *Rules {
	t.Helper()
	rules, err := Compile(text)
	if err != nil {
		t.Fatal(err)
	}
	return rules
}

// realHeaders returns the different headers in a log that comes with uap-go.
func realHeaders(t testing.TB) []string {
	t.Helper()
	folder, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/ua-parser/uap-go").Output()
	if err != nil {
		t.Fatal(err)
	}
	text, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(folder)), "uas"))
	if err != nil {
		t.Fatal(err)
	}
	return slices.Compact(slices.Sorted(strings.SplitSeq(string(text), "\n")))
}

func TestTheIndexChangesNoResult(t *testing.T) {
	indexed := compiled(t, uaparser.DefinitionYaml)
	plain := &Rules{rules: indexed.rules, index: index{starts: new([pairs]int32), needs: make([]uint8, len(indexed.rules))}}
	var p Parser
	headers := realHeaders(t)
	for i := 0; i < len(headers); i += 1 + len(headers)/500 {
		if got, want := p.Parse(indexed, headers[i], ignore), p.Parse(plain, headers[i], ignore); got != want {
			t.Errorf("%s:\n got %q\nwant %q", headers[i], got, want)
		}
	}
}

func TestNeeds(t *testing.T) {
	for expression, want := range map[string]string{
		`(Fire[fF]ox)/(\d+)`:   "firefox/",
		`(?:Ab|Cd)e?f.*(?i)gh`: "abef|abf|cdef|cdf gh",
		`(?:Ab\d+|Cde.)+`:      "ab|cde",
		`Ab|.`:                 "",
		`(?:Ab){0,2}`:          "",
		`Ab(?=c)`:              "",
		`Ab{,2}`:               "",
		`[a[b]]cd`:             "",
	} {
		var got []string
		for _, need := range needsOf(expression) {
			got = append(got, strings.Join(need, "|"))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %q, want %q", expression, got, want)
		}
	}
}

func partsOf(c *uaparser.Client) Parts {
	return Parts{
		c.UserAgent.Family, c.UserAgent.Major, c.UserAgent.Minor, c.UserAgent.Patch, "",
		c.Os.Family, c.Os.Major, c.Os.Minor, c.Os.Patch, c.Os.PatchMinor,
		c.Device.Family, c.Device.Brand, c.Device.Model,
	}
}

// Set UAP_CORE to a checkout of github.com/ua-parser/uap-core. Its cases go with its own rules, which may be newer than the bundled ones.
// Where the bundled rules fail a case, they must give what they give in uap-go.
func TestCasesOfUAPCore(t *testing.T) {
	folder := os.Getenv("UAP_CORE")
	if folder == "" {
		t.Skip("UAP_CORE is not set")
	}
	read := func(name string) []byte {
		text, err := os.ReadFile(filepath.Join(folder, name))
		if err != nil {
			t.Fatal(err)
		}
		return text
	}
	rules, bundled := compiled(t, read("regexes.yaml")), compiled(t, uaparser.DefinitionYaml)
	reference, err := uaparser.New()
	if err != nil {
		t.Fatal(err)
	}
	version := []string{"family", "major", "minor", "patch"}
	var p Parser
	for _, suite := range []struct {
		file  string
		first int
		keys  []string
	}{
		{"tests/test_ua.yaml", Browser, version},
		{"test_resources/firefox_user_agent_strings.yaml", Browser, version},
		{"test_resources/pgts_browser_list.yaml", Browser, version},
		{"tests/test_os.yaml", System, append(version, "patch_minor")},
		{"test_resources/additional_os_tests.yaml", System, append(version, "patch_minor")},
		{"tests/test_device.yaml", Device, []string{"family", "brand", "model"}},
	} {
		var file map[string][]map[string]any
		if err := yaml.Unmarshal(read(suite.file), &file); err != nil {
			t.Fatal(err)
		}
		alike := 0
		for _, c := range file["test_cases"] {
			header := c["user_agent_string"].(string)
			var want []string
			for _, key := range suite.keys {
				text, _ := c[key].(string)
				want = append(want, text)
			}
			if got := p.Parse(rules, header, ignore); !slices.Equal(got[suite.first:][:len(want)], want) {
				t.Errorf("%s:\n got %q\nwant %q", header, got, want)
			}
			if got := p.Parse(bundled, header, ignore); slices.Equal(got[suite.first:][:len(want)], want) {
				alike++
			} else if other := partsOf(reference.Parse(header)); !slices.Equal(got[suite.first:][:len(want)], other[suite.first:][:len(want)]) {
				t.Errorf("%s, by the bundled rules:\n got %q\nuap-go gives %q", header, got, other)
			}
		}
		t.Logf("%s: %d cases, of which the bundled rules pass %d", suite.file, len(file["test_cases"]), alike)
	}
}

func BenchmarkParse(b *testing.B) {
	rules, headers := compiled(b, uaparser.DefinitionYaml), realHeaders(b)
	var p Parser
	for i := 0; b.Loop(); i++ {
		p.Parse(rules, headers[i%len(headers)], ignore)
	}
}
