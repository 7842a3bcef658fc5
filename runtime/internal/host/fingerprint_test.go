package host

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/codec"
	w "github.com/wasmpipe/wasmpipe/runtime/internal/host/wasmtest"
	"github.com/wasmpipe/wasmpipe/runtime/internal/security"
)

func fingerprintOf(t *testing.T, h *Host, spec Spec) string {
	t.Helper()
	g := h.NewGroup()
	defer g.Close()
	return configured(t, g, spec).Fingerprint()
}

func TestFingerprintCoversEverySetting(t *testing.T) {
	const options = `{"url":"http://u:p@localhost:1","token":"a"}`
	h := newTestHost(t)
	path := newScript().save(t, "", "")
	base := specOf(t, h, path, "/a", options)
	seen := map[string]string{fingerprintOf(t, h, base): "nothing"}
	if seen[fingerprintOf(t, h, specOf(t, h, newScript().save(t, "", ""), "/a", options))] == "" {
		t.Error("the same settings, with a copy of the module, have another fingerprint")
	}
	for name, change := range map[string]func(*Spec){
		"module":   func(s *Spec) { *s = specOf(t, h, newScript().save(t, "", w.Nop), "/a", options) },
		"password": func(s *Spec) { s.Options = parsed(`{"url":"http://u:q@localhost:1","token":"a"}`) },
		"secret":   func(s *Spec) { s.Options = parsed(`{"url":"http://u:p@localhost:1","token":"b"}`) },
		"written":  func(s *Spec) { s.IsWritten = func(option string) bool { return option == "token" } },
		"dir":      func(s *Spec) { s.Dir = "/b" },
		"memory":   func(s *Spec) { s.Memory *= 2 },
		"stack":    func(s *Spec) { s.Stack = 1 << 20 },
		"timeout":  func(s *Spec) { s.Timeout *= 2 },
		"codec":    func(s *Spec) { s.Codec = codec.Spec{Name: "line", Options: parsed(`{"format":"a"}`)} },
		"format":   func(s *Spec) { s.Codec = codec.Spec{Name: "line", Options: parsed(`{"format":"b"}`)} },
		"auth":     func(s *Spec) { s.Auth = &security.Auth{Header: map[string]string{"X-Key": "k"}} },
		"tls":      func(s *Spec) { s.TLS = &security.TLS{ServerName: "localhost"} },
	} {
		spec := base
		change(&spec)
		fingerprint := fingerprintOf(t, h, spec)
		if other := seen[fingerprint]; other != "" {
			t.Errorf("changing %s gives the fingerprint of changing %s", name, other)
		}
		seen[fingerprint] = name
	}
}

func TestFingerprintCoversTheContentOfFiles(t *testing.T) {
	h, dir, s := newTestHost(t), t.TempDir(), newScript()
	in := func(name string) string { return filepath.Join(dir, name) }
	path := s.save(t, s.call(abi.ServiceFileStat, "read")+s.call(abi.ServiceFileRead, "read")+s.call(abi.ServiceFileStat, "stat")+
		s.call(abi.ServiceFileRead, "absent")+s.call(abi.ServiceFileList, ".", "*.txt"), s.call(abi.ServiceFileRead, "later"))
	spec := specOf(t, h, path, dir, `{"path":"."}`)
	writeFile(t, in("read"), "a")
	writeFile(t, in("stat"), "a")
	heard := map[string]bool{}
	spec.BeforeRead = func(path string) { heard[path] = true }

	running := configured(t, h.NewGroup(), spec)
	if _, err := process(instanceOf(t, running, 0)); err != nil {
		t.Fatal(err)
	}
	if got, want := slices.Sorted(maps.Keys(heard)), []string{dir, in("absent"), in("read"), in("stat")}; !slices.Equal(got, want) {
		t.Errorf("the sources are %q, want %q", got, want)
	}
	for _, name := range []string{"read", "stat"} {
		if err := os.Chtimes(in(name), time.Time{}, time.Unix(1, 0)); err != nil {
			t.Fatal(err)
		}
	}
	writeFile(t, in("later"), "a")
	last := fingerprintOf(t, h, spec)
	if last != running.Fingerprint() {
		t.Error("touching files, or adding one that configuring does not use, changed the fingerprint")
	}
	for _, change := range [][2]string{{"read", "b"}, {"stat", "b"}, {"absent", ""}, {"new.txt", ""}} {
		writeFile(t, in(change[0]), change[1])
		next := fingerprintOf(t, h, spec)
		if next == last {
			t.Errorf("writing %s did not change the fingerprint", change[0])
		}
		last = next
	}
}

func TestFingerprintFollowsAnInstanceThatStartsAgain(t *testing.T) {
	h, dir, s := newTestHost(t), t.TempDir(), newScript()
	spec := specOf(t, h, s.save(t, s.call(abi.ServiceFileRead, "f"), ""), dir, `{"path":"f"}`)
	writeFile(t, filepath.Join(dir, "f"), "a")
	running := configured(t, h.NewGroup(), spec)
	instance := instanceOf(t, running, 0)
	writeFile(t, filepath.Join(dir, "f"), "b")
	instance.Reset()
	if _, err := process(instance); err != nil {
		t.Fatal(err)
	}
	if running.Fingerprint() != fingerprintOf(t, h, spec) {
		t.Error("the fingerprint is still that of the file's old content")
	}
}

func TestEachLookAtAFileIsAnnouncedBeforeIt(t *testing.T) {
	h := newTestHost(t)
	for name, call := range map[string]func(*script) w.Code{
		"read": func(s *script) w.Code { return s.call(abi.ServiceFileRead, "f") },
		"list": func(s *script) w.Code { return s.call(abi.ServiceFileList, ".", "*") },
	} {
		dir, s := t.TempDir(), newScript()
		spec := specOf(t, h, s.save(t, call(s), ""), dir, `{"path":"."}`)
		spec.BeforeRead = func(string) { writeFile(t, filepath.Join(dir, "f"), "a") }
		announced := fingerprintOf(t, h, spec)
		spec.BeforeRead = nil
		if announced != fingerprintOf(t, h, spec) {
			t.Errorf("%s: the plugin did not see the file that was written at the announcement", name)
		}
	}
}

func TestInstanceKeepsItsStateWhenLaterGroupsClose(t *testing.T) {
	h, s := newTestHost(t), newScript()
	calls := s.Global(w.I32, w.I32Const(0))
	trapsAtSecondCall := w.GlobalGet(calls) + w.If(w.Unreachable) + w.I32Const(1) + w.GlobalSet(calls)
	spec := specOf(t, h, s.save(t, "", trapsAtSecondCall), "/", `{"url":"http://localhost:1"}`)
	g := h.NewGroup()
	instance := instanceOf(t, configured(t, g, spec), 0)
	g.Close()
	for call, wantTrap := range []bool{false, true, false} {
		if _, err := process(instance); (err != nil) != wantTrap {
			t.Errorf("call %d: got %v", call, err)
		}
		fingerprintOf(t, h, spec)
	}
}
