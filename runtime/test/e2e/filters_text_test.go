package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/wasmpipe/wasmpipe/runtime/test/internal/apptest"
)

func TestKV(t *testing.T) {
	const alone = `remove_field = ["message"]; `
	runFilterCases(t, "kv", []filterCase{
		{"escaped quotes", alone, `{"message":"note=\"a \\\"b\\\" c\" n=2"}`, `{"note":"a \\\"b\\\" c","n":"2"}`},
		{"a backslash that ends a value or key", alone, `{"message":"a=\"C:\\d e\\\" k\\=2"}`, `{"a":"C:\\d e\\","k\\":"2"}`},
		{"brackets and spaces", alone, `{"message":"a = (1 2) word b=<x> c="}`, `{"a":"1 2","b":"x"}`},
		{"a query", alone + `field_split = "&?"; target = "q"; exclude_keys = ["b"]`, `{"message":"/p?a=1&b=2&a=3"}`, `{"q":{"a":["1","3"]}}`},
		{"patterns", alone + `field_split_pattern = ", +"; value_split_pattern = "=>"`, `{"message":"a b=>1,2,  c=>3"}`, `{"a b":"1,2","c":"3"}`},
		{"recursive", alone + `recursive = true; default_keys = { z = 1 }`, `{"message":"a=[b=1 c=2]"}`, `{"a":{"b":"1","c":"2"},"z":1}`},
		{"no pairs", alone, `{"message":"none"}`, `{"message":"none"}`},
	})
}

func TestKVReadsManyBackslashesWithinItsSteps(t *testing.T) {
	var cases []filterCase
	for kind, options := range map[string]string{"classes": ``, "patterns": `field_split_pattern = " +"; value_split_pattern = "="`} {
		for _, unit := range []string{`\`, `\x`, `\\x`} {
			long := strings.Repeat(unit, 20_000)
			for name, c := range map[string][2]string{
				"open quote":   {`a="` + long + ` b=1`, `"` + long},
				"open bracket": {`a=[` + long + ` b=1`, `[` + long},
				"no key":       {`a="x ` + long + `y z b=1`, `"x`},
			} {
				cases = append(cases, filterCase{kind + " " + name + " " + unit, options + `; remove_field = ["message"]; include_keys = ["a", "b"]`,
					apptest.Event{"message": c[0]}.String(), apptest.Event{"a": c[1], "b": "1"}.String()})
			}
		}
	}
	runFilterCases(t, "kv", cases)
}

func TestDissect(t *testing.T) {
	runFilterCases(t, "dissect", []filterCase{
		{"order and indirection", `mapping = { m = "%{+a/2} %{+a/1} %{?k}=%{&k}" }`, `{"m":"x y key=v"}`, `{"m":"x y key=v","a":"y x","key":"v"}`},
		{"a long delimiter", `mapping = { m = "%{a}::%{[b][c]}" }`, `{"m":"é:1::2::3"}`, `{"m":"é:1::2::3","a":"é:1","b":{"c":"2::3"}}`},
		{"no match", `mapping = { m = "%{a} %{b}" }`, `{"m":"x"}`, `{"m":"x","tags":["_dissectfailure"]}`},
	})
}

func TestCSVFilter(t *testing.T) {
	runFilterCases(t, "csv", []filterCase{
		{"a header", `source = "m"; autodetect_column_names = true; skip_header = true`, "{\"m\":\"a,b\"}\n{\"m\":\"1,\"}\n{\"m\":\"a,b\"}", `{"m":"1,","a":"1","b":null}`},
		{"a byte order mark", `source = "m"`, `{"m":"\ufeff\"a\",b"}`, `{"m":"\ufeff\"a\",b","column1":"a","column2":"b"}`},
		{"a stray quote", `source = "m"`, `{"m":"5\" nail,1"}`, `{"m":"5\" nail,1","tags":["_csvparsefailure"]}`},
	})
}

// The Murmur3 values are those of Logstash's specs.
func TestFingerprint(t *testing.T) {
	runFilterCases(t, "fingerprint", []filterCase{
		{"murmur3 of a number", `method = "MURMUR3"`, `{"message":123}`, `{"message":123,"fingerprint":823512154}`},
		{"murmur3_128 of numbers", `method = "MURMUR3_128"`, `{"message":[123,2148483647]}`,
			`{"message":[123,2148483647],"fingerprint":["286816c693ac410ed63e1430dcd6f6fe","fdc7699a82556c8c584131f0133ee989"]}`},
		{"RFC 2202", `key = "Jefe"; base64encode = true`, `{"message":"what do ya want for nothing?"}`, `{"message":"what do ya want for nothing?","fingerprint":"7/zfauXrL6LSdBbV8YTfnCWafHk="}`},
		{"network", `method = "IPV4_NETWORK"; key = "20"`, `{"message":"10.1.255.9"}`, `{"message":"10.1.255.9","fingerprint":"10.1.240.0"}`},
	})
}

func TestStatefulFiltersAreBounded(t *testing.T) {
	at := func(key string, second int, rest string) string {
		return fmt.Sprintf(`{"k":%q,"@timestamp":"2026-01-01T00:00:%02d.000Z"%s}`+"\n", key, second, rest)
	}
	t.Run("dedupe", func(t *testing.T) {
		runFilterCases(t, "dedupe", []filterCase{{"the oldest key goes", `fields = ["k"]; max_keys = 2`,
			at("a", 0, "") + at("b", 1, "") + at("b", 2, "") + at("c", 3, "") + at("a", 4, ""), at("a", 0, "") + at("b", 1, "") + at("c", 3, "") + at("a", 4, "")},
			{"members in any order", `fields = ["k"]`, `{"k":[{"a":1,"b":2}]}` + "\n" + `{"k":[{"b":2,"a":1}]}` + "\n" + `{"k":[{"a":2,"b":1}]}`,
				`{"k":[{"a":1,"b":2}]}` + "\n" + `{"k":[{"a":2,"b":1}]}`}})
	})
	t.Run("throttle", func(t *testing.T) {
		runFilterCases(t, "throttle", []filterCase{{"periods are in event time", `key = "%{k}"; after_count = 1; period = 10; add_tag = ["t"]`,
			at("a", 0, "") + at("a", 10, "") + at("a", 9, ""), at("a", 0, "") + at("a", 10, "") + at("a", 9, `,"tags":["t"]`)},
			{"max_age below period", `key = "%{k}"; after_count = 1; period = 30; max_age = 5; add_tag = ["t"]`,
				at("a", 0, "") + at("a", 20, "") + at("a", 30, ""), at("a", 0, "") + at("a", 20, `,"tags":["t"]`) + at("a", 30, "")}})
	})
}

func TestSampleKeepsItsShareAndRelatedEventsTogether(t *testing.T) {
	t.Parallel()
	var stdin strings.Builder
	for n := range 20000 {
		fmt.Fprintf(&stdin, "{\"k\":%d}\n", n/2)
	}
	counts := map[any]int{}
	for _, e := range app.Pipeline(t, apptest.Stdio(filterBlock("sample", `rate = 10; key = "k"`))).Run(stdin.String()).Events() {
		counts[e["k"]]++
	}
	for key, count := range counts {
		if count != 2 {
			t.Fatalf("%d of the 2 events of %v were kept", count, key)
		}
	}
	if len(counts) < 900 || len(counts) > 1100 {
		t.Errorf("%d of 10,000 keys were kept", len(counts))
	}
}

func TestTranslateReadsEachFormatAgainWhenItChanges(t *testing.T) {
	t.Parallel()
	for name, format := range map[string]string{"d.csv": "\ufeffk,%s\r\n\r\n", "d.JSON": `{"k":"%s"}`, "d.yml": "# note\r\nk: %s\r\n"} {
		p := app.Pipeline(t, apptest.Stdio(filterBlock("translate", fmt.Sprintf(`source = "a"; dictionary_path = %q; refresh_interval = 0.01`, name))))
		p.WriteFile(name, fmt.Sprintf(format, "old"))
		process, sent := p.Start("--batch-delay", "1ms"), 0
		lookUp := func() any {
			process.Send(`{"a":"k"}` + "\n")
			sent++
			return process.WaitForEvents(sent)[sent-1]["translation"]
		}
		process.WaitUntil("the first value", func() bool { return lookUp() == "old" })
		if err := os.Rename(p.WriteFile("next", fmt.Sprintf(format, "newer")), p.Dir+"/"+name); err != nil {
			t.Fatal(err)
		}
		process.WaitUntil("the new value", func() bool { return lookUp() == "newer" })
		p.WriteFile(name, `"{[`)
		process.WaitUntil("a warning", func() bool { return lookUp() != "newer" || strings.Contains(process.Stderr(), "stays in use") })
		if got := lookUp(); got == nil {
			t.Errorf("a broken %s emptied the dictionary", name)
		}
	}
}

func TestGrokCommand(t *testing.T) {
	t.Parallel()
	log := app.Pipeline(t, "").WriteFile("in.log", "10.0.0.1 took 5\r\n10.0.0.2 took long\r\n")
	got := app.Command(t, "grok", "%{IP:[from][ip]} took %{INT:ms:int}", log).Want(1, "1 of 2 lines").Stdout
	if want := `{"from":{"ip":"10.0.0.1"},"ms":5}` + "\nline 2: no match at column 15: expected %{INT:ms:int}"; !strings.HasPrefix(got, want) {
		t.Errorf("got %s\nwant %s", got, want)
	}
	app.Command(t, "grok", "%{NOPE}", log).Want(2, "NOPE")
}

func TestCIDRFilesMayHaveCommentsAndAnyLineEnd(t *testing.T) {
	t.Parallel()
	cases := []filterCase{{"each line", `address_field = "ip"; network_path = "nets"; add_tag = ["in"]`,
		`{"ip":"10.1.1.1"}` + "\n" + `{"ip":"192.0.2.1"}` + "\n" + `{"ip":"::1"}`, `{"ip":"10.1.1.1","tags":["in"]}` + "\n" + `{"ip":"192.0.2.1","tags":["in"]}` + "\n" + `{"ip":"::1"}`}}
	p := filterPipeline(t, "cidr", cases)
	p.WriteFile("nets", "\uFEFF10.0.0.0/8 # office\r192.0.2.0/24\r\n# ::1\n")
	checkFilterCases(t, p, cases)
}
