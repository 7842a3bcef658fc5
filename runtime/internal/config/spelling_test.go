package config

import "testing"

func TestConditionsAreSpelledAsWrittenWithoutSecrets(t *testing.T) {
	t.Setenv("LEVEL", "from-the-environment")
	for written, want := range map[string]string{
		`event.a  ==  "x  y"`:                              `event.a  ==  "x  y"`,
		"(event.a > 1e3 ||\n  !event.b)":                   "(event.a > 1e3 ||\n  !event.b)",
		`event.a == env("LEVEL") || event.a == var.wanted`: `event.a == env("LEVEL") || event.a == var.wanted`,
		`event.token == "hunter2" && event.a == "x"`:       `event.token == "***" && event.a == "x"`,
		`event.token != "" && event.api_key != null`:       `event.token != "" && event.api_key != null`,
		`!contains(["k1", "k2"], event.http["api-key"])`:   `!contains(["***", "***"], event.http["api-key"])`,
		`event.a == env("MY_PASSWORD", "hunter2")`:         `event.a == env("MY_PASSWORD", "***")`,
		`event.a == "https://me:hunter2@example.org"`:      `event.a == "https://me:***@example.org"`,
		`event.a == "the-salt"`:                            `event.a == "***"`,
		`null`:                                             ``,
	} {
		text := inProbe("when = "+written) + `variable "wanted" { default = "from-a-variable" }
		pipeline "later" {
			input "stdin" {}
			filter "probe" { salt = "the-salt" }
			output "stdout" {}
		}`
		c, err := loadText(text, nil)
		if err != nil {
			t.Fatal(err)
		}
		if got := c.Spell(c.Pipelines[0].Plugins()[0].WhenSpelling); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
