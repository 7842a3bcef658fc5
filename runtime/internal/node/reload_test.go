package node

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
)

const (
	stdin   = `input "stdin" {}`
	parking = "retry {\ncount = 0\non_exhausted = \"dead_letter\"\n}"
)

func fileOutput(path string, more ...string) string {
	return fmt.Sprintf("output \"file\" {\npath = %q\n%s\n}", path, strings.Join(more, "\n"))
}

func TestAStuckBatchDoesNotGoToTheOutputThatTookItsID(t *testing.T) {
	r := newRig(t)
	r.write("obstacle", "")
	public := fileOutput("public.log", `when = event.message != "secret"`)
	r.start(mainPipeline(stdin, fileOutput("obstacle/all.log"), public))
	r.send("secret", "plain")
	r.waitUntil("the output to block", func() bool { return strings.Contains(r.logged(), "Output cannot deliver") })
	r.reload(mainPipeline(stdin, public))
	r.waitFor("public.log", "plain")
	r.waitForLetters(2)
	if result := r.replay(); result.Done != 0 || r.messages("public.log") != "plain" {
		t.Errorf("replay: %+v, and public.log has %q", result, r.messages("public.log"))
	}
}

func TestLettersFollowTheirOutputThroughRestarts(t *testing.T) {
	r := newRig(t)
	r.write("obstacle", "")
	broken, other := fileOutput("obstacle/a.log", parking), fileOutput("b.log")
	r.start(mainPipeline(stdin, broken, other))
	r.send("one")
	r.waitForLetters(1)
	r.stop()

	r.start(mainPipeline(stdin, other))
	if result := r.replay(); result.Done != 0 || !strings.Contains(result.Refusals(), "another has taken the id") {
		t.Errorf("with the output deleted: %+v", result)
	}
	r.reload(mainPipeline(stdin, broken, other))
	r.stop()

	r.start(mainPipeline(stdin, fileOutput("a.log", parking), other))
	if result := r.replay(); result.Done != 1 || r.messages("a.log") != "one" || r.messages("b.log") != "one" {
		t.Errorf("with it put back and mended: %+v, a.log %q, b.log %q", result, r.messages("a.log"), r.messages("b.log"))
	}
}

func TestALetterMustMeetItsOutputsNewConditions(t *testing.T) {
	inCase := func(condition, output string) string {
		return "switch {\ncase {\nwhen = " + condition + "\n" + output + "\n}\n}"
	}
	for name, mended := range map[string]string{
		"when": fileOutput("a.log", parking, `when = event.message != "secret"`),
		"case": inCase(`event.message != "secret"`, fileOutput("a.log", parking)),
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.write("obstacle", "")
			r.start(mainPipeline(stdin, fileOutput("obstacle/a.log", parking)))
			r.send("secret", "plain")
			r.waitForLetters(2)
			r.reload(mainPipeline(stdin, mended))
			if result := r.replay(); r.messages("a.log") != "plain" || !strings.Contains(result.Refusals(), "does not meet") {
				t.Errorf("%+v, and a.log has %q", result, r.messages("a.log"))
			}
		})
	}
}

func TestOffsetsFollowTheirInput(t *testing.T) {
	r := newRig(t)
	tail := func(path string) string {
		return fmt.Sprintf("input \"file\" {\npath = [%q]\nstart_position = \"beginning\"\n}", path)
	}
	r.write("a.txt", "")
	r.write("b.txt", "one\n")
	r.start(mainPipeline(tail("a.txt"), tail("b.txt"), fileOutput("out.log")))
	r.waitFor("out.log", "one")
	r.stop()
	r.write("b.txt", "one\ntwo\n")
	r.start(mainPipeline(tail("b.txt"), fileOutput("out.log")))
	r.waitFor("out.log", "one two")
}

func TestAReloadLeavesWhatIsUnchangedAlone(t *testing.T) {
	r := newRig(t)
	dedupe := `filter "dedupe" {}`
	r.start(mainPipeline(stdin, dedupe, fileOutput("out.log")))
	r.send("a")
	r.waitFor("out.log", "a")

	generation := r.Pipeline("main").Generation()
	other := "pipeline \"other\" {\ninput \"generator\" { count = 1 }\noutput \"null\" {}\n}\n"
	r.reload("# A comment.\n" + mainPipeline(stdin, dedupe, fileOutput("out.log")) + other)
	if r.Pipeline("main").Generation() != generation {
		t.Error("an unchanged pipeline got new workers")
	}
	r.send("a", "b")
	r.waitFor("out.log", "a b")

	r.reload(mainPipeline(stdin, `filter "uuid" { target = "id" }`, dedupe, fileOutput("out.log")))
	r.send("a", "b", "c")
	r.waitFor("out.log", "a b c")

	r.reload(mainPipeline(stdin, `filter "dedupe" { max_keys = 9 }`, fileOutput("out.log")))
	r.send("a")
	r.waitFor("out.log", "a b c a")
}

func TestAChangedStdinInputLosesNoLine(t *testing.T) {
	r := newRig(t)
	r.start(mainPipeline(stdin, fileOutput("out.log")))
	r.send("one")
	r.waitFor("out.log", "one")
	old := r.allInputs()[0]
	r.reload(mainPipeline(`input "stdin" { tags = ["new"] }`, fileOutput("out.log")))
	r.waitUntil("the old input's end", old.IsClosed)
	r.send("two")
	r.send("three")
	r.waitFor("out.log", "one two three")
}

func TestARemovedPipelineComesBackWhileItDrains(t *testing.T) {
	r := newRig(t)
	r.write("obstacle", "")
	r.write("in.txt", "")
	other := "pipeline \"other\" {\ninput \"file\" { path = [\"in.txt\"] }\noutput \"null\" {}\n}\n"
	persisted := `queue { type = "persisted" }`
	r.start(mainPipeline(persisted, stdin, fileOutput("obstacle/out.log")) + other)
	r.send("one")
	r.waitUntil("the output to block", func() bool { return strings.Contains(r.logged(), "Output cannot deliver") })
	r.reload(other)
	r.reload(mainPipeline(persisted, stdin, fileOutput("out.log")) + other)
	r.waitFor("out.log", "one")
}

func TestAReloadForgetsLiveSettingsOfAnUnchangedPipeline(t *testing.T) {
	r := newRig(t)
	hcl := mainPipeline(stdin, fileOutput("out.log"))
	r.start(hcl)
	count := func() int { return r.Pipeline("main").Definition().Stages()[0].Retry.Policy.Load().Count }
	r.must(r.ChangeSettings(map[string]json.RawMessage{"main.file.retry.count": json.RawMessage("9")}))
	changed := count()
	r.reload(hcl)
	if changed != 9 || count() != 3 || len(r.Settings()) != 0 {
		t.Errorf("count %d, and after the reload %d with the settings %s", changed, count(), r.Settings())
	}
}

func TestAPipelineThatStoresNothingLeavesNothingOnDisk(t *testing.T) {
	r := newRig(t)
	r.start(mainPipeline(stdin, fileOutput("out.log")))
	r.send("a")
	r.waitFor("out.log", "a")
	r.stop()
	if entries, _ := os.ReadDir(r.dataDir); len(entries) > 0 {
		t.Errorf("the data folder has %v", entries)
	}
}
