package compat

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/wasmpipe/wasmpipe/runtime/test/internal/apptest"
)

var helpFlag = regexp.MustCompile(`(?m)^ +(?:(-\w), )?(--[\w.-]+)(?: (\S+))? .*?(?:\((default \S+)\))?$`)

// commandNames lists a command's flags, with their short forms, choices and defaults, and the same for those below it.
func commandNames(t *testing.T, command ...string) []string {
	help := app.Command(t, append(command, "--help")...).Want(0).Stdout
	prefix := strings.Join(append([]string{"wasmpipe"}, command...), " ")
	names := []string{prefix}
	for _, flag := range helpFlag.FindAllStringSubmatch(help, -1) {
		facts := []string{"", flag[1], flag[4]}
		if strings.Contains(flag[3], "|") {
			facts = append(facts, strings.Split(flag[3], "|")...)
		}
		for _, fact := range facts {
			names = append(names, strings.TrimSpace(prefix+" "+flag[2]+" "+fact))
		}
	}
	_, below, _ := strings.Cut(help, "Available Commands:\n")
	below, _, _ = strings.Cut(below, "\n\n")
	for line := range strings.Lines(below) {
		names = append(names, commandNames(t, append(slices.Clone(command), strings.Fields(line)[0])...)...)
	}
	return names
}

func TestCommandsAndFlagsRemain(t *testing.T) {
	eachRelease(t, func(t *testing.T, r release) { r.wantAll(t, "commands", commandNames(t)) })
}

var (
	listedPlugin = regexp.MustCompile(`(?m)^(?:input|filter|output)(?: codec)? +(\w+)`)
	shownPlugin  = regexp.MustCompile(`^([a-z ]+ "\w+")`)
	shownOption  = regexp.MustCompile(`^  (\w+) \(\S+?(, required)?(?:, (default .*?))?(?:, one of (.*?))?(?:, grants \w+)?\)$`)
)

// optionNames lists the plugins and codecs, and their options with defaults and choices. It leaves out types, which may widen.
func optionNames(t *testing.T) (names []string) {
	var plugins []string
	for _, match := range listedPlugin.FindAllStringSubmatch(app.Command(t, "plugin", "list").Want(0).Stdout, -1) {
		plugins = append(plugins, match[1])
	}
	slices.Sort(plugins)
	for _, name := range slices.Compact(plugins) {
		plugin := ""
		for _, line := range lines(app.Command(t, "plugin", "show", name).Want(0).Stdout) {
			if match := shownPlugin.FindStringSubmatch(line); match != nil {
				plugin = match[1]
				if slices.Contains(names, plugin) {
					break // a second of this name is chosen only by an option that the first lacks
				}
				names = append(names, plugin)
			}
			match := shownOption.FindStringSubmatch(line)
			if match == nil {
				continue
			}
			option := plugin + ": " + match[1]
			names = append(names, option, strings.TrimSpace(option+" "+match[3]))
			if match[2] != "" {
				names = append(names, option+" is required")
			}
			for choice := range strings.FieldsSeq(strings.ReplaceAll(match[4], " | ", " ")) {
				names = append(names, option+" may be "+choice)
			}
		}
	}
	return names
}

// workedOutDefaults finds, by running them, the defaults that no manifest gives because they follow ecs_compatibility.
func workedOutDefaults(t *testing.T) (names []string) {
	p := app.Pipeline(t, apptest.Stdio("filter \"fingerprint\" {}\nfilter \"syslog_pri\" {}"))
	e := p.Run(`{"message":"a","syslog_pri":"11"}` + "\n").Want(0).Events()[0]
	if _, isText := e["fingerprint"].(string); isText {
		names = append(names, `filter "fingerprint": target default "fingerprint"`)
	}
	if e["syslog_severity"] == "error" {
		names = append(names, `filter "syslog_pri": syslog_pri_field_name default "syslog_pri"`)
	}
	return names
}

func TestOptionsAndDefaultsRemain(t *testing.T) {
	eachRelease(t, func(t *testing.T, r release) {
		var names, required []string
		for _, name := range optionNames(t) {
			if strings.HasSuffix(name, " is required") {
				required = append(required, name)
			} else {
				names = append(names, name)
			}
		}
		released := r.wantAll(t, "options", append(names, workedOutDefaults(t)...))
		wasRequired := r.recorded(t, "options-required", required)
		for _, name := range required {
			if plugin, _, _ := strings.Cut(name, ":"); slices.Contains(released, plugin) && !slices.Contains(wasRequired, name) {
				t.Errorf("%s, and was not in the release", name)
			}
		}
	})
}

// request returns the body of a route such as "GET /metrics", which must answer 200.
func request(t *testing.T, address, route, body string) string {
	t.Helper()
	method, path, _ := strings.Cut(route, " ")
	req, err := http.NewRequestWithContext(t.Context(), method, "http://"+address+path, strings.NewReader(body))
	must(t, err)
	response, err := http.DefaultClient.Do(req)
	must(t, err)
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		t.Errorf("%s: %s", route, response.Status)
	}
	if strings.HasPrefix(path, "/_tap") {
		return "" // the answer has no end
	}
	text, err := io.ReadAll(response.Body)
	must(t, err)
	return string(text)
}

// keyNames lists the path and type of each value in some JSON, down to a depth.
func keyNames(path string, value any, depth int) (names []string) {
	if depth == 0 {
		return []string{path}
	}
	switch value := value.(type) {
	case map[string]any:
		for key, member := range value {
			names = append(names, keyNames(path+"."+key, member, depth-1)...)
		}
	case []any:
		for _, item := range value {
			names = append(names, keyNames(path+"[]", item, depth-1)...)
		}
	case float64:
		names = []string{path + " number"}
	case nil:
		names = []string{path}
	default:
		names = []string{fmt.Sprintf("%s %T", path, value)}
	}
	return names
}

var (
	metricSample = regexp.MustCompile(`(?m)^(\w+)(\{.*\})? `)
	metricLabel  = regexp.MustCompile(`[{,](\w+)="`)
	// Which of these there are depends on the kernel and on Go's version.
	machineMetric = regexp.MustCompile(`^(process_(pressure|io)_|go_(sched|gc_pauses|mutex|cgo))`)
)

func metricNames(text string) (names []string) {
	for _, sample := range metricSample.FindAllStringSubmatch(text, -1) {
		if machineMetric.MatchString(sample[1]) {
			continue
		}
		names = append(names, sample[1])
		for _, label := range metricLabel.FindAllStringSubmatch(sample[2], -1) {
			names = append(names, sample[1]+" "+label[1])
		}
	}
	return names
}

func TestRoutesKeysAndMetricsRemain(t *testing.T) {
	eachRelease(t, func(t *testing.T, r release) {
		process := r.pipeline(t, "monitored").Start("--pprof")
		process.Send(`{"action":"log","value":"counted"}` + "\n")
		process.WaitUntil("the event to be counted", func() bool { return process.Stat("events.out") == "1" })

		var names []string
		for _, line := range lines(readFile(t, r.path("pipelines", "routes.txt"))) {
			if strings.HasPrefix(line, "#") {
				continue
			}
			// A route that gives a part of another's answer needs only its top-level keys checked.
			route, isPart := strings.CutSuffix(line, " (part)")
			depth, body := 100, ""
			if isPart {
				depth = 1
			}
			if strings.HasPrefix(route, "PUT") {
				body = `{"transient": {"main.stdout.retry.backoff": "100ms"}}`
			}
			var answer any
			if json.Unmarshal([]byte(request(t, process.API(), route, body)), &answer) == nil {
				names = append(names, keyNames(route+" ", answer, depth)...)
			}
		}
		// A figure over the last seconds is left out if no event came in them.
		names = slices.DeleteFunc(names, func(name string) bool { return strings.Contains(name, "worker_millis_per_event.current") })
		r.wantAll(t, "api", names)
		r.wantAll(t, "metrics", metricNames(request(t, process.API(), "GET /metrics", "")))
	})
}
