// Package useragent tells the browser, system and device from a User-Agent header, by rules in uap-core's format.
package useragent

import (
	"fmt"
	"sync"

	"github.com/ua-parser/uap-go/uaparser"
	"go.yaml.in/yaml/v3"

	"github.com/wasmpipe/wasmpipe/runtime/internal/text/regex"
)

// Parts is what the rules say of a header. A part that they do not give is "".
type Parts [13]string

// Where each group of Parts starts. A browser and a system have a family and four parts
// of a version. A device has a family, a brand and a model.
const (
	Browser = 0
	System  = 5
	Device  = 10
)

// lists describes the three lists of a rules file. Each part has the key of its replacement, and a default.
var lists = [...]struct {
	name  string
	first int
	parts [][2]string
}{
	{"user_agent_parsers", Browser, [][2]string{{"family_replacement", "$1"}, {"v1_replacement", "$2"}, {"v2_replacement", "$3"}, {"v3_replacement", "$4"}, {"v4_replacement", "$5"}}},
	{"os_parsers", System, [][2]string{{"os_replacement", "$1"}, {"os_v1_replacement", "$2"}, {"os_v2_replacement", "$3"}, {"os_v3_replacement", "$4"}, {"os_v4_replacement", "$5"}}},
	{"device_parsers", Device, [][2]string{{"device_replacement", "$1"}, {"brand_replacement", ""}, {"model_replacement", "$1"}}},
}

// Rules is a compiled file. Goroutines may share it.
type Rules struct {
	// rules has the three lists one after another.
	rules []rule
	index index
}

type rule struct {
	list int
	// regexp compiles on first use, since most rules are for agents that a site never sees.
	regexp func() (*regex.Regexp, error)
	// parts are templates with $1 to $9.
	parts []string
}

// Bundled returns uap-core's own rules.
func Bundled() (*Rules, error) { return read(uaparser.DefinitionYaml) }

// Compile reads a file like uap-core's regexes.yaml, and checks every expression in it.
func Compile(text []byte) (*Rules, error) {
	r, err := read(text)
	if err != nil {
		return nil, err
	}
	var counts [len(lists)]int
	for _, rule := range r.rules {
		counts[rule.list]++
		if _, err := rule.regexp(); err != nil {
			return nil, fmt.Errorf("rule %d of %s: %w", counts[rule.list], lists[rule.list].name, err)
		}
	}
	return r, nil
}

func read(text []byte) (*Rules, error) {
	var file map[string][]map[string]string
	if err := yaml.Unmarshal(text, &file); err != nil {
		return nil, fmt.Errorf("it is not in the format of uap-core's regexes.yaml: %w", err)
	}
	r := new(Rules)
	var expressions []string
	for i, list := range lists {
		entries, ok := file[list.name]
		if !ok {
			return nil, fmt.Errorf("it has no list named %s", list.name)
		}
		for n, entry := range entries {
			expression := entry["regex"]
			if expression == "" {
				return nil, fmt.Errorf("rule %d of %s has no regex", n+1, list.name)
			}
			if entry["regex_flag"] == "i" {
				expression = "(?i)" + expression
			}
			expressions = append(expressions, expression)
			r.rules = append(r.rules, newRule(i, expression, entry))
		}
	}
	r.index = newIndex(expressions)
	return r, nil
}

func newRule(list int, expression string, entry map[string]string) rule {
	r := rule{list: list, regexp: sync.OnceValues(func() (*regex.Regexp, error) { return regex.Compile(expression, regex.Options{}) })}
	for _, part := range lists[list].parts {
		template, ok := entry[part[0]]
		if !ok {
			template = part[1]
		}
		r.parts = append(r.parts, template)
	}
	return r
}
