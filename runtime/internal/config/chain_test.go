package config

import (
	"fmt"
	"strings"
	"testing"
)

func TestChains(t *testing.T) {
	const chains = `
		chain "inner" {
			filter "probe" {}
		}
		chain "outer" {
			use "inner" {}
			filter "sleep" { time = 1 }
			use "inner" {}
		}
	`
	c, err := loadText(chains+inPipeline(`use "outer" {}`), nil)
	if err != nil {
		t.Fatal(err)
	}
	var ids []string
	for _, p := range c.Pipelines[0].Plugins() {
		ids = append(ids, p.ID)
	}
	if got := fmt.Sprint(ids); !strings.Contains(got, "probe sleep probe_2") {
		t.Errorf("the plugins are %s", got)
	}

	doubling := "chain \"c0\" {}\n"
	for i := 1; i <= 60; i++ {
		doubling += fmt.Sprintf("chain \"c%d\" {\nuse \"c%d\" {}\nuse \"c%[2]d\" {}\n}\n", i, i-1)
	}
	for text, want := range map[string]string{
		chains + inPipeline(`use "outre" {}`):                           `did you mean "outer"`,
		"chain \"a\" {\nuse \"a\" {}\n}\n" + inPipeline(`use "a" {}`):   "uses itself",
		"chain \"unused\" {\nfilter \"sleep\" {}\n}\n" + inPipeline(""): `needs the option "time"`,
		doubling + inPipeline(`use "c60" {}`):                           "more than 20000 blocks",
	} {
		if _, err := loadText(text, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %.300v, want %q", err, want)
		}
	}
}
