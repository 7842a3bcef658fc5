// Package lookuptest makes what the tests of lookups need: databases in MaxMind's format, and a name server on loopback.
package lookuptest

import (
	"encoding/binary"
	"maps"
	"math"
	"net/netip"
	"os"
	"slices"
	"testing"
)

// Record is a database's record. Its values are strings, ints, float64s, bools, Records and []any of those.
type Record = map[string]any

// City returns a record like those of GeoLite2-City, with names in several languages.
func City(name string) Record {
	names := func(english string) Record {
		all := Record{"en": english}
		for _, language := range []string{"de", "es", "fr", "ja", "pt-BR", "ru", "zh-CN"} {
			all[language] = english + " (" + language + ")"
		}
		return all
	}
	country := Record{"geoname_id": 3, "iso_code": "NO", "names": names("Norway")}
	return Record{
		"city":      Record{"geoname_id": 1, "names": names(name)},
		"continent": Record{"code": "EU", "geoname_id": 2, "names": names("Europe")},
		"country":   country, "registered_country": country,
		"location":     Record{"accuracy_radius": 20, "latitude": 59.9, "longitude": 10.75, "time_zone": "Europe/Oslo"},
		"postal":       Record{"code": "0150"},
		"subdivisions": []any{Record{"iso_code": "E", "names": names("East")}, Record{"iso_code": "03", "names": names("Oslo County")}},
	}
}

// WriteDatabase writes records by their networks, which must not overlap. It overwrites a file in place.
func WriteDatabase(t testing.TB, path, databaseType string, records map[string]Record) {
	t.Helper()
	// A branch is 0 if empty, above 0 for a node, and otherwise the complement of a place in the data.
	nodes := [][2]int{{}}
	data := encoder{places: map[string]int{}}
	for _, network := range slices.Sorted(maps.Keys(records)) {
		prefix := netip.MustParsePrefix(network)
		var address [16]byte
		copy(address[16-prefix.Addr().BitLen()/8:], prefix.Addr().AsSlice())
		last := 128 - prefix.Addr().BitLen() + prefix.Bits() - 1
		bit := func(i int) byte { return address[i/8] >> (7 - i%8) & 1 }
		at := 0
		for i := range last {
			if nodes[at][bit(i)] == 0 {
				nodes[at][bit(i)] = len(nodes)
				nodes = append(nodes, [2]int{})
			}
			at = nodes[at][bit(i)]
		}
		nodes[at][bit(last)] = ^data.place(records[network])
	}

	const separator = 16
	var file []byte
	for _, node := range nodes {
		for _, branch := range node {
			if branch == 0 {
				branch = len(nodes)
			} else if branch < 0 {
				branch = len(nodes) + separator + ^branch
			}
			file = binary.BigEndian.AppendUint32(file, uint32(branch))
		}
	}
	metadata := new(encoder).encode(Record{"database_type": databaseType, "binary_format_major_version": 2, "ip_version": 6, "record_size": 32, "node_count": len(nodes)})
	file = slices.Concat(file, make([]byte, separator), data.section, []byte("\xAB\xCD\xEFMaxMind.com"), metadata)
	if err := os.WriteFile(path, file, 0o644); err != nil {
		t.Fatal(err)
	}
}

// encoder writes the data section. If it has places, it stores each inner record once, as MaxMind's writer does.
type encoder struct {
	section []byte
	places  map[string]int
}

func (e *encoder) place(r Record) int {
	encoded := e.encode(r)
	if _, ok := e.places[string(encoded)]; !ok {
		e.places[string(encoded)] = len(e.section)
		e.section = append(e.section, encoded...)
	}
	return e.places[string(encoded)]
}

func (e *encoder) inner(v any) []byte {
	const longPointer = 1<<5 | 3<<3
	if r, ok := v.(Record); ok && e.places != nil {
		return binary.BigEndian.AppendUint32([]byte{longPointer}, uint32(e.place(r)))
	}
	return e.encode(v)
}

func (e *encoder) encode(value any) (b []byte) {
	const text, double, uint32Type, object, array, boolean = 2, 3, 6, 7, 11, 14
	switch v := value.(type) {
	case string:
		b = append(control(text, len(v)), v...)
	case float64:
		b = binary.BigEndian.AppendUint64(control(double, 8), math.Float64bits(v))
	case int:
		b = binary.BigEndian.AppendUint32(control(uint32Type, 4), uint32(v))
	case bool:
		b = control(boolean, map[bool]int{true: 1}[v])
	case []any:
		b = control(array, len(v))
		for _, item := range v {
			b = append(b, e.inner(item)...)
		}
	case Record:
		b = control(object, len(v))
		for _, key := range slices.Sorted(maps.Keys(v)) {
			b = slices.Concat(b, e.encode(key), e.inner(v[key]))
		}
	}
	return b
}

// control takes sizes up to 284.
func control(kind, size int) []byte {
	const lastShortKind, longSize = 7, 29
	b := []byte{byte(kind<<5 | min(size, longSize))}
	if kind > lastShortKind {
		b = []byte{byte(min(size, longSize)), byte(kind - lastShortKind)}
	}
	if size >= longSize {
		b = append(b, byte(size-longSize))
	}
	return b
}
