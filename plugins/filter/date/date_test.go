package date

import (
	"testing"

	"github.com/wasmpipe/wasmpipe/plugins/internal/filtertest"
)

func init() { Register() }

func TestTimes(t *testing.T) {
	filtertest.Run(t, "date", []filtertest.Case{
		{"outcomes", `match = ["t", "UNIX", "dd.MM.yyyy"]; timezone = "UTC"; add_tag = ["ok"]`,
			`{"t":86400.5}
			{"t":"02.01.2021"}
			{"t":"never"}
			{"t":["02.01.2021"]}
			{"t":null}
			{}`,
			`{"t":86400.5,"@timestamp":"1970-01-02T00:00:00.500Z","tags":["ok"]}
			{"t":"02.01.2021","@timestamp":"2021-01-02T00:00:00.000Z","tags":["ok"]}
			{"t":"never","tags":["_dateparsefailure"]}
			{"t":["02.01.2021"],"tags":["_dateparsefailure"]}
			{"t":null}
			{}`},
		{"target and locale", `match = ["t", "d MMMM yyyy"]; timezone = "Europe/Berlin"; locale = "de_DE"; target = "[a][b]"`,
			`{"t":"1 März 2022","@timestamp":"2000-01-01T00:00:00Z"}
			{"t":"1 März 2022","a":1}`,
			`{"t":"1 März 2022","@timestamp":"2000-01-01T00:00:00.000Z","a":{"b":"2022-02-28T23:00:00.000Z"}}
			{"t":"1 März 2022","a":1,"tags":["_dateparsefailure"]}`},
		{"finer epochs are cut", `match = ["t", "UNIX_MS", "UNIX_US", "UNIX_NS"]`,
			`{"t":1741079411250999}
			{"t":"1741079411250999888"}`,
			`{"t":1741079411250999,"@timestamp":"2025-03-04T09:10:11.250Z"}
			{"t":"1741079411250999888","@timestamp":"2025-03-04T09:10:11.250Z"}`},
		{"precision", `match = ["t", "UNIX_NS", "ISO8601"]; precision = "ns"`,
			`{"t":1741079411250999888}
			{"t":"2025-03-04T09:10:11.123456789Z"}`,
			`{"t":1741079411250999888,"@timestamp":"2025-03-04T09:10:11.250999888Z"}
			{"t":"2025-03-04T09:10:11.123456789Z","@timestamp":"2025-03-04T09:10:11.123456789Z"}`},
		{"strftime beside a usable format", `match = ["t", "%d/%b/%Y", "UNIX"]`, `{"t":1}`, `{"t":1,"@timestamp":"1970-01-01T00:00:01.000Z"}`},
		{"zone from a field", `match = ["t", "yyyy-MM-dd"]; timezone = "%{z}"; tag_on_failure = ["x", "y"]`,
			`{"t":"2020-05-05","z":"Asia/Tokyo"}
			{"t":"2020-05-05","tags":["y"]}`,
			`{"t":"2020-05-05","z":"Asia/Tokyo","@timestamp":"2020-05-04T15:00:00.000Z"}
			{"t":"2020-05-05","tags":["y","x"]}`},
	})
}

func TestBadOptionsAreRefused(t *testing.T) {
	filtertest.Refuses(t, "date", map[string]string{
		`match = ["when", "%Y-%m-%d"]`:                        "yyyy-MM-dd",
		`match = ["when"]`:                                    "at least one format",
		`match = ["when", "ISO8601"]; timezone = "Mars/Base"`: "Mars/Base",
	})
}
