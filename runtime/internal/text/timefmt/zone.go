package timefmt

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // for hosts without a zone database
)

const (
	maxZoneName = 64
	// maxCachedZones is above the number of IANA ids.
	maxCachedZones = 1024
)

var errZoneNameTooLong = errors.New("unknown time zone: the name is longer than 64 bytes")

// zones only remembers answers, so no caller can observe another's use of it.
var zones zoneCache

// zoneCache holds misses apart, so that junk names cannot push real zones out.
type zoneCache struct {
	mu     sync.RWMutex
	found  map[string]*time.Location
	missed map[string]error
}

// LoadZone returns the zone for an IANA id, UTC, or an offset such as +02:00.
// It is safe for concurrent use, caches a bounded number of hits and misses,
// and keeps no reference to name.
func LoadZone(name string) (*time.Location, error) { return zones.load(name) }

func (c *zoneCache) load(name string) (*time.Location, error) {
	if len(name) > maxZoneName {
		return nil, errZoneNameTooLong
	}
	c.mu.RLock()
	zone, err := c.found[name], error(nil)
	if zone == nil {
		err = c.missed[name]
	}
	c.mu.RUnlock()
	if zone != nil || err != nil {
		return zone, err
	}

	owned := strings.Clone(name)
	zone, err = findZone(owned)
	c.mu.Lock()
	defer c.mu.Unlock()
	if err != nil {
		c.missed = putBounded(c.missed, owned, err)
	} else {
		c.found = putBounded(c.found, owned, zone)
	}
	return zone, err
}

func putBounded[V any](cache map[string]V, key string, value V) map[string]V {
	if cache == nil || len(cache) >= maxCachedZones {
		cache = map[string]V{}
	}
	cache[key] = value
	return cache
}

func findZone(name string) (*time.Location, error) {
	if offset, end := scanOffset(name, 0); end > 0 && end == len(name) {
		if offset == 0 {
			return time.UTC, nil
		}
		return time.FixedZone(name, offset), nil
	}
	// Ids start with a capital, unlike the other files of a zone database.
	if first := byteAt(name, 0); first >= 'A' && first <= 'Z' && name != "Local" && zoneIDLength(name) == len(name) {
		if zone, err := time.LoadLocation(name); err == nil {
			return zone, nil
		}
	}
	return nil, fmt.Errorf("unknown time zone %q: use an IANA id such as Europe/Paris, UTC, or an offset such as +02:00", name)
}

// zoneIDLength counts the leading bytes of text that could be part of an id.
func zoneIDLength(text string) int {
	for i := range min(len(text), maxZoneName) {
		if c := text[i]; !isLetter(c) && !isDigit(c) && c != '/' && c != '_' && c != '-' && c != '+' {
			return i
		}
	}
	return min(len(text), maxZoneName)
}

// scanZoneID reads the longest id that ends at a word boundary.
func scanZoneID(text string, at int) (zone *time.Location, end int) {
	if !isLetter(byteAt(text, at)) {
		return nil, at
	}
	for end = at + zoneIDLength(text[at:]); end > at; end-- {
		if isLetter(byteAt(text, end)) {
			continue
		}
		if zone, err := LoadZone(text[at:end]); err == nil {
			return zone, end
		}
	}
	return nil, at
}

// scanZoneAbbreviation reads the abbreviations that Joda-Time knows.
func scanZoneAbbreviation(text string, at int) (offset, end int) {
	rest := text[at:]
	switch rest[:min(3, len(rest))] {
	case "UTC", "GMT":
		return 0, at + 3
	case "EDT":
		return -4 * 3600, at + 3
	case "EST", "CDT":
		return -5 * 3600, at + 3
	case "CST", "MDT":
		return -6 * 3600, at + 3
	case "MST", "PDT":
		return -7 * 3600, at + 3
	case "PST":
		return -8 * 3600, at + 3
	}
	if strings.HasPrefix(rest, "UT") {
		return 0, at + 2
	}
	return 0, at
}

// instantIn finds when the clocks of zone showed local, given in seconds since
// they showed 1970. A skipped time fails, and a repeated one is the earlier.
func instantIn(zone *time.Location, local int64, nanos int) (time.Time, bool) {
	if zone == nil || zone == time.UTC {
		return instant(local, nanos)
	}
	// Trying the offset from before any nearby change first picks the earlier.
	offset := offsetAt(zone, local-secondsPerDay)
	for range 2 {
		actual := offsetAt(zone, local-offset)
		if actual == offset {
			return instant(local-offset, nanos)
		}
		offset = actual
	}
	return time.Time{}, false
}

func offsetAt(zone *time.Location, unix int64) int64 {
	_, offset := time.Unix(unix, 0).In(zone).Zone()
	return int64(offset)
}
