package config

import (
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
