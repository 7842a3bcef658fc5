package node

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// problems returns each current one as its pipeline, plugin and code, sorted.
func (r *rig) problems() string {
	var found []string
	for _, p := range r.Problems().Current() {
		found = append(found, p.Pipeline+"."+p.Plugin+":"+p.Code)
	}
	slices.Sort(found)
	return strings.Join(found, " ")
}

func (r *rig) waitForProblems(want string) {
	r.t.Helper()
	r.waitUntil(fmt.Sprintf("the problems %q", want), func() bool { return r.problems() == want })
}

func TestAFailedReloadIsAProblemUntilOneSucceeds(t *testing.T) {
	r := newRig(t)
	good := mainPipeline(stdin, fileOutput("a.log"))
	r.start(good)
	r.write("p.hcl", mainPipeline(stdin, `output "nope" {}`))
	r.Reload()
	if got := r.Problems().Current(); r.problems() != ".:reload_failed" || !strings.Contains(got[0].Cause, "nope") {
		t.Errorf("%+v", got)
	}
	r.reload(good)
	if got := r.problems(); got != "" {
		t.Errorf("with the old files put back: %s", got)
	}
}

func TestOutputsStayDownThroughAReloadThatLeavesThemAlone(t *testing.T) {
	r := newRig(t)
	r.write("obstacle", "")
	output := func(id, path string, more ...string) string {
		return fileOutput(path, append(more, fmt.Sprintf("id = %q", id), parking)...)
	}
	kept := output("kept", "obstacle/kept.log", "buffer {}", `when = event.message == "one"`)
	r.start(mainPipeline(stdin, kept, output("mended", "obstacle/mended.log"), output("removed", "obstacle/removed.log")))
	r.send("one")
	r.waitForProblems("main.kept:events_parked main.kept:output_down main.mended:events_parked main.mended:output_down " +
		"main.removed:events_parked main.removed:output_down")

	r.reload(mainPipeline(stdin, kept, output("mended", "mended.log")))
	r.send("two")
	r.waitForProblems("main.kept:events_parked main.kept:output_down main.mended:events_parked")
	if r.Pipeline("main").Definition().Stages()[0].Stats.LastFailure.Load() == nil {
		t.Error("the reload forgot why the output is down")
	}

	r.must(os.Remove(filepath.Join(r.dir, "obstacle")))
	r.replay()
	r.waitUntil("the output to be up", func() bool { return !strings.Contains(r.problems(), "output_down") })
}

func TestAFinishedPipelineIsAProblemUntilItRunsOrGoes(t *testing.T) {
	r := newRig(t)
	main := mainPipeline(stdin, fileOutput("a.log"))
	other := func(input string) string { return "pipeline \"other\" {\n" + input + "\noutput \"null\" {}\n}" }
	r.start(main + other(`input "generator" { count = 1 }`))
	r.waitForProblems("other.:finished")
	r.reload(main + other(`input "file" { path = ["absent.log"] }`))
	r.waitForProblems("other.file:path_matches_nothing")
	r.reload(main)
	r.waitForProblems("")
}

func TestParkedEventsAreStillAProblemAfterARestart(t *testing.T) {
	r := newRig(t)
	r.write("obstacle", "")
	files := mainPipeline(stdin, fileOutput("obstacle/a.log", `id = "down"`, parking), fileOutput("b.log"))
	r.start(files)
	r.send("one")
	r.waitForLetters(1)
	r.stop()

	r.start(files)
	r.waitForProblems("main.down:events_parked")
	if cause := r.Problems().Current()[0].Cause; !strings.Contains(cause, "obstacle") {
		t.Errorf("the cause is %q", cause)
	}
	r.must(os.Remove(filepath.Join(r.dir, "obstacle")))
	r.replay()
	r.waitForProblems("")
}
