package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/wasmpipe/wasmpipe/runtime/test/internal/apptest"
)

// These are the cases that Ruby itself cannot vouch for. The integration tests compare the rest with it.
func TestRubyLibrary(t *testing.T) {
	t.Parallel()
	cases := []struct{ code, want string }{
		{`Date.parse("9 March 2024").cweek`, "10"},
		{`Time.utc(2024, 7, 1).localtime("Europe/Paris").iso8601`, "2024-07-01T02:00:00+02:00"},
		{`Time.new(2024, 10, 27, 2, 30, 0, "Europe/Paris").utc_offset`, "7200"},
		{`Time.now.localtime("Europe/Nowhere")`, "ArgumentError"},
		{`("a" * 60 + "!b") =~ /\A(a|a)*\1b/`, "RegexpError"},
		{`"\xff\xfe=é".match(/=(.)/).then { |match| [match[1], match.pre_match.bytes] }`, `["é", [255, 254]]`},
		{`LogStash::Json.dump(LogStash::Json.load('{"n": 18446744073709551616}'))`, `{"n":18446744073709551616}`},
		{`LogStash::Json.load("{")`, "LogStash::Json::ParserError"},
		{`URI.unescape(URI.escape("a b")) + URI.escape("a b")`, "a ba%20b"},
		{`Dir.glob(@folder + "/*.{yml,csv}").map { |path| File.basename(path) }`, `["ports.yml", "hosts.csv"]`},
		{`YAML.load_file(@folder + "/ports.yml")[22]`, "ssh"},
		{`CSV.read(@folder + "/hosts.csv", headers: true)`, `[{"ip"=>"::1", "name"=>"me"}]`},
		{`[File.exist?(@folder + "/none"), File.file?(@folder + "/ports.yml"), File.directory?(@folder)]`, "[false, true, true]"},
		{`File.read(@folder + "/none")`, "Errno::ENOENT"},
		{`File.read(File.dirname(@folder) + "/pipeline.hcl")`, "Errno::EACCES"},
		{`begin; File.read(File.dirname(@folder) + "/pipeline.hcl"); rescue => e; e.message[/add it.*/]; end`, "add it to read_files"},
		{`File.open(@folder + "/ports.yml", "w")`, "Errno::EACCES"},
		{`Socket.sockaddr_in(80, "c3a9::1").then { |address| [address.length, address[4, 16].unpack1("H*")] }`, `[28, "c3a90000000000000000000000000001"]`},
		{`Socket.gethostname`, "localhost"},
		{`Socket.sockaddr_in(34855, "195.169.226.130").then { |address| [address.length, address[4, 4].bytes] }`, "[16, [195, 169, 226, 130]]"},
		{`errors = (1..50).map { |n| begin; eval("\n" * n + "-> { raise 'x' }.call"); rescue => e; e; end }; GC.start; ` +
			`Array.new(999) { |n| "x" * n }; errors.map { |e| e.backtrace[0][/\d+/].to_i } == [*2..51]`, "true"},
		{`puts "said in Ruby"; ENV["WASMPIPE_TEST"] || "unset"`, "unset"},
	}
	var code strings.Builder
	code.WriteString(`@folder = event.get("folder")` + "\n")
	for i, c := range cases {
		fmt.Fprintf(&code, "event.set('case%d', begin; %s; rescue => e; e.class; end.to_s)\n", i, c.code)
	}
	p := app.Pipeline(t, apptest.Stdio(rubyFilter(`read_files = ["tables"]`, code.String())))
	p.Env = []string{"WASMPIPE_TEST=set"}
	p.WriteFile("tables/ports.yml", "22: ssh\n")
	p.WriteFile("tables/hosts.csv", "\ufeffip,name\r\n::1,me\r\n")
	result := p.Run(apptest.Event{"folder": p.Dir + "/tables"}.String() + "\n")
	event := result.Want(0, "said in Ruby", `ENV["WASMPIPE_TEST"] is nil`, "Socket.gethostname is").Events()[0]
	for i, c := range cases {
		if got := event[fmt.Sprint("case", i)]; got != c.want {
			t.Errorf("%s gave %v, want %s", c.code, got, c.want)
		}
	}
}
