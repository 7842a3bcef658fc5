package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/wasmpipe/wasmpipe/runtime/test/internal/apptest"
)

func rubyFilter(options, code string) string {
	return fmt.Sprintf("filter \"ruby\" {\n%s\ncode = <<EOT\n%s\nEOT\n}\n", options, code)
}

func TestRubySuites(t *testing.T) {
	t.Parallel()
	app.Command(t, "test", app.Path("runtime/test/e2e/testdata/ruby/events.hcl")).Want(0)
	app.Command(t, "test", app.Path("runtime/test/e2e/testdata/ruby/aggregate.hcl")).Want(0)
}

func TestRubyRefusalsPointAtTheirLines(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ block, line, message string }{
		{rubyFilter("", "a = 1\nb = (2 +* 3)\nc = 4"), "b = (2 +* 3)", "syntax error"},
		{strings.ReplaceAll(rubyFilter("", "a = 1\n\nif a\nlast = 2"), "\n", "\r\n"), "last = 2", "syntax error"},
		{`filter "ruby" { code = "1 +* 2" }`, "1 +* 2", "syntax error"},
		{rubyFilter("init = <<EOT\nx = 1\nraise 'no table'\nEOT", "1"), "raise 'no table'", "no table"},
		{rubyFilter(`init = "require 'mysql2'"`, "1"), "require 'mysql2'", "cannot load such file -- mysql2"},
		{rubyFilter("", "require 'net/http' if event.get('a')"), "code = ", "cannot load such file -- net/http"},
		{`filter "ruby" { path = "broken.rb" }`, "broken.rb", "broken.rb:2: syntax error"},
		{`filter "ruby" { path = "idle.rb" }`, "idle.rb", "does not define filter(event)"},
		{`filter "ruby" {}`, `filter "ruby"`, "set either code or path"},
		{"filter \"aggregate\" {\ntask_id = \"%{a}\"\ncode = \"end\"\n}", `code = "end"`, "syntax error"},
	} {
		hcl := apptest.Stdio(c.block)
		p := app.Pipeline(t, hcl)
		p.WriteFile("broken.rb", "\ufeffdef filter(event)\r\n  [event +* 1]\r\nend\r\n")
		p.WriteFile("idle.rb", "def register(params); end")
		before, _, _ := strings.Cut(hcl, c.line)
		p.Command("check", p.File).Want(2, fmt.Sprintf(".hcl:%d:", strings.Count(before, "\n")+1), c.message)
	}
}

func TestARubyExceptionTagsTheEvent(t *testing.T) {
	t.Parallel()
	block := rubyFilter("tag_with_exception_message = true\nadd_tag = [\"done\"]", "event.set('seen', true)\nevent.set('n', 10 / event.get('n'))")
	result := app.Pipeline(t, apptest.Stdio(block)).Run(strings.Repeat(`{"n":0}`+"\n", 50)+`{"n":5}`+"\n", "-w", "1")
	events := result.Want(0, "divided by 0 (ZeroDivisionError) at line 2 of code").Events()
	got := fmt.Sprint(events[0].Without("@timestamp"), events[50].Without("@timestamp"))
	if want := `{"n":0,"seen":true,"tags":["_rubyexception: divided by 0","_rubyexception"]} {"n":2,"seen":true,"tags":["done"]}`; got != want {
		t.Errorf("got %s", got)
	}
	if logged := strings.Count(result.Stderr, "Ruby exception"); logged != 10 {
		t.Errorf("%d exceptions were logged", logged)
	}
}

func TestRunawayRubyCostsOneEvent(t *testing.T) {
	t.Parallel()
	limits := "limits {\ntimeout = \"2s\"\nmemory = \"16MiB\"\n}\n"
	first := rubyFilter(limits+`id = "first"`+"\n"+`init = "$factor = 2"`+"\nwhen = event.never == true", "$factor")
	block := rubyFilter(limits+`on_error = "dead_letter"`, `
		def deeper = deeper
		begin
			case event.get("do")
			when "loop" then loop {}
			when "grow" then a = []; loop { a << "x" * 10_000 }
			when "recurse" then deeper
			end
		rescue Exception => e
			retry unless e.is_a?(SystemStackError)
			event.set("rescued", true)
		end
		event.set("twice", event.get("n") * $factor)`)
	for _, action := range []string{"loop", "grow", "recurse"} {
		t.Run(action, func(t *testing.T) {
			t.Parallel()
			p := app.Pipeline(t, apptest.Stdio(first+block))
			var got []any
			for _, e := range p.Run(fmt.Sprintf("{\"n\":1}\n{\"n\":2,\"do\":%q}\n{\"n\":3}\n", action), "-w", "1").Want(0).Events() {
				got = append(got, e["twice"])
			}
			want := map[bool]string{false: "[2 6] 1", true: "[2 4 6] 0"}[action == "recurse"]
			if got := fmt.Sprint(got, " ", len(p.DeadLetters())); got != want {
				t.Errorf("the events and the number of dead letters are %s, want %s", got, want)
			}
		})
	}
}

func TestRubyStateIsFoundAndNamed(t *testing.T) {
	t.Parallel()
	const init = `@t = {}; @l = []; $g = {}; @@c = {}; SEEN = {}; def note(k) = @l << k; def table = @t; def fill(h) = h[1] = 1; def unused = @u = 1; @f = lambda { |k| @t[k] }`
	cases := [][2]string{
		{`event.set("a", @t[event.get("k")].to_s.upcase + $g.fetch(1, "") + $1.to_s)`, ""},
		{`@t.each { |k, v| event.set(k, v) }; copy = @l.dup; copy << 1; @logger.info("x")`, ""},
		{`h = {}; h[1] = @@c[1]; list = []; list << @f.call(SEEN.size); event.set("a", table.key?(1))`, ""},
		{`@count = 1`, "@count"},
		{`@t[1] = 1`, "@t"},
		{`@l << 1`, "@l"},
		{`@t[1].push(2)`, "@t"},
		{`(@t[1] || []) << 2`, "@t"},
		{`alias_of = @t; [1].each { |k| alias_of.delete(k) }`, "@t"},
		{`@t.each_value { |v| v.upcase! }`, "@t"},
		{`$g[1] ||= 0`, "$g"},
		{`@@c.clear`, "@@c"},
		{`SEEN[1] = true`, "SEEN"},
		{`note(1)`, "@l"},
		{`table[1] = 2`, "@t"},
		{`fill(@t)`, "@t"},
		{`event.set("a", $elsewhere)`, "$elsewhere"},
	}
	var body strings.Builder
	for i, c := range cases {
		body.WriteString(rubyFilter(fmt.Sprintf("id = \"case%d_\"\ninit = %q", i, init), c[0]))
	}
	body.WriteString(rubyFilter(`id = "forced"`+"\nstateful = true", "1") + rubyFilter(`id = "waived"`+"\nstateful = false", "@n = 1"))
	log := app.Pipeline(t, apptest.Stdio(body.String())).Run("").Want(0, "forced (stateful is true)").Stderr
	for i, c := range cases {
		_, reason, isStateful := strings.Cut(log, fmt.Sprintf("case%d_ (its code keeps state in ", i))
		if variable, _, _ := strings.Cut(reason, ";"); isStateful != (c[1] != "") || variable != c[1] {
			t.Errorf("%s keeps state in %q, want %q", c[0], variable, c[1])
		}
	}
	if strings.Contains(log, "waived") {
		t.Errorf("stateful = false had no effect: %s", log)
	}
}

func TestRubyScriptTestsRun(t *testing.T) {
	t.Parallel()
	p := app.Pipeline(t, apptest.Stdio(`filter "ruby" { path = "s.rb" }`))
	p.WriteFile("s.rb", `def register(params) = @least = params["least"]
def filter(event) = event.get("size") < @least ? [] : [event]
test "sizes" do
  parameters { { "least" => 10 } }
  in_events { [{ "size" => 3 }, { "size" => 30 }] }
  expect("one is left") { |events| events.map { |e| e.get("size") } == [30] }
  expect("none is left") { |events| events.empty? }
end
test "no parameters" do
  in_event { { "size" => 3 } }
end`)
	result := p.Command("test", p.File)
	for _, want := range []string{"PASS", "s.rb: sizes: one is left", `it is not true of [{"size":30`, "at line 2 of s.rb", "1 passed, 2 failed"} {
		if result.Status != 1 || !strings.Contains(result.Stdout, want) {
			t.Errorf("status %d, and the output lacks %q:\n%s%s", result.Status, want, result.Stdout, result.Stderr)
		}
	}
}

func TestRubyFiltersThatShareAnInterpreterKeepTheirOwnGrants(t *testing.T) {
	t.Parallel()
	const code = `$n = 1; event.set(%q, (Wasmpipe.call("file.read", "words.txt").first rescue "refused"))`
	p := app.Pipeline(t, apptest.Stdio(rubyFilter(`read_files = ["words.txt"]`, fmt.Sprintf(code, "a"))+rubyFilter("", fmt.Sprintf(code, "b"))))
	p.WriteFile("words.txt", "granted")
	if e := p.Run("{}\n").Want(0).Events()[0]; e["a"] != "granted" || e["b"] != "refused" {
		t.Errorf("got %v", e)
	}
}

func TestAggregateMapsOutlastAReloadOfOneBlock(t *testing.T) {
	t.Parallel()
	pipeline := func(field string) string {
		return apptest.Stdio(fmt.Sprintf(`workers = 3
			filter "aggregate" {
				id      = "count"
				task_id = "%%{id}"
				code    = "map['n'] = map['n'].to_i + 1"
				push_map_as_event_on_timeout = true
			}
			filter "aggregate" {
				id      = "show"
				task_id = "%%{id}"
				code    = "event.set('%s', map['n'])"
			}`, field))
	}
	p := app.Pipeline(t, pipeline("before"))
	process := p.Start()
	process.Send(strings.Repeat(`{"id":1}`+"\n", 1000))
	process.WaitForEvents(1000)
	reload(p, process, pipeline("after"), "Reloaded")
	events := process.Finish(`{"id":1}` + "\n").Want(0).Events()
	if got := fmt.Sprintln(len(events), events[1000]["after"], events[len(events)-1]["n"], events[len(events)-1]["tags"]); got != "1002 1001 1001 [_aggregatefinalflush]\n" {
		t.Errorf("got %s", got)
	}
}
