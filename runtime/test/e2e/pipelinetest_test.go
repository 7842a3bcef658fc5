package e2e

import (
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/wasmpipe/wasmpipe/runtime/test/internal/apptest"
)

func TestEveryShippedConfigurationHasPassingTests(t *testing.T) {
	t.Parallel()
	report := app.Command(t, "test", app.Path("configs")).Want(0).Stdout
	files, _ := filepath.Glob(app.Path("configs/*.hcl"))
	for _, file := range files {
		if !strings.Contains(report, "PASS "+file) {
			t.Errorf("%s has no test:\n%s", file, report)
		}
	}
}

func TestTheManualsTestPassesAndFailsAsShown(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile(app.Path("docs/testing.md"))
	if err != nil {
		t.Fatal(err)
	}
	blocks := regexp.MustCompile("(?s)```\\w+\n(.*?)```").FindAllStringSubmatch(string(page), 2)
	for _, lineEnd := range []string{"\n", "\r\n", "\r"} {
		app.Pipeline(t, strings.ReplaceAll("# A comment\n"+blocks[0][1], "\n", lineEnd)).Command("test", "pipeline.hcl").Want(0)
	}
	if got := app.Pipeline(t, strings.Replace(blocks[0][1], "disk=b", "disk=c", 1)).Command("test", "pipeline.hcl").Want(1).Stdout; !strings.HasPrefix(got, blocks[1][1]) {
		t.Errorf("it printed\n%s", got)
	}
}

func TestTestsContactNothingAndFixTheClock(t *testing.T) {
	t.Parallel()
	server := newReceiver(t, nil)
	p := app.Pipeline(t, fmt.Sprintf(`pipeline "main" {
		queue { type = "persisted" }
		input "tcp" { address = %q }
		filter "mutate" { add_field = { day = "%%{+yyyy-MM-dd}" } }
		output "http" { url = %q }
		output "file" { path = "out.log" }
	}
	test "today" {
		now    = "2030-05-06T07:08:09+02:00"
		input  = ["a"]
		expect = [{ message = "a", day = "2030-05-06", "@timestamp" = "2030-05-06T05:08:09Z" }]
	}`, server.Listener.Addr(), server.URL))
	p.Command("test", ".").Want(0)
	if files, _ := os.ReadDir(p.Dir); len(files) != 1 || len(server.requests()) > 0 {
		t.Errorf("it left %v, and made %d requests", files, len(server.requests()))
	}
}

func TestFailedTestsNameEachDifference(t *testing.T) {
	t.Parallel()
	p := app.Pipeline(t, apptest.Stdio("")+`
	test "fields <&>" {
		input  = [{ same = 1.50, changed = { deep = [1, 2] }, extra = true, type = "1" }]
		expect = [{ same = 1.5, changed = { deep = [1, 3] }, lost = null, type = 1 }, { second = 1 }]
	}
	test "passes" {
		input  = [{ a = 1 }]
		expect = [{ a = 1 }]
	}`)
	got := p.Command("test", ".", "--junit", "report.xml").Want(1, "1 of 2 tests failed").Stdout
	for _, want := range []string{
		"expected 2 events, got 1", "[changed][deep][1]: expected 3, got 2", "[lost]: missing, expected null", "[extra]: unexpected, got true",
		`[type]: expected 1, got "1"`, `event 2 is missing: {"second":1}`,
	} {
		if !strings.Contains(got, want) || strings.Contains(got, "[same]") {
			t.Errorf("want %s in\n%s", want, got)
		}
	}
	var report struct {
		Failures int `xml:"failures,attr"`
		Cases    []struct {
			Name    string `xml:"name,attr"`
			Failure string `xml:"failure"`
		} `xml:"testsuite>testcase"`
	}
	err := xml.Unmarshal([]byte(p.ReadFile("report.xml")), &report)
	if err != nil || report.Failures != 1 || len(report.Cases) != 2 || report.Cases[0].Name != "fields <&>" || !strings.Contains(report.Cases[0].Failure, "[extra]") {
		t.Errorf("%v: %+v", err, report)
	}
	p.Command("test", ".", "--run", "^pass").Want(0)
}

func TestFaultyTestBlocksAreRefused(t *testing.T) {
	t.Parallel()
	for block, want := range map[string]string{
		``:                            "there is no test",
		`test "t" { input = ["a"] }`:  "checks nothing",
		`test "t" { expect = [] }`:    "needs input",
		`test "t" { input = [1] }`:    "list of events",
		`test "t" { pipeline = "x" }`: `no pipeline "x"`,
		`test "t" { from = "x" }`:     `no input with the id "x"`,
		`test "t" { now = "today" }`:  "must be a time",
	} {
		app.Pipeline(t, apptest.Stdio("")+block).Command("test", ".").Want(2, want)
	}
	app.Pipeline(t, "pipeline \"main\" {\noutput \"null\" {}\n}\ntest \"t\" { input = [] }").Command("test", ".").Want(2, "input")
}

func TestTestsNeedNoSecretsAndDoNotSleep(t *testing.T) {
	t.Parallel()
	const text = `pipeline "main" {
		input "tcp" {
			address = "127.0.0.1:0"
			codec   = "json_lines"
			tls {
				cert = "absent.pem"
				key  = file("absent.key")
			}
		}
		filter "sleep" { time = "5m" }
		output "elasticsearch" {
			hosts = [env("WASMPIPE_UNSET_URL")]
			auth { bearer = env("WASMPIPE_UNSET_TOKEN") }
		}
	}
	test "t" {
		input   = ["\uFEFF{\"a\":1}"]
		partial = true
		expect  = [{ a = 1, gone = { too = null } }]
	}`
	p := app.Pipeline(t, text)
	p.Command("test", ".").Want(0)
	p.Command("check", ".").Want(2, "WASMPIPE_UNSET_TOKEN")
	app.Pipeline(t, strings.Replace(text, `"5m"`, `env("WASMPIPE_UNSET_TIME")`, 1)).Command("test", ".").Want(2, "WASMPIPE_UNSET_TIME")
}
