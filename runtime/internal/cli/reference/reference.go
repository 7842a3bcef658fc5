// Package reference makes the reference pages of the bundled plugins, from the
// manifest and the doc.md beside each plugin's source.
package reference

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/rs/zerolog"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/host"
)

// Folder is where the pages go, from the root of the repository.
const Folder = "docs/plugins"

// Example is the example that ends a doc.md.
type Example struct {
	Kind abi.PluginKind
	Name string
	// In is JSON lines. Out is too for a filter; for an output it is what the destination receives.
	HCL, In, Out string
}

var fenced = regexp.MustCompile("(?ms)^```[a-z]*\n(.*?)^```$")

// Examples returns the example of every plugin of a kind under root.
func Examples(root string, kind abi.PluginKind) ([]Example, error) {
	folders, err := os.ReadDir(filepath.Join(root, "plugins", string(kind)))
	if err != nil {
		return nil, err
	}
	var examples []Example
	for _, folder := range folders {
		text, err := os.ReadFile(filepath.Join(root, "plugins", string(kind), folder.Name(), "doc.md"))
		if err != nil {
			return nil, err
		}
		_, section, _ := strings.Cut(string(text), "## Example")
		blocks := fenced.FindAllStringSubmatch(section, -1)
		if len(blocks) != 3 {
			return nil, fmt.Errorf("the example of %s %s needs three blocks: HCL, input and output", kind, folder.Name())
		}
		examples = append(examples, Example{kind, folder.Name(), blocks[0][1], blocks[1][1], blocks[2][1]})
	}
	return examples, nil
}

// Pages returns the text of each page, by file name.
func Pages(root string) (map[string]string, error) {
	h := host.New(host.Settings{Log: zerolog.Nop(), Now: time.Now})
	defer h.Close()
	plugins, err := h.Bundled()
	if err != nil {
		return nil, err
	}
	pages := map[string]string{}
	index := notice + "# Bundled plugins\n\nFilters and outputs also take the [common options](../configuration.md).\n\n| Kind | Name | |\n|---|---|---|\n"
	slices.SortStableFunc(plugins, func(a, b abi.Plugin) int { return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name)) })
	for i, p := range plugins {
		folder := p.Name
		if i > 0 && plugins[i-1].Kind == p.Kind && plugins[i-1].Name == p.Name {
			folder += "-" + lastRequired(p)
		}
		notes, err := os.ReadFile(filepath.Join(root, "plugins", string(p.Kind), folder, "doc.md"))
		if err != nil {
			return nil, err
		}
		name := fmt.Sprintf("%s-%s.md", p.Kind, folder)
		pages[name] = page(p, string(notes))
		index += fmt.Sprintf("| %s | [%s](%s) | %s |\n", p.Kind, p.Name, name, cell(p.Summary))
	}
	pages["README.md"] = index
	return pages, nil
}

const notice = "<!-- Made by `make docs` from the manifest and plugins/*/*/doc.md. -->\n"

// lastRequired returns the option that tells a plugin from another of its name.
func lastRequired(p abi.Plugin) (name string) {
	for _, option := range p.Options {
		if option.Required {
			name = option.Name
		}
	}
	return name
}

func page(p abi.Plugin, notes string) string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s# `%s` %s\n\n%s", notice, p.Name, p.Kind, cell(p.Summary))
	if !p.Threadsafe {
		b.WriteString(" It is [not threadsafe](../running.md#workers).")
	}
	if len(p.Buffer) > 0 {
		var settings []string
		for _, name := range slices.Sorted(maps.Keys(p.Buffer)) {
			settings = append(settings, fmt.Sprintf("`%s = %#v`", name, p.Buffer[name]))
		}
		fmt.Fprintf(&b, " By default it has a [buffer](../buffers.md) with %s.", strings.Join(settings, ", "))
	}
	if len(p.Options) > 0 {
		b.WriteString("\n\n| Option | Type | |\n|---|---|---|")
	}
	for _, option := range p.Options {
		fmt.Fprintf(&b, "\n| `%s` | %s | %s |", option.Name, cell(strings.Join(Facts(option), ", ")), cell(option.Description))
	}
	fmt.Fprintf(&b, "\n\n%s\n", strings.TrimSpace(notes))
	if len(p.Unsupported) > 0 {
		fmt.Fprintf(&b, "\n## Refused options\n\nLogstash has these. Using one is an error that says what to do instead: `%s`.\n",
			strings.Join(slices.Sorted(maps.Keys(p.Unsupported)), "`, `"))
	}
	return b.String()
}

func cell(text string) string {
	return strings.NewReplacer(`\`, `\\`, "|", `\|`, "<", `\<`, "*", `\*`, "\n", " ").Replace(text)
}

// Facts lists what the manifest says of an option besides its description.
func Facts(option abi.Option) []string {
	facts := []string{string(option.Type)}
	if option.Required {
		facts = append(facts, "required")
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if option.Default != nil && encoder.Encode(option.Default) == nil {
		facts = append(facts, "default "+strings.TrimSpace(text.String()))
	}
	if len(option.Choices) > 0 {
		facts = append(facts, "one of "+strings.Join(option.Choices, " | "))
	}
	if option.Grant != "" {
		facts = append(facts, "grants "+string(option.Grant))
	}
	return facts
}
