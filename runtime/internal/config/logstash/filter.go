package logstash

import (
	"golang.org/x/text/language"

	"os"
	"path/filepath"
	"slices"
	"strings"
)

func (d *draft) filter() {
	switch d.name {
	case "java_uuid":
		d.name = "uuid"
	case "anonymize":
		d.anonymize()
	}
	d.schema = d.Schema(d.kind, d.name, "")
	d.takeECS()
	d.ignore("periodic_flush")
	// The other filters have the same fields either way.
	namesByECS := []string{"clone", "fingerprint", "geoip", "grok", "http", "syslog_pri", "translate", "useragent"}
	if option := d.declared("ecs_compatibility"); option != nil && slices.Contains(namesByECS, d.name) && slices.Contains(option.Choices, d.ecs) {
		d.set("ecs_compatibility", d.ecs)
	}
	// Logstash takes an empty target for none.
	if target := d.get("target"); target != nil && target.kind == text && target.text == "" {
		d.take("target")
	}
	switch d.name {
	case "grok":
		if d.declared("field_names") != nil {
			d.fill("field_names", "logstash")
		}
	case "date":
		d.dropUnknownLocale()
	case "mutate":
		d.keepFirstTarget("rename")
		d.keepFirstTarget("copy")
	case "kv":
		d.rename("trim", "trim_value")
		d.rename("trimkey", "trim_key")
	case "geoip":
		d.ignore("cache_size lru_cache_size")
		d.fillGrant("database", geoIPDatabase(d.textOf(d.get("default_database_type"), "City")))
	case "ruby":
		d.grantScriptFiles()
	case "dns":
		d.nameServers()
	case "metrics":
		if name, err := os.Hostname(); err == nil && d.declared("hostname") != nil {
			d.fill("hostname", name)
		}
	case "http":
		d.httpClient()
	case "elasticsearch":
		d.searchClient()
	}
}

// anonymize becomes a fingerprint that replaces its source.
func (d *draft) anonymize() {
	if fields := d.get("fields"); fields == nil || !fields.asScalar().isScalar() {
		d.fail(d.at, "%s needs exactly one name in fields: write a block for each field", d.owner())
		d.take("fields")
	} else {
		d.setValue("target", fields.asScalar())
	}
	d.name = "fingerprint"
	d.rename("fields", "source")
	d.rename("algorithm", "method")
}

// grantScriptFiles lets a script read the files that its parameters name by an absolute path or glob.
// A bare folder is not granted, since text such as "/" is more often a separator or a prefix.
func (d *draft) grantScriptFiles() {
	params := d.get("script_params")
	if params == nil || params.kind != hash {
		return
	}
	var paths []string
	for _, param := range params.items {
		for _, item := range flatten(param) {
			if path, _ := item.resolved(); item.isScalar() && filepath.IsAbs(path) {
				paths = append(paths, readablePart(path)...)
			}
		}
	}
	if len(paths) > 0 {
		d.fillGrant("read_files", slices.Compact(paths)...)
	}
}

// readablePart returns a regular file itself, and the folder of a glob that has an extension and matches something.
func readablePart(path string) []string {
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
		return []string{path}
	}
	folder, name := filepath.Dir(path), filepath.Base(path)
	if !strings.ContainsAny(name, "*?[") || filepath.Ext(name) == "" || !exists(folder) || folder == filepath.Dir(folder) {
		return nil
	}
	if matches, _ := filepath.Glob(path); len(matches) == 0 {
		return nil
	}
	return []string{folder}
}

// keepFirstTarget is for a field that is given several targets. Logstash starts with that, and fails each event that has the field.
func (d *draft) keepFirstTarget(name string) {
	v := d.get(name)
	if v == nil || v.kind != hash {
		return
	}
	for i, targets := range v.items {
		if targets.kind == list && len(targets.items) > 1 {
			d.note(targets.items[1].at, "%s has several targets for %s, on which Logstash fails; only the first is used", name, v.keys[i].text)
			v.items[i] = targets.items[0]
		}
	}
}

// dropUnknownLocale follows Java, which reads English for a locale that names no language.
func (d *draft) dropUnknownLocale() {
	code, _, _ := strings.Cut(strings.ReplaceAll(d.textOf(d.get("locale"), "en"), "_", "-"), "-")
	if _, err := language.ParseBase(code); err != nil {
		d.note(d.take("locale").at, "The locale %q names no language, so months are read in English", code)
	}
}

// geoIPDatabase looks in $GEOIP_DIR, or else where geoipupdate puts its files.
func geoIPDatabase(kind string) string {
	name := "GeoLite2-" + kind + ".mmdb"
	if dir := os.Getenv("GEOIP_DIR"); dir != "" {
		return filepath.Join(dir, name)
	}
	dirs := []string{"/var/lib/GeoIP", "/usr/share/GeoIP", "/usr/local/share/GeoIP", "/opt/homebrew/var/GeoIP"}
	if data := os.Getenv("ProgramData"); data != "" {
		dirs = []string{filepath.Join(data, "MaxMind", "GeoIPUpdate", "GeoIP")}
	}
	found := slices.IndexFunc(dirs, func(dir string) bool { return exists(filepath.Join(dir, name)) })
	return filepath.Join(dirs[max(found, 0)], name)
}

func (d *draft) nameServers() {
	if v := d.get("nameserver"); v != nil && v.kind == hash {
		d.take("nameserver")
		for i, key := range v.keys {
			d.options = append(d.options, &option{name: key.text, value: v.items[i], at: key.at})
		}
		d.rename("address", "nameserver")
	}
	// With hosts files of its own, Logstash asks no server that is not named.
	if !d.hasAny("nameserver") && !d.hasAny("hostsfile") {
		d.fillGrant("nameserver", systemNameServers()...)
	}
	const systemHosts = "/etc/hosts"
	if !exists(systemHosts) {
		return
	}
	if own := d.get("hostsfile"); own != nil {
		d.setValue("hostsfile", &value{kind: list, at: own.at, items: append(flatten(own), d.made(systemHosts))})
	}
	d.fillGrant("hostsfile", systemHosts)
}

func systemNameServers() (addresses []string) {
	// Without the file, the resolver asks this machine.
	settings, _ := os.ReadFile("/etc/resolv.conf")
	for line := range strings.Lines(string(settings)) {
		if words := strings.Fields(line); len(words) > 1 && words[0] == "nameserver" {
			addresses = append(addresses, words[1])
		}
	}
	if len(addresses) == 0 {
		return []string{"127.0.0.1"}
	}
	return addresses
}
