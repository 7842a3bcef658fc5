package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/test/internal/apptest"
)

// logstashPipeline writes a pipeline in Logstash's language.
func logstashPipeline(t *testing.T, text string) *apptest.Pipeline {
	p := app.Pipeline(t, "")
	if err := os.Remove(p.File); err != nil {
		t.Fatal(err)
	}
	p.File = p.WriteFile("main.conf", text)
	return p
}

func logstashStdio(filters string) string {
	return "input { stdin { codec => json_lines } }\nfilter {\n" + filters + "\n}\noutput { stdout { codec => json_lines } }\n"
}

func TestLogstashConditions(t *testing.T) {
	t.Parallel()
	const event = `{"empty":"","no":"false","zero":0,"none":[],"n":5,"text":"5","word":"abc","list":["abc",5],"map":{"abc":1}}`
	var filters string
	var want []any
	for i, c := range []struct {
		condition string
		holds     bool
	}{
		{`[empty] or [no] or [gone]`, false}, {`[zero] and [none] and [list][0]`, true},
		{`[n] == "5"`, false}, {`[gone] != "x" and [gone] == [lost]`, true}, {`[gone] < 1`, false},
		{`[n] in ["5", "6"] and [text] in [5, 6]`, true}, {`[word] in ["abc"]`, false},
		{`"b" in [word] and "abc" in [list] and 5 in [list]`, true}, {`"b" in [list] or "abc" in [map] or "x" in [gone]`, false},
		{`[word] in [list] and [word] in "xabcx" and [n] in [n]`, true}, {`[gone] in [gone]`, false},
		{`[n] =~ /5/`, false}, {`[gone] !~ /x/ and [word] =~ "^a"`, true}, {`[n] xor [word]`, false},
	} {
		filters += fmt.Sprintf("if %s { mutate { add_tag => '%d' } }\n", c.condition, i)
		if c.holds {
			want = append(want, strconv.Itoa(i))
		}
	}
	text := "\uFEFF" + strings.ReplaceAll(logstashStdio(filters), "\n", " # note\r\n")
	if got := logstashPipeline(t, text).Run(event).Events()[0]["tags"]; !reflect.DeepEqual(got, want) {
		t.Errorf("these hold: %v, want %v", got, want)
	}
}

func TestLogstashBatchesAndWorkers(t *testing.T) {
	t.Parallel()
	const ends = "input { stdin {} } output { stdout { codec => rubydebug } }"
	p := logstashPipeline(t, ends+"filter { sleep { time => 0.01 } }")
	process := p.Start("--pipeline.workers", "1", "--pipeline.batch.size", "3", "--pipeline.batch.delay", "600000")
	process.Send("1\n2\n3\n4\n5\n")
	process.WaitUntil("the first batch", func() bool { return strings.Contains(process.Stdout(), `"message" => "3"`) })
	if got := strings.Count(process.Stdout(), `"message"`); got != 3 {
		t.Errorf("the first batch has %d events", got)
	}
	if got := strings.Count(process.Finish("").Want(0).Stdout, `"message"`); got != 5 {
		t.Errorf("there are %d events", got)
	}
	checked := p.Command("check", "-e", ends+`filter { aggregate { task_id => "%{a}" code => "map['n'] = 1" } }`).Want(0)
	if !strings.Contains(checked.Stdout, "workers 1,") {
		t.Errorf("check says %s", checked.Stdout)
	}
}

func TestLogstashInputsAddTheirFields(t *testing.T) {
	t.Parallel()
	send := func(network, text string) func(*testing.T, string) {
		return func(t *testing.T, address string) { write(t, dial(t, network, address), text) }
	}
	request := func(t *testing.T, address string) {
		if status := postText(address, `{"a":1}`, "Content-Type", "application/json", "Authorization", "Basic dTpw"); status != 200 {
			t.Errorf("the status is %d", status)
		}
	}
	for _, c := range []struct {
		input, ecs string
		send       func(*testing.T, string)
		want       []string
	}{
		{`tcp { type => t1`, "disabled", send("tcp", "a\n"), []string{`"@version":"1"`, `"host":"127.0.0.1"`, `"port":`, `"type":"t1"`}},
		{`tcp { type => t1 codec => json`, "v8", send("tcp", `{"type":"own"}`+"\n"), []string{`"type":"own"`}},
		{`udp {`, "v8", send("udp", "a\nb"), []string{`"event":{"original":"a\nb"},"host":{"ip":"127.0.0.1"},"message":"a\nb"`}},
		{`http { user => "u" password => "p"`, "v8", request, []string{`"a":1`, `"original":"{\"a\":1}"`, `"method":"POST"`}},
		{`http { user => "u" password => "p"`, "disabled", request, []string{`"request_method":"POST"`, `"host":"127.0.0.1"`}},
		{`syslog { timezone => UTC`, "disabled", send("tcp", "<34>Oct 11 22:14:15 box su[7]: hi\n"),
			[]string{`-10-11T22:14:15.000Z"`, `"logsource":"box","message":"hi","pid":"7","priority":34,"program":"su"`, `"severity_label":"Critical"`}},
		{`syslog {`, "v8", send("tcp", "<34>Oct 11 22:14:15 box su[7]: hi\n"),
			[]string{`"host":{"hostname":"box","ip":"127.0.0.1"}`, `"process":{"name":"su","pid":7}`, `"facility":{"code":4`}},
		{`syslog { grok_pattern => "<%{POSINT:priority}>%{WORD:w}"`, "disabled", send("tcp", "<9>x y\n"), []string{`"facility":1`, `"w":"x"`}},
		{`syslog { codec => cef syslog_field => "syslog" grok_pattern => "<%{POSINT:priority}>"`, "disabled",
			send("tcp", "<9>h CEF:0|v|p|1|2|n|3|src=::1\n"), []string{`"priority":9`, `"sourceAddress":"::1"`}},
	} {
		t.Run(c.input+c.ecs, func(t *testing.T) {
			t.Parallel()
			p := logstashPipeline(t, "input { "+c.input+` host => "127.0.0.1" port => 0 } } output { stdout { codec => json } }`)
			process := p.Start("--pipeline.ecs_compatibility", c.ecs)
			c.send(t, process.Listening())
			got := process.WaitForEvents(1)[0].String()
			for _, want := range c.want {
				if !strings.Contains(got, want) || strings.Contains(got, "dTpw") {
					t.Errorf("got %s, want %s", got, want)
				}
			}
			terminate(process)
		})
	}
}

func TestLogstashFileInput(t *testing.T) {
	t.Parallel()
	p := logstashPipeline(t, `input { file { path => "logs/*" start_position => beginning sincedb_path => "/dev/null" ignore_older => "1 day" } }
		output { stdout { codec => json } }`)
	old := time.Now().Add(-48 * time.Hour)
	if err := os.Chtimes(p.WriteFile("logs/a", "old\n"), old, old); err != nil {
		t.Fatal(err)
	}
	path := p.WriteFile("logs/b", "new\n")
	for range 2 {
		process := p.Start("--pipeline.ecs_compatibility", "disabled")
		process.WaitForEvents(1)
		wantField(t, terminate(process).Events(), "path", path)
	}
}

func TestLogstashReadModeTakesLaterFilesWhole(t *testing.T) {
	t.Parallel()
	p := logstashPipeline(t, `input { file { path => "logs/*" mode => read } } output { stdout { codec => json } }`)
	p.WriteFile("logs/a", "first\n")
	process := p.Start("-w", "1")
	process.WaitForEvents(1)
	p.WriteFile("logs/b", "no line end")
	process.WaitForEvents(2)
	wantField(t, terminate(process).Events(), "message", "first", "no line end")
}

func TestLogstashOutputsAndDeadLetters(t *testing.T) {
	t.Parallel()
	server := newReceiver(t, func(_ int, h *hit, _ http.Header) (int, string) {
		if h.body == "<bad>" {
			return 400, ""
		}
		return 200, `{"errors":false,"items":[{"create":{"status":201}}]}`
	})
	p := logstashPipeline(t, fmt.Sprintf(`input { stdin {} } output {
		if [message] == "stream" { elasticsearch { hosts => "%s" } }
		else { http { url => "http://%[1]s" http_method => post format => message message => "<%%{message}>" } }
	}`, server.Listener.Addr()))
	p.Run("good\nbad\nstream\n", "-w", "1")
	var bodies string
	for _, request := range server.requests() {
		bodies += request.body + "\n"
	}
	for _, want := range []string{"<good>\n", `{"create":{"_index":"logs-generic-default"}}`} {
		if !strings.Contains(bodies, want) {
			t.Errorf("the server got %s, want %s", bodies, want)
		}
	}
	if got := p.Command("dlq", "list", "-f", "main.conf", "--data-dir", p.DataDir).Want(0).Stdout; !strings.Contains(got, `"message":"bad"`) {
		t.Errorf("the dead letters are %s", got)
	}
}

func TestLogstashSettingsAndWatch(t *testing.T) {
	t.Parallel()
	p := logstashPipeline(t, `input { stdin {} } output { pipeline { send_to => second } }`)
	p.WriteFile("settings/logstash.yml", "pipeline:\n  batch.size: 7\n  workers: 1\nnode.name: x\n")
	p.WriteFile("settings/pipelines.yml", "- pipeline.id: first\n  path.config: ../main.conf\n"+
		"- pipeline.id: second\n  pipeline.workers: 3\n  path.config: \"../parts/*.cfg\"\n")
	p.WriteFile("parts/1.cfg", `input { pipeline { address => second } } output { stdout { codec => json } }`)
	checked := p.Command("check", "--path.settings", "settings", "-w", "2").Want(0, "no meaning here: node.name").Stdout
	for _, want := range []string{"first: workers 2, batch size 7", "second: workers 3, batch size 7"} {
		if !strings.Contains(checked, want) {
			t.Errorf("check says %s, want %s", checked, want)
		}
	}

	p.File = "--path.settings=" + filepath.Join(p.Dir, "settings")
	process := p.Start("--config.reload.automatic")
	process.WaitForLog("Pipeline started")
	p.ReplaceFile("parts/2.cfg", "filter {\n  mutate { add_tag => [new }\n}")
	process.WaitForLog("2.cfg:2:28: expected")
	p.ReplaceFile("parts/2.cfg", "filter { mutate { add_tag => [new] } }")
	process.WaitForLog("Reloaded")
	if got := process.Finish("a\n").Events()[0].String(); !strings.Contains(got, `"tags":["new"]`) {
		t.Errorf("got %s", got)
	}
}

func TestPluginsCannotWriteWhatALogstashReloadReads(t *testing.T) {
	t.Parallel()
	p := logstashPipeline(t, "")
	p.WriteFile("settings/logstash.yml", "")
	p.WriteFile("script.rb", "def filter(event) = [event]")
	p.WriteFile("parts/a/1.cfg", `input { stdin {} } filter { ruby { path => "script.rb" } } output { file { path => "${TARGET:out}" } }`)
	if err := os.Symlink("parts/a", filepath.Join(p.Dir, "link")); err != nil {
		t.Fatal(err)
	}
	for target, status := range map[string]int{
		"parts/b/2.cfg": 2, "link/2.cfg": 2, "settings/logstash.yml": 2, "script.rb": 2, "parts/a/2.log": 0, "other.conf": 0,
	} {
		result := p.Command("check", "--path.settings", "settings", "-f", "parts/*/*.cfg", "-e", `output { file { path => "`+target+`" } }`).Want(status)
		if status != 0 {
			result.Want(status, "may not write")
		}
	}
}

func TestLogstashErrorsKeepSecrets(t *testing.T) {
	t.Parallel()
	for _, text := range []string{
		`output { elasticsearch { password => 'hunter22' user => "u" bogus => 1 } }`,
		`output { elasticsearch { password => "${UNSET:hunter22}" ssl_truststore_password => hunter22 bogus => 1 } }`,
		`output { elasticsearch { password => 'hunter22', user => "u" } }`,
	} {
		if got := logstashPipeline(t, text).Command("check", "main.conf").Want(2, "main.conf:1:").Stderr; strings.Contains(got, "hunter22") {
			t.Errorf("got %s", got)
		}
	}
}

func TestATestBlockTestsALogstashPipeline(t *testing.T) {
	t.Parallel()
	p := logstashPipeline(t, `filter { mutate { uppercase => "message" } }`)
	p.WriteFile("tests.hcl", "test \"t\" {\ninput = [\"a\"]\npartial = true\nexpect = [{ message = \"A\", event = { original = \"a\" } }]\n}")
	p.Command("test", "tests.hcl", "main.conf").Want(0)
	p.Command("test", ".").Want(0)
	p.WriteFile("released.conf", "# HCL\n"+apptest.Stdio(""))
	p.Command("check", "released.conf").Want(0)
}

func TestTheConversionOnThePage(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile(app.Path("docs/from-logstash.md"))
	if err != nil {
		t.Fatal(err)
	}
	_, section, _ := strings.Cut(string(page), "## Convert it")
	parts := strings.Split(section, "```")
	if got := app.Command(t, "convert", "-e", parts[1]).Want(0).Stdout; "hcl\n"+got != parts[3] {
		t.Errorf("convert prints\n%s", got)
	}
}

func TestLogstashAnonymize(t *testing.T) {
	t.Parallel()
	p := logstashPipeline(t, logstashStdio(`anonymize { fields => ["user"] algorithm => "MD5" key => "Jefe" }`))
	// The second case of RFC 2202.
	event := p.Run(`{"user": "what do ya want for nothing?"}` + "\n").Want(0).Events()[0]
	if event["user"] != "750c783e6ab0b503eaa86e310a5db738" {
		t.Errorf("the event is %v", event)
	}
	p.Command("check", "-e", logstashStdio(`anonymize { fields => ["a", "b"] key => "k" }`)).Want(2, "a block for each field")
}

func TestALogstashScriptReadsWhatItsParametersName(t *testing.T) {
	t.Parallel()
	p := logstashPipeline(t, "")
	script := p.WriteFile("read.rb", `
def register(params)
  @texts = params.transform_values { |path| Dir.glob(path).map { |file| File.read(file) }.join rescue "refused" }
  @texts["file"] = File.read(params["file"])
end

def filter(event)
  @texts.each { |name, text| event.set(name, text) }
  [event]
end`)
	file := p.WriteFile("one/a.txt", "A")
	glob := filepath.Join(filepath.Dir(p.WriteFile("many/b.txt", "B")), "*.txt")
	prefix := filepath.Join(filepath.Dir(p.WriteFile("other/c.txt", "C")), "*")
	p.WriteFile("main.conf", logstashStdio(fmt.Sprintf(
		`ruby { path => '%s' script_params => { file => '%s' glob => '%s' prefix => '%s' separator => '/' } }`, script, file, glob, prefix)))
	event := p.Run("{}\n").Want(0, "has no read_files, so it gets").Events()[0]
	if event["file"] != "A" || event["glob"] != "B" || event["prefix"] != "refused" {
		t.Errorf("the event is %v", event)
	}
}
