package journal

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
)

// Filter chooses entries by the rules of journalctl's --unit and matches. Its zero value takes all.
//
// The choice is not left to journalctl, which expands a pattern only as it starts, and so
// misses units that appear later. Nor could a gap be told from entries that it had left out.
type Filter struct {
	// units are patterns for path.Match.
	units []string
	// An entry must fit one of the groups, by having one of the values for each of its fields.
	groups []map[string][]string
}

const (
	// coredumpID is the MESSAGE_ID of systemd-coredump's reports.
	coredumpID = "fc2e22bc6ee647b6b90729ab34a250b1"
	upperCase  = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	digits     = "0123456789"
	plainChars = "abcdefghijklmnopqrstuvwxyz" + upperCase + digits + ":_."
	unitTypes  = "service socket target device mount automount swap timer path slice scope"
)

// NewFilter checks the options units and matches.
func NewFilter(units, matches []string) (Filter, error) {
	var f Filter
	for _, unit := range units {
		pattern := unitPattern(unit)
		if _, err := path.Match(pattern, ""); err != nil || unit == "" {
			return f, fmt.Errorf("units: %q is not a unit's name or a pattern", unit)
		}
		f.units = append(f.units, pattern)
	}
	for i, match := range matches {
		if i == 0 || match == "+" {
			f.groups = append(f.groups, map[string][]string{})
		}
		name, value, hasValue := strings.Cut(match, "=")
		switch {
		case match == "+" && (i == 0 || i == len(matches)-1 || matches[i-1] == "+"):
			return f, errors.New(`matches: "+" must stand between two matches`)
		case match == "+":
		case strings.HasPrefix(match, "/"):
			return f, fmt.Errorf("matches: %q is a path: for a program, write %q", match, "_EXE="+match)
		case !hasValue || name == "" || strings.HasPrefix(name, "__") || strings.Trim(name, upperCase+digits+"_") != "":
			return f, fmt.Errorf(`matches: %q is not FIELD=value with the field in capitals, such as "PRIORITY=3"`, match)
		default:
			group := f.groups[len(f.groups)-1]
			group[name] = append(group[name], value)
		}
	}
	return f, nil
}

// unitPattern completes a name as systemd does: "ssh" is ssh.service, and "/home" is home.mount.
func unitPattern(unit string) string {
	const unitChars = plainChars + `-\@`
	switch {
	case strings.ContainsAny(unit, "*?["):
		unit = strings.ReplaceAll(escapeUnit(unit, unitChars+"*?[]!"), "[!", "[^")
	case strings.HasPrefix(unit, "/"):
		suffix := ".mount"
		if strings.HasPrefix(unit, "/dev/") || strings.HasPrefix(unit, "/sys/") {
			suffix = ".device"
		}
		if unit = path.Clean(unit); unit != "/" {
			unit = unit[1:]
		}
		unit = escapeUnit(unit, plainChars) + suffix
	default:
		unit = escapeUnit(unit, unitChars)
		if !slices.Contains(strings.Fields(unitTypes), strings.TrimPrefix(path.Ext(unit), ".")) {
			unit += ".service"
		}
	}
	return strings.ReplaceAll(unit, `\`, `\\`)
}

func escapeUnit(name, allowed string) string {
	var escaped []byte
	for _, c := range []byte(name) {
		switch {
		case c == '/':
			escaped = append(escaped, '-')
		case strings.IndexByte(allowed, c) >= 0:
			escaped = append(escaped, c)
		default:
			escaped = fmt.Appendf(escaped, `\x%02x`, c)
		}
	}
	return string(escaped)
}

func (f Filter) takes(e *entry) bool {
	return (len(f.units) == 0 || f.takesUnit(e)) && (len(f.groups) == 0 || slices.ContainsFunc(f.groups, e.fits))
}

// takesUnit takes what a unit wrote, and what systemd or root wrote about it.
func (f Filter) takesUnit(e *entry) bool {
	for _, field := range e.fields {
		var namesUnit bool
		switch string(field.name) {
		case "_SYSTEMD_UNIT", "_SYSTEMD_SLICE":
			namesUnit = true
		case "UNIT":
			namesUnit = e.has("_PID", "1")
		case "OBJECT_SYSTEMD_UNIT":
			namesUnit = e.has("_UID", "0")
		case "COREDUMP_UNIT":
			namesUnit = e.has("_UID", "0") && e.has("MESSAGE_ID", coredumpID)
		}
		if namesUnit && f.hasUnit(string(field.value)) {
			return true
		}
	}
	return false
}

func (f Filter) hasUnit(name string) bool {
	return slices.ContainsFunc(f.units, func(pattern string) bool {
		isMatch, _ := path.Match(pattern, name) // NewFilter has checked it
		return isMatch
	})
}

func (e *entry) fits(group map[string][]string) bool {
	for name, values := range group {
		if !slices.ContainsFunc(values, func(value string) bool { return e.has(name, value) }) {
			return false
		}
	}
	return true
}

func (e *entry) has(name, value string) bool {
	return slices.ContainsFunc(e.fields, func(f field) bool { return string(f.name) == name && string(f.value) == value })
}
