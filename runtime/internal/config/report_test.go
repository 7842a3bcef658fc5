package config

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var placePattern = regexp.MustCompile(`(?m)^p\.hcl:(\d+:\d+): `)

func placesIn(err error) (places []string) {
	for _, match := range placePattern.FindAllStringSubmatch(fmt.Sprint(err), -1) {
		places = append(places, match[1])
	}
	return places
}

func TestEveryErrorIsShown(t *testing.T) {
	var text strings.Builder
	var want []string
	for line := 2; line < 62; line++ {
		text.WriteString("filter \"probe\" { any = [\"é\", nope, nope] }\n")
		want = append(want, fmt.Sprintf("%d:30", line), fmt.Sprintf("%d:36", line))
	}
	if _, err := loadText(inPipeline(text.String()), nil); !slices.Equal(placesIn(err), want) {
		t.Errorf("got %v", placesIn(err))
	}
	if _, err := loadText(inProbe(strings.Repeat("text = 1\n", 8)), nil); len(placesIn(err)) != 7 {
		t.Errorf("seven syntax errors gave %v", err)
	}
	_, err := loadText(inProbe(strings.Repeat("text = 1\n", 300)), nil)
	if len(placesIn(err)) != 101 || !strings.Contains(err.Error(), "more than 100 syntax errors") {
		t.Errorf("a file full of syntax errors gave %d of them", len(placesIn(err)))
	}
}

func TestOneMistakeIsOneError(t *testing.T) {
	for _, text := range []string{
		inPipeline(`filter "sleep" { tmie = 1 }`),
		inPipeline("filter \"sleep\" {\ntime { a = 1 }\n}"),
		inPipeline("switch {\ncsae {}\n}"),
		strings.Replace(inPipeline(""), "output", "otuput", 1),
		strings.Replace(inPipeline(""), "input", "Input", 1),
		inProbe(`when = event.a == { (({ a = 1, a = 2 }).a) = 1 }`),
		inProbe("text = var.a\ncount = var.a") + `variable "a" {}`,
	} {
		if _, err := loadText(text, nil); len(placesIn(err)) != 1 {
			t.Errorf("%s\ngave %v", text, err)
		}
	}
}

func TestTheRestHasOnlyBlocksWithoutErrors(t *testing.T) {
	_, err := loadText(`variable "a" {}`+"\n"+inPipeline(`filter "probe" { count = "x" }
		filter "probe" { text = var.a }
		switch {
			case {
				when = nope
				filter "probe" {}
			}
		}`), nil)
	var invalid *InvalidError
	if !errors.As(err, &invalid) {
		t.Fatalf("got %v", err)
	}
	p := invalid.Rest.Pipelines[0]
	ids := []string{p.Inputs[0].ID}
	for _, plugin := range p.Plugins() {
		ids = append(ids, plugin.ID)
	}
	if want := []string{"stdin", "probe_3", "stdout"}; !slices.Equal(ids, want) {
		t.Errorf("got %v, want %v", ids, want)
	}
}
