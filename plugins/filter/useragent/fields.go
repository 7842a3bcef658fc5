package useragent

import (
	"bytes"

	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

// writer turns what the rules say of a batch's new headers into Logstash's fields.
type writer struct {
	// places has each header's place among all of the batch.
	places  []int
	headers [][]byte
	results []sdk.Value

	built  sdk.Builder
	prefix string
	// version and system are the browser's version, and the system's name and version.
	version, system []byte
}

func (w *writer) reset() {
	w.places = w.places[:0]
	w.headers = w.headers[:0]
	w.results = w.results[:0]
	w.built = w.built[:0]
}

// write returns an array: the fields for the target and, with ECS, those for @metadata.
func (w *writer) write(a *sdk.Agent, header []byte, o *options) sdk.Value {
	w.version = appendBrowserVersion(w.version[:0], a.Browser[1:], header)
	w.system = appendSystem(w.system[:0], a.System[:])
	systemVersion := w.system[min(len(a.System[0])+1, len(w.system)):]
	result := w.built.Begin(sdk.Array)
	if o.ECS.IsOn() {
		w.writeECS(a, systemVersion)
	} else {
		w.prefix = o.Prefix
		w.writeClassic(a, systemVersion)
	}
	return w.built.End(result)
}

func (w *writer) writeClassic(a *sdk.Agent, systemVersion []byte) {
	fields := w.built.Begin(sdk.Object)
	w.member("name", a.Browser[0])
	w.member("version", w.version)
	w.member("major", a.Browser[1])
	w.member("minor", a.Browser[2])
	w.member("patch", a.Browser[3])
	w.member("os", a.System[0])
	w.member("os_name", a.System[0])
	w.member("os_version", systemVersion)
	w.member("os_full", w.system)
	w.member("os_major", a.System[1])
	w.member("os_minor", a.System[2])
	w.member("os_patch", a.System[3])
	w.member("device", a.Device[0])
	w.built.End(fields)
}

func (w *writer) writeECS(a *sdk.Agent, systemVersion []byte) {
	b := &w.built
	fields := b.Begin(sdk.Object)
	w.member("name", a.Browser[0])
	w.member("version", w.version)
	system := w.begin("os")
	w.member("name", a.System[0])
	w.member("version", systemVersion)
	w.member("full", w.system)
	b.End(system)
	device := w.begin("device")
	w.member("name", a.Device[0])
	b.End(device)
	b.End(fields)

	details := b.Begin(sdk.Object)
	w.versionParts(a.Browser[1:])
	if len(a.System[1]) > 0 {
		system = w.begin("os")
		w.versionParts(a.System[1:])
		b.End(system)
	}
	b.End(details)
}

func (w *writer) versionParts(parts [][]byte) {
	if len(parts[0]) == 0 {
		return
	}
	version := w.begin("version")
	w.member("major", parts[0])
	w.member("minor", parts[1])
	w.member("patch", parts[2])
	w.built.End(version)
}

func (w *writer) begin(key string) (mark int) {
	w.built.String(key)
	return w.built.Begin(sdk.Object)
}

// member leaves out an empty text.
func (w *writer) member(key string, text []byte) {
	if len(text) > 0 {
		w.built.String(w.prefix + key)
		w.built.Value(sdk.Text(text))
	}
}

// appendParts joins a version's parts up to the first that is missing, and returns how many it took.
func appendParts(dst []byte, parts [][]byte, firstSeparator byte) (_ []byte, count int) {
	for i, part := range parts {
		if len(part) == 0 {
			return dst, i
		}
		if i == 1 {
			dst = append(dst, firstSeparator)
		} else if i > 1 {
			dst = append(dst, '.')
		}
		dst = append(dst, part...)
	}
	return dst, len(parts)
}

// appendBrowserVersion takes a fourth number from the header where the rule gives three, as Logstash does.
func appendBrowserVersion(empty []byte, parts [][]byte, header []byte) []byte {
	version, count := appendParts(empty, parts, '.')
	if count != 3 {
		return version
	}
	_, after, _ := bytes.Cut(header, version)
	if word, _, isEnded := bytes.Cut(after, []byte(" ")); isEnded && len(word) > 0 && word[0] == '.' && isNumber(word[1:]) {
		return append(version, word...)
	}
	return version
}

// appendSystem gives "Mac OS X 10.15.7", but "Windows XP SP2".
func appendSystem(dst []byte, system [][]byte) []byte {
	dst = append(dst, system[0]...)
	if len(system[1]) == 0 {
		return dst
	}
	separator := byte(' ')
	if isNumber(system[1]) {
		separator = '.'
	}
	dst, _ = appendParts(append(dst, ' '), system[1:], separator)
	return dst
}

// isNumber reports whether text is digits without a needless zero in front.
func isNumber(text []byte) bool {
	for _, c := range text {
		if c < '0' || c > '9' {
			return false
		}
	}
	return len(text) == 1 || len(text) > 1 && text[0] != '0'
}
