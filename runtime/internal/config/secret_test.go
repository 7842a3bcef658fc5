package config

import (
	"cmp"
	"strings"
	"testing"
)

func TestCredentialsStayHidden(t *testing.T) {
	for text, shown := range map[string]string{
		`count = "https://kim:hush hush@example.test"`:          `"https://kim:***@example.test"`,
		`count = "https://k m:hush\"hush@example.test"`:         `"https://k m:***@example.test"`,
		`count = "kim:hush hush@example.test:9200"`:             `"kim:***@example.test:9200"`,
		`mode = "kim:hush/hush@example.test"`:                   `"kim:***@example.test" is not a choice`,
		`mode = "//kim@corp:hush@example.test"`:                 `:***@example.test`,
		`count = "http://kim:${env("NO_SUCH", "hush")}@a.test"`: `kim:***@a.test`,
		`text = kim:hush@example.test`:                          `kim:***@`,
		`auth = { password = hush }`:                            "auth is a block",
		`auth = { user = "kim", password = env("P", "hush") }`:  `env("P"`,
		`auth = { header = { X-Id = "hush" } }`:                 "X-Id",
		`auth = "hush"`:                                         "auth is a block",
		`auht = { header = { X-Id = "hush" } }`:                 "auht",
		`tls = { key = "-----hush" }`:                           "tls is a block",
		`count = { password = ["hush"] }`:                       "password",
		"auth {}\nauth { header = { X-Id = \"hush\" } }":        "already",
		"auth {\nbearer = \"hush\"\nbearer = \"hush\"\n}":       "bearer = ***",
		"auth {\nheader = {\nX-Id = \"hush\" x\n}\n}":           "X-Id = ***",
		"auth {\nuser = \"}\"\npass = \"hush\" x\n}":            "pass = ***",
		`auth { header = { X-Id = "hush" } x }`:                 "auth",
		"auth {\n}\ntext = \"plain\" x":                         `"plain" x`,
		`count = "%{WORD:user}@%{HOSTNAME:host}"`:               `"%{WORD:user}@%{HOSTNAME:host}"`,
	} {
		if _, err := loadText(inProbe(text), nil); err == nil || strings.Contains(err.Error(), "hush") || !strings.Contains(err.Error(), shown) {
			t.Errorf("%s\ngave %v", text, err)
		}
	}
}

func TestOnlyPasswordsAreMasked(t *testing.T) {
	for text, want := range map[string]string{
		`%{INT:[@metadata][n]:integer}`:             "",
		`^foo:%{INT:[@metadata][a]}`:                "",
		`%{DATA:@timestamp} (?<x>a:b) [@y]`:         "",
		`from:%{USER:u}@%{HOSTNAME:h}`:              "",
		`from:%{USER:u}@example.test`:               "",
		`http://%{HOST:h}/%{WORD:[@metadata][p]}`:   "",
		`http://a.test:9200/%{[@metadata][index]}`:  "",
		`http://a.test:9200 cannot set @timestamp`:  "",
		`https://%{USER:u}:%{DATA:p}@%{HOST:h}`:     "",
		`write to ops@example.test`:                 "",
		`Contact: ops@example.test`:                 "",
		`cannot reach kim:hush@a.test`:              `cannot reach kim:***@a.test`,
		`:hush@a.test`:                              `:***@a.test`,
		`http://kim:hush@%{host}/%{[@metadata][i]}`: `http://kim:***@%{host}/%{[@metadata][i]}`,
		`http://kim:%{a}hush[@a.test`:               `http://kim:***@a.test`,
		`http://kim:hush@metadata/`:                 `http://kim:***@metadata/`,
	} {
		want = cmp.Or(want, text)
		c, err := loadText(inProbe(`text = "`+text+`"`), nil)
		if err != nil {
			t.Fatal(err)
		}
		got := c.Errorf(c.Pipelines[0].Plugins()[0].Written["text"], "filter %q: match: pattern 1: %s: wrong", "probe", text).Error()
		if !strings.HasPrefix(got, `p.hcl:3:1: filter "probe": match: pattern 1: `+want+": wrong\n  3 | text = \""+want+"\"\n") {
			t.Errorf("%s gave\n%s", text, got)
		}
	}
}
