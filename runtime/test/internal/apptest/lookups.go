package apptest

import (
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wasmpipe/wasmpipe/internal/lookuptest"
)

// Lookups returns what replaces the servers and the database that filters' examples name with ones that the test has set up.
func Lookups(t testing.TB) *strings.Replacer {
	database := filepath.Join(t.TempDir(), "city.mmdb")
	lookuptest.WriteDatabase(t, database, "GeoLite2-City", map[string]lookuptest.Record{"192.0.2.0/24": lookuptest.City("Oslo")})
	names := lookuptest.StartNameServer(t, func(question string) string {
		return map[string]string{"PTR 7.2.0.192.in-addr.arpa": "web.example.com"}[question]
	})
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, map[string]string{
			"/hosts/web":    `{"owner":"kim"}`,
			"/jobs/_search": `{"hits":{"hits":[{"_source":{"@timestamp":"2026-01-02T03:04:05.000Z"}}]}}`,
		}[r.URL.Path])
	}))
	t.Cleanup(web.Close)
	return strings.NewReplacer("/usr/share/GeoIP/GeoLite2-City.mmdb", database, "10.0.0.53", names.Address, "http://inventory:8080", web.URL, "http://search:9200", web.URL)
}
