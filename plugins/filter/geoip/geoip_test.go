package geoip

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/wasmpipe/wasmpipe/internal/lookuptest"
	"github.com/wasmpipe/wasmpipe/plugins/internal/filtertest"
)

func init() { Register() }

type record = lookuptest.Record

func writeCity(t *testing.T, path, name string) {
	lookuptest.WriteDatabase(t, path, "GeoLite2-City", map[string]record{
		"192.0.2.0/24": lookuptest.City(name), "2001:db8::/32": lookuptest.City("Bergen"), "198.51.100.0/24": {"country": record{"iso_code": "SE"}},
	})
}

func TestFields(t *testing.T) {
	t.Chdir(t.TempDir())
	writeCity(t, "city", "Oslo")
	system := record{"autonomous_system_number": 64500, "autonomous_system_organization": "Example"}
	lookuptest.WriteDatabase(t, "asn", "GeoLite2-ASN", map[string]record{"192.0.2.0/25": system})
	lookuptest.WriteDatabase(t, "enterprise", "GeoIP2-Enterprise", map[string]record{"192.0.2.0/25": {"traits": system}})
	lookuptest.WriteDatabase(t, "anonymous", "GeoIP2-Anonymous-IP", map[string]record{"192.0.2.0/25": {"is_anonymous": true}})
	const failed = `"tags":["_geoip_lookup_failure"]`
	filtertest.Run(t, "geoip", []filtertest.Case{
		{"classic", `source = "a"; database = "city"`, `{"a":"192.0.2.7"}`,
			`{"a":"192.0.2.7","geoip":{"ip":"192.0.2.7","city_name":"Oslo","continent_code":"EU","country_name":"Norway","country_code2":"NO","country_code3":"NO",
			"postal_code":"0150","region_name":"Oslo County","region_code":"03","timezone":"Europe/Oslo","location":{"lat":59.9,"lon":10.75},"latitude":59.9,"longitude":10.75}}`},
		{"ECS keeps what the target has", `source = "[client][ip]"; database = "city"; ecs_compatibility = "v8"`, `{"client":{"ip":"192.0.2.7","geo":{"name":"hq"}}}`,
			`{"client":{"ip":"192.0.2.7","geo":{"name":"hq","city_name":"Oslo","continent_code":"EU","country_name":"Norway","country_iso_code":"NO",
			"postal_code":"0150","region_name":"Oslo County","region_iso_code":"NO-03","timezone":"Europe/Oslo","location":{"lat":59.9,"lon":10.75}}}}`},
		{"forms of address", `source = "a"; target = "g"; database = "city"; fields = ["IP", "city_name", "isp"]`,
			`{"a":["2001:db8::1","x"]} {"a":"::ffff:192.0.2.1"}`,
			`{"a":["2001:db8::1","x"],"g":{"ip":"2001:db8:0:0:0:0:0:1","city_name":"Bergen"}} {"a":"::ffff:192.0.2.1","g":{"ip":"192.0.2.1","city_name":"Oslo"}}`},
		{"failures", `source = "a"; database = "city"; add_tag = ["found"]`,
			`{} {"a":7} {"a":"-"} {"a":"10.0.0.1","geoip":{"b":1}} {"a":"198.51.100.1"} {"a":"192.0.2.7","geoip":"text"}`,
			`{` + failed + `} {"a":7,` + failed + `} {"a":"-","geoip":{},` + failed + `} {"a":"10.0.0.1","geoip":{"b":1},` + failed + `}
			{"a":"198.51.100.1","geoip":{},` + failed + `} {"a":"192.0.2.7","geoip":"text",` + failed + `}`},
		{"ASN", `source = "a"; database = "asn"`, `{"a":"192.0.2.7"}`, `{"a":"192.0.2.7","geoip":{"ip":"192.0.2.7","asn":64500,"as_org":"Example"}}`},
		{"Enterprise", `source = "a"; target = "s"; database = "enterprise"; ecs_compatibility = "v1"; fields = ["network", "autonomous_system_organization"]`,
			`{"a":"192.0.2.7"}`, `{"a":"192.0.2.7","s":{"as":{"organization":{"name":"Example"}},"ip_traits":{"network":"192.0.2.0/25"}}}`},
		{"flags", `source = "a"; database = "anonymous"; fields = ["anonymous", "tor_exit_node"]`,
			`{"a":"192.0.2.7"}`, `{"a":"192.0.2.7","geoip":{"anonymous":true,"tor_exit_node":false}}`},
	})
}

func TestAFileThatIsOverwrittenIsReadAgainOnceItIsWhole(t *testing.T) {
	t.Chdir(t.TempDir())
	writeCity(t, "city", "Oslo")
	p := filtertest.Start(t, "geoip", `source = "a"; database = "city"; fields = ["city_name"]; remove_field = ["a"]`)
	want := func(city string) {
		t.Helper()
		p.Advance(time.Second)
		p.Send(`{"a":"192.0.2.7"}`).Want(`{"geoip":{"city_name":"` + city + `"}}`)
	}
	want("Oslo")
	if err := os.Truncate("city", 100); err != nil {
		t.Fatal(err)
	}
	want("Oslo")
	want("Oslo")
	if warnings := strings.Count(p.Log(), "stays in use"); warnings != 1 {
		t.Errorf("got %d warnings, want 1", warnings)
	}
	writeCity(t, "city", "Christiania")
	want("Christiania")
}

func TestBadOptionsAreRefused(t *testing.T) {
	t.Chdir(t.TempDir())
	writeCity(t, "city", "Oslo")
	lookuptest.WriteDatabase(t, "other", "Weather", nil)
	filtertest.WriteFile(t, "text", "hello")
	filtertest.Refuses(t, "geoip", map[string]string{
		`source = "a"; database = "none"`:                           "no such file",
		`source = "a"; database = "text"`:                           "not a whole MaxMind database",
		`source = "a"; database = "other"`:                          `its type is "Weather"`,
		`source = "a"; database = "city"; fields = ["town"]`:        `there is no "town"`,
		`source = "a"; database = "city"; ecs_compatibility = "v1"`: "set target",
	})
}
