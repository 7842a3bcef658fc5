package node

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const translateFromFile = `filter "translate" {
source = "message"
target = "message"
override = true
dictionary_path = "d.json"
}`

// hasChanges reports whether Watch would reload.
func (r *rig) hasChanges() bool {
	loaded := r.assembler.Stamps()
	return !maps.Equal(loaded, loaded.Now())
}

func TestWatchSeesAnEditThatCameBeforeIt(t *testing.T) {
	r := newRig(t)
	r.write("d.json", `{"a":"old"}`)
	r.start(mainPipeline(stdin, translateFromFile, fileOutput("out.log")))
	r.write("d.json", `{"a":"newer"}`)
	r.Watch()
	r.waitUntil("a reload", func() bool { return r.Reloads().Successes > 0 })
	r.send("a")
	r.waitFor("out.log", "newer")
}

func TestEditorsFilesAreNotWatched(t *testing.T) {
	r := newRig(t)
	r.start(mainPipeline(stdin, fileOutput("out.log")))
	for _, name := range []string{".#p.hcl", "#p.hcl#", "p.hcl~", ".p.hcl.swp", "notes.txt"} {
		r.write(name, "x")
	}
	if r.hasChanges() {
		t.Error("an editor's file would cause a reload")
	}
	r.write("q.hcl", "")
	if !r.hasChanges() {
		t.Error("a new pipeline file would cause no reload")
	}
}

func TestAnEditThatIsInForceIsNotReloadedAgain(t *testing.T) {
	r := newRig(t)
	r.start(mainPipeline(stdin, fileOutput("out.log")))
	r.reload(mainPipeline(stdin, fileOutput("other.log")))
	if r.hasChanges() {
		t.Error("the edit would cause a second reload")
	}
}

func TestTheMissingFileThatFailedAReloadIsWatched(t *testing.T) {
	for name, block := range map[string]string{
		"d.json":   translateFromFile,
		"secret":   "output \"http\" {\nurl = \"http://127.0.0.1:1\"\nauth { bearer = file(\"secret\") }\n}",
		"ca.pem":   "output \"http\" {\nurl = \"https://127.0.0.1:1\"\ntls { ca = \"ca.pem\" }\n}",
		"m.wasm":   `filter "mine" { module = "m.wasm" }`,
		"patterns": "input \"tcp\" {\naddress = \"127.0.0.1:0\"\ncodec \"multiline\" {\npattern = \"%%{MINE}\"\nwhat = \"previous\"\npatterns_dir = [\"patterns\"]\n}\n}",
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.start(mainPipeline(stdin, fileOutput("out.log")))
			r.write("p.hcl", mainPipeline(stdin, block, fileOutput("out.log")))
			r.Reload()
			if err := r.Reloads().LastError; err == nil || !strings.Contains(err.Error(), filepath.Join(r.dir, name)) {
				t.Fatalf("the reload gave %v, want the missing file's name", err)
			}
			if r.hasChanges() {
				t.Error("the reload would be tried again with nothing changed")
			}
			r.write(name, "x")
			if !r.hasChanges() {
				t.Error("writing the file would cause no reload")
			}
		})
	}
}

func TestNewPermissionsAreAChange(t *testing.T) {
	r := newRig(t)
	r.write("d.json", `{}`)
	r.start(mainPipeline(stdin, translateFromFile, fileOutput("out.log")))
	r.must(os.Chmod(filepath.Join(r.dir, "d.json"), 0o444))
	if !r.hasChanges() {
		t.Error("making a file readable would cause no reload")
	}
}

func TestAnEmptyFolderThatAppearsIsAChange(t *testing.T) {
	r := newRig(t)
	r.start(mainPipeline(stdin, fileOutput("out.log")))
	r.write("p.hcl", mainPipeline(stdin, "filter \"grok\" {\nmatch = { message = \"a\" }\npatterns_dir = [\"patterns\"]\n}", fileOutput("out.log")))
	r.Reload()
	r.must(os.Mkdir(filepath.Join(r.dir, "patterns"), 0o700))
	if failures := r.Reloads().Failures; failures != 1 || !r.hasChanges() {
		t.Errorf("after %d failures, want one, and a reload for the new folder", failures)
	}
}

func TestAFailedReloadKeepsWatchingWhatItDidNotGetTo(t *testing.T) {
	r := newRig(t)
	r.write("d.json", `{}`)
	r.start(mainPipeline(stdin, translateFromFile, fileOutput("out.log")))
	r.write("p.hcl", "{")
	r.Reload()
	r.write("d.json", `{"a":"b"}`)
	if !r.hasChanges() {
		t.Error("the dictionary is no longer watched")
	}
	r.reload(mainPipeline(stdin, fileOutput("out.log")))
	r.write("d.json", `{}`)
	if r.hasChanges() {
		t.Error("a dictionary that no pipeline uses is still watched")
	}
}
