package timefmt

import (
	"strconv"
	"strings"
	"sync"
	"testing"
)

func TestClockChanges(t *testing.T) {
	for _, c := range [][3]string{
		{"America/New_York", "2023-03-12T01:59", "2023-03-12T06:59:00Z"},
		{"America/New_York", "2023-03-12T02:00", ""},
		{"America/New_York", "2023-03-12T03:00", "2023-03-12T07:00:00Z"},
		{"America/New_York", "2023-11-05T01:30", "2023-11-05T05:30:00Z"},
		{"Europe/Berlin", "2023-10-29T02:30", "2023-10-29T00:30:00Z"},
		{"Europe/Berlin", "2023-10-29T03:00", "2023-10-29T02:00:00Z"},
		{"Australia/Lord_Howe", "2023-10-01T02:15", ""},
		{"Pacific/Apia", "2011-12-30T12:00", ""},
		{"-03:30", "2023-01-01", "2023-01-01T03:30:00Z"},
	} {
		if got := shown(ParseISO8601(c[1], mustZone(t, c[0]))); got != c[2] {
			t.Errorf("%q: got %q", c, got)
		}
	}
}

func TestLoadZoneRefuses(t *testing.T) {
	for _, name := range []string{"", "Local", "localtime", "Europe", "Europe/../UTC", "+25:00", "+02:00x", strings.Repeat("A", 99)} {
		if _, err := LoadZone(name); err == nil {
			t.Errorf("%q was accepted", name)
		}
	}
}

func TestZoneCacheKeepsZonesAmongJunk(t *testing.T) {
	var cache zoneCache
	paris, err := cache.load("Europe/Paris")
	if err != nil {
		t.Fatal(err)
	}
	var workers sync.WaitGroup
	for range 4 {
		workers.Go(func() {
			for i := range 3 * maxCachedZones {
				if _, err := cache.load("junk" + strconv.Itoa(i)); err == nil {
					t.Error("junk was accepted")
				}
			}
		})
	}
	workers.Wait()
	if n := len(cache.missed); n == 0 || n > maxCachedZones {
		t.Errorf("%d misses are cached", n)
	}
	if again, _ := cache.load("Europe/Paris"); again != paris {
		t.Error("the zone was loaded twice")
	}
}
