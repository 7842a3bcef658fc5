package bench

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/wasmpipe/wasmpipe/internal/lookuptest"
)

const (
	// With so many networks, each a city of its own, the database is about as large as GeoLite2-City.
	networks     = 200_000
	lookupEvents = 1_000_000
)

// network returns the first three numbers of an address, spread over all of IPv4.
func network(i int) string {
	spread := uint32(i) * 2654435761 % (1 << 24)
	return fmt.Sprintf("%d.%d.%d", spread>>16, spread>>8&255, spread&255)
}

func geoipFilter(b *testing.B) string {
	records := map[string]lookuptest.Record{}
	for i := range networks {
		records[network(i)+".0/24"] = lookuptest.City("City " + strconv.Itoa(i))
	}
	path := filepath.Join(b.TempDir(), "city.mmdb")
	lookuptest.WriteDatabase(b, path, "GeoLite2-City", records)
	return fmt.Sprintf("filter \"geoip\" {\nsource = \"ip\"\ntarget = \"client\"\ndatabase = %q\n", path)
}

const agentFilter = "filter \"useragent\" {\nsource = \"agent\"\n"

var agentFormats = []string{
	"Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/126.0.%d.0 Safari/537.36",
	"Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/17.5 Mobile/15E%d Safari/604.1",
	"Mozilla/5.0 (Linux; Android 14; SM-S918B) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/125.0.%d.165 Mobile Safari/537.36",
	"Mozilla/5.0 (X11; Ubuntu; Linux x86_64; rv:127.0) Gecko/20100101 Firefox/127.%d",
	"Mozilla/5.0 (compatible; Googlebot/2.%d; +http://www.google.com/bot.html)",
}

// writeVisits writes events that are drawn evenly from so many visitors, each with a network and an agent of its own.
func writeVisits(b *testing.B, events, visitors int) string {
	random := rand.New(rand.NewPCG(1, 2))
	var lines strings.Builder
	for range events {
		i := random.IntN(visitors)
		fmt.Fprintf(&lines, `{"ip":"%s.%d","agent":"%s"}`+"\n", network(i), random.IntN(256), fmt.Sprintf(agentFormats[i%len(agentFormats)], i))
	}
	path := filepath.Join(b.TempDir(), "visits.log")
	if err := os.WriteFile(path, []byte(lines.String()), 0o644); err != nil {
		b.Fatal(err)
	}
	return path
}

// The cost is CPU time, less that of a run in which the filter is loaded but no event meets its condition.
func BenchmarkLookup(b *testing.B) {
	const ecs = "ecs_compatibility = \"v8\"\n"
	geoip := geoipFilter(b)
	few, many := writeVisits(b, lookupEvents, 5000), writeVisits(b, lookupEvents, networks)
	for _, c := range []struct{ name, input, filter string }{
		{"geoip/5000-cities", few, geoip},
		{"geoip/5000-cities-ecs", few, geoip + ecs},
		{"geoip/200000-cities", many, geoip},
		{"useragent/cached", few, agentFilter},
		{"useragent/cached-ecs", few, agentFilter + ecs},
		{"useragent/uncached", many, agentFilter + "lru_cache_size = 100\n"},
	} {
		b.Run(c.name, func(b *testing.B) {
			with := reading(b, c.input, "json_lines", c.filter+"}\n"+discard)
			without := reading(b, c.input, "json_lines", c.filter+"when = event.ip == \"none\"\n}\n"+discard)
			with.Command("check", with.File).Want(0)
			seconds := 0.0
			for b.Loop() {
				seconds += measure(with, "-w", "1").cpuSeconds - measure(without, "-w", "1").cpuSeconds
			}
			b.ReportMetric(seconds*1e9/lookupEvents/float64(b.N), "cpu-ns/event")
			b.ReportMetric(0, "ns/op")
		})
	}
	for name, filters := range map[string]string{"geoip": geoip + "}\n", "useragent": agentFilter + "}\n", "both": geoip + "}\n" + agentFilter + "}\n"} {
		b.Run("memory/"+name, func(b *testing.B) {
			for b.Loop() {
				with, without := growthWithWorkers(b, few, filters), growthWithWorkers(b, few, "")
				b.ReportMetric(with["Pss:"]-without["Pss:"], "more-MB")
				b.ReportMetric(with["Rss:"]-without["Rss:"], "more-RSS-MB")
			}
			b.ReportMetric(0, "ns/op")
		})
	}
}

// growthWithWorkers returns how many more megabytes eight workers take than one, once they have read a file.
// Rss counts a page that guests share once for each of them, and Pss only once.
func growthWithWorkers(b *testing.B, path, filters string) map[string]float64 {
	lines, err := os.ReadFile(path)
	if err != nil {
		b.Fatal(err)
	}
	p := app.Pipeline(b, "pipeline \"main\" {\ninput \"stdin\" { codec = \"json_lines\" }\n"+filters+discard+"\n}")
	p.Command("check", p.File).Want(0)
	growth := map[string]float64{}
	for workers, sign := range map[string]float64{"1": -1, "8": 1} {
		process := p.Start("-w", workers)
		process.Send(string(lines))
		process.WaitUntil("every line is filtered", func() bool { return process.Stat("events.filtered") == strconv.Itoa(lookupEvents) })
		words := procFields(b, process, "smaps_rollup")
		for _, key := range []string{"Pss:", "Rss:"} {
			growth[key] += sign * number(words[slices.Index(words, key)+1]) / 1024
		}
		process.Finish("").Want(0)
	}
	return growth
}
