package e2e

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/test/internal/apptest"
)

// everyFilter has options that read the fields a, b and message, for every bundled filter.
var everyFilter = map[string][]string{
	"aggregate":      {`task_id = "%{a}"; count = "n"; sum = { s = "b" }; min = { l = "b" }; max = { m = "message" }; first = { f = "b" }; collect = { c = "b" }; max_tasks = 5`},
	"aggregate-code": {`task_id = "%{a}"; code = "map[event.get('b')] = event.to_hash"; push_previous_map_as_event = true`},
	"ruby":           {`code = "event.set('[b][c]', event.get('a'));event.set(event.get('message'), event.remove('b'));event.tag(event.sprintf(event.get('a')))"`},
	"cidr":           {`address = ["%{a}"]; network = ["10.0.0.0/8", "%{b}"]`, `address_field = "a"; network = ["::/0"]`},
	"clone":          {`clones = ["x"]`},
	"compute":        {`set = { x = event.a / event.b, "[a][b]" = upper(split(" ", event.message)[0]), c = [for v in event.a : seconds(v)] }`, `replace = event.a`},
	"csv":            {`target = "a"; convert = { column1 = "integer", column2 = "float", column3 = "date" }`, `source = "a"; autodetect_column_names = true; skip_header = true`, `separator = "é="; convert = { column1 = "date_time", column2 = "boolean" }`},
	"date":           {`match = ["a", "ISO8601", "UNIX", "UNIX_MS", "TAI64N", "MMM d HH:mm"]; timezone = "%{b}"; target = "[b][c]"`},
	"dedupe":         {`fields = ["a", "b"]; max_keys = 3`},
	"dissect":        {`mapping = { message = "%{+a} %{?k}=%{&k}" }; convert_datatype = { a = "int", b = "float" }`, `mapping = { a = "%{[b][c]->},%{+message/2}%{&b}" }`},
	"de_dot":         {`nested = true; recursive = true`, `fields = ["a", "[b][.]"]; recursive = true; separator = ""`},
	"dns":            {`nameserver = "10.0.0.53"; resolve = ["a"]; reverse = ["b"]; search = ["x"]; hit_cache_size = 2; failed_cache_size = 2`},
	"elasticsearch":  {`hosts = "http://search:9200"; index = "%{b}"; query = "%{a}"`},
	"geoip":          {`database = "/usr/share/GeoIP/GeoLite2-City.mmdb"; source = "a"; target = "b"`},
	"http":           {`url = "http://inventory:8080/%{a}"; target_body = "[b][c]"; query = { q = "%{b}" }; body = { k = "%{message}" }`},
	"json_encode":    {`source = "a"; target = "[b][c]"`},
	"metrics":        {`meter = "%{a}"; timer = { "[t][%{b}]" = "%{message}" }`},
	"tld":            {`source = "a"; target = "[b][c]"`},
	"useragent":      {`source = "a"; target = "[b][c]"`},
	"xml":            {`source = "a"; target = "b"; xpath = { "//a" = "message" }`},
	"drop":           {`percentage = 50`},
	"fingerprint": {`source = ["a", "b"]; method = "MURMUR3"`, `source = ["a"]; method = "IPV4_NETWORK"; key = "64"`, `source = ["a"]; method = "PUNCTUATION"`,
		`concatenate_all_fields = true; key = "k"; base64encode = true`, `source = ["a", "b"]; concatenate_sources = true; method = "MURMUR3_128"; target = "[a][b]"`},
	"grok": {`match = { a = "%{WORD:b} %{NUMBER:[message][n]:int}", message = "%{DATA:a}=" }; break_on_match = false`},
	"json": {`source = "a"`, `source = "message"; target = "[b][c]"`},
	"kv":   {`recursive = true; allow_duplicate_values = false`, `source = "a"; target = "b"; prefix = "%{b}"; trim_key = "é<"; remove_char_value = "a"; transform_key = "capitalize"; allow_empty_values = true; include_keys = ["%{message}", "a"]`},
	"mutate": {`convert = { a = "integer", b = "float_eu", message = "boolean" }`, `gsub = ["a", "%{b}", "\\1%{message}"]`, `uppercase = ["a"]; capitalize = ["b"]; strip = ["message"]; split = { a = "" }; join = { b = "," }`,
		`merge = { a = "b" }; copy = { message = "[b][0]" }; rename = { b = "[a][x]" }; coerce = { a = "z" }`},
	"prune":      {`interpolate = true; whitelist_names = ["%{a}", "b"]; blacklist_values = { b = "%{message}" }`, `whitelist_values = { a = "1" }`},
	"redact":     {``, `fields = ["a", "b"]; key = "k"; patterns = ["a*"]; detect = ["ip", "card"]`},
	"sample":     {`rate = 2; key = "a"`},
	"sleep":      {`time = "%{missing}"`},
	"split":      {`field = "a"; terminator = " "; target = "[b][c]"`, `terminator = ""`},
	"syslog_pri": {`syslog_pri_field_name = "a"`},
	"throttle":   {`key = "%{a}"; period = "%{b}"; after_count = 1; max_counters = 4`},
	"translate": {`source = "a"; target = "b"; override = true; exact = false; dictionary = { a = [1], "" = "x" }`, `source = "a"; iterate_on = "a"; regex = true; dictionary = { "^1" = null }; fallback = "%{b}"`,
		`source = "a"; target = "[b][c]"; iterate_on = "b"; dictionary = { a = "x" }; fallback = "y"`},
	"truncate":  {`length_bytes = 1`, `length_bytes = 0; fields = ["a"]`},
	"urldecode": {`all_fields = true`, `field = "a"; charset = "Shift_JIS"`},
	"uuid":      {`target = "[a][b]"`},
}

var oddTexts = []string{"", " ", "a", "é", "=", ",", `"`, `\`, "%", "%C3", "%ff", "[", "]", "[a]", "(", "<", "\n", "\x00", "😀", "-", ".", "0", "-1", "1e999", "0x",
	"9223372036854775808", "10.0.0.1", "::", "/", "a=b", "{", `{"a":1}`, "true", "2026-01-02", "%{a}", "a@b.c", "4111111111111111", "tags", "@timestamp", "@metadata"}

func anyValue(random *rand.Rand, depth int) any {
	switch kind := random.IntN(10); {
	case kind == 0:
		return []any{nil, true, false}[random.IntN(3)]
	case kind == 1:
		return json.Number([]string{"0", "-0", "-1", "1.5", "1e400", "-9223372036854775808", "18446744073709551616", "191", "1e-400"}[random.IntN(9)])
	case kind == 2 && depth < 3:
		items := []any{}
		for range random.IntN(4) {
			items = append(items, anyValue(random, depth+1))
		}
		return items
	case kind == 3 && depth < 3:
		members := map[string]any{}
		for range random.IntN(4) {
			members[oddTexts[random.IntN(len(oddTexts))]] = anyValue(random, depth+1)
		}
		return members
	}
	var text strings.Builder
	for range 1 + random.IntN(2)*random.IntN(7) {
		text.WriteString(oddTexts[random.IntN(len(oddTexts))])
	}
	return text.String()
}

func TestEveryFilterAcceptsECS(t *testing.T) {
	t.Parallel()
	var body strings.Builder
	for name, options := range everyFilter {
		for _, mode := range []string{"disabled", "v1", "v8"} {
			body.WriteString(filterBlock(name, fmt.Sprintf("ecs_compatibility = %q; %s", mode, options[0])))
		}
	}
	app.Pipeline(t, apptest.Stdio(apptest.Lookups(t).Replace(body.String()))).Run("", "-w", "1").Want(0)
}

func TestNoFilterTrapsOnAnyValue(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(5, 5))
	var body, stdin strings.Builder
	for _, example := range examplesOf(t, abi.Filter) {
		if everyFilter[example.Name] == nil {
			t.Errorf("everyFilter lacks %s", example.Name)
		}
		for i, options := range everyFilter[example.Name] {
			name := fmt.Sprint(example.Name, i)
			body.WriteString(filterBlock(example.Name, fmt.Sprintf("id = %q; when = event.case == %[1]q; %s", name, options)))
			for range 1000 {
				e := apptest.Event{"case": name}
				for _, field := range []string{"a", "b", "message", "tags"} {
					if random.IntN(6) > 0 {
						e[field] = anyValue(random, 0)
					}
				}
				fmt.Fprintln(&stdin, e)
			}
		}
	}
	if log := app.Pipeline(t, apptest.Stdio(apptest.Lookups(t).Replace(body.String()))).Start().Finish(stdin.String()).Want(0, "Filter failed on an event").Stderr; strings.Contains(log, "Plugin failed") {
		t.Errorf("a filter had a fault:\n%.3000s", log)
	}
}
