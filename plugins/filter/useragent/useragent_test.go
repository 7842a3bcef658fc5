package useragent

import (
	"fmt"
	"strings"
	"testing"

	"github.com/wasmpipe/wasmpipe/plugins/internal/filtertest"
)

func init() { Register() }

const (
	chrome = `"Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/89.0.4389.90 Safari/537.36"`
	rules  = "\uFEFFuser_agent_parsers:\r\n- regex: '(Probe)/(\\d+)'\r\nos_parsers: []\r\ndevice_parsers:\r\n- {regex: 'on (\\w+)', regex_flag: i, device_replacement: 'Acme $1'}\r\n"
)

func TestFields(t *testing.T) {
	t.Chdir(t.TempDir())
	filtertest.WriteFile(t, "rules.yaml", rules)
	filtertest.Run(t, "useragent", []filtertest.Case{
		{"classic", `source = "a"; remove_field = ["a"]`, `{"a":[` + chrome + `,"x"]}`,
			`{"name":"Chrome","version":"89.0.4389.90","major":"89","minor":"0","patch":"4389","device":"Mac",
			"os":"Mac OS X","os_name":"Mac OS X","os_version":"10.15.7","os_full":"Mac OS X 10.15.7","os_major":"10","os_minor":"15","os_patch":"7"}`},
		{"ECS", `source = "[user_agent][original]"; ecs_compatibility = "v8"`, `{"user_agent":{"original":` + chrome + `}}`,
			`{"user_agent":{"original":` + chrome + `,"name":"Chrome","version":"89.0.4389.90","device":{"name":"Mac"},"os":{"name":"Mac OS X","version":"10.15.7","full":"Mac OS X 10.15.7"}},
			"@metadata":{"filter":{"user_agent":{"version":{"major":"89","minor":"0","patch":"4389"},"os":{"version":{"major":"10","minor":"15","patch":"7"}}}}}}`},
		{"unknown, with a prefix", `source = "a"; target = "t"; prefix = "u_"; lru_cache_size = 0`, `{"a":"-","t":{"b":1}}`,
			`{"a":"-","t":{"b":1,"u_name":"Other","u_os":"Other","u_os_name":"Other","u_os_full":"Other","u_device":"Other"}}`},
		{"no header", `source = "a"; add_tag = ["t"]`, `{} {"a":""} {"a":1}`, `{} {"a":""} {"a":1}`},
		{"own rules", `source = "a"; target = "a"; regexes = "rules.yaml"; ecs_compatibility = "v1"`, `{"a":"Probe/3 ON Rover"}`,
			`{"a":{"name":"Probe","version":"3","os":{"name":"Other","full":"Other"},"device":{"name":"Acme Rover"}}}`},
	})
}

func TestCachedAndNewHeadersKeepTheirPlaces(t *testing.T) {
	p := filtertest.Start(t, "useragent", `source = "a"; lru_cache_size = 2`)
	for _, versions := range []string{"12", "321", "1133", "24"} {
		var events []string
		for _, version := range versions {
			events = append(events, `{"a":"curl/`+string(version)+`.0"}`)
		}
		got := ""
		for _, e := range p.Send(events...).Events {
			got += fmt.Sprint(e["major"])
		}
		if got != versions {
			t.Errorf("got the versions %s, want %s", got, versions)
		}
	}
}

func TestBadRulesAreRefused(t *testing.T) {
	t.Chdir(t.TempDir())
	filtertest.WriteFile(t, "empty", "")
	filtertest.WriteFile(t, "bad", strings.Replace(rules, "(Probe)", "(Probe", 1))
	filtertest.Refuses(t, "useragent", map[string]string{
		`source = "a"; regexes = "empty"`: "no list named user_agent_parsers",
		`source = "a"; regexes = "bad"`:   "rule 1 of user_agent_parsers",
	})
}
