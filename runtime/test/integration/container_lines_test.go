//go:build integration && unix

package integration

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/wasmpipe/wasmpipe/runtime/internal/input/kube/kubetest"
	"github.com/wasmpipe/wasmpipe/runtime/test/internal/apptest"
)

const webPodLog = "pods/shop_web_u/app/0.log"

// runtimeFormats write one part of a container's line. Docker escapes control characters, and containerd and CRI-O do not.
var runtimeFormats = map[string]func(text string, isLast bool) string{
	"cri": func(text string, isLast bool) string {
		if isLast {
			return "2026-01-02T03:04:05Z stdout F " + text + "\n"
		}
		return "2026-01-02T03:04:05Z stdout P " + text + "\n"
	},
	"docker": func(text string, isLast bool) string {
		if isLast {
			text += `\n`
		}
		return `{"log":"` + strings.ReplaceAll(text, "\x00", `\u0000`) + `","stream":"stdout","time":"2026-01-02T03:04:05Z"}` + "\n"
	},
}

// webPodPipeline has one pod, whose log holds text. The input may use the file named kubeconfig.
func webPodPipeline(t *testing.T, input, text string) *apptest.Pipeline {
	p := app.Pipeline(t, "pipeline \"main\" {\nworkers = 1\n"+input+"\noutput \"stdout\" { codec = \"json_lines\" }\n}\n")
	p.WriteFile("kubeconfig", kubetest.New(kubetest.Object{Namespace: "shop", Name: "web", UID: "u"}).Listen(t))
	p.WriteFile(webPodLog, text)
	return p
}

func webPodInput(codecs string) string {
	return fmt.Sprintf("input \"kubernetes\" {\npath = \"pods\"\nkubeconfig = \"kubeconfig\"\nnode = %q\n%s\n}", kubetest.Node, codecs)
}

// stopAfterMessages expects exactly these messages, in any order, and returns the log.
func stopAfterMessages(t *testing.T, p *apptest.Process, want ...string) string {
	t.Helper()
	p.WaitForEvents(len(want))
	p.Signal(syscall.SIGTERM)
	result := p.Wait().Want(0)
	var got []string
	for _, e := range result.Events() {
		got = append(got, fmt.Sprint(e["message"]))
	}
	slices.Sort(got)
	slices.Sort(want)
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	return result.Stderr
}

func TestContainerLinesKeepTheirNULs(t *testing.T) {
	run := strings.Repeat("\x00", 8)
	for format, part := range runtimeFormats {
		text := part("a"+run+"b", true) + part("c"+run, false) + part(run+"d", true)
		for name, input := range map[string]string{
			"file":       fmt.Sprintf("input \"file\" {\npath = %q\ncodec = %q\n}", webPodLog, format),
			"kubernetes": webPodInput(""),
		} {
			t.Run(format+" by "+name, func(t *testing.T) {
				log := stopAfterMessages(t, webPodPipeline(t, input, text).Start(), "a"+run+"b", "c"+run+run+"d")
				if strings.Contains(log, "input_gaps_skipped") {
					t.Errorf("a gap was reported:\n%s", log)
				}
			})
		}
	}
}

func TestKubernetesReportsGapsAndLongLinesAndGoesOn(t *testing.T) {
	part := runtimeFormats["cri"]
	torn := strings.TrimSuffix(part("torn", true), "\n")
	long := strings.Repeat("x", 40)
	text := torn + strings.Repeat("\x00", 100) + part(long, false) + part(long, false) + part(long, true) + part("last", true)
	input := webPodInput("codec \"line\" { max_event_bytes = 100 }")
	pipeline := webPodPipeline(t, input, text)
	log := stopAfterMessages(t, pipeline.Start(), "torn", strings.Repeat("x", 100), "last")
	for _, want := range []string{"input_gaps_skipped", "input_events_truncated", " of " + filepath.Join(pipeline.Dir, webPodLog)} {
		if !strings.Contains(log, want) {
			t.Errorf("the log lacks %q:\n%s", want, log)
		}
	}
}

// This holds the limit that docs/kubernetes.md states. A kill between the two parts loses neither.
func TestContainerLinesAcrossARotationArriveInTwoParts(t *testing.T) {
	const multiline = "codec \"multiline\" {\npattern = \"^ \"\nwhat = \"previous\"\n}"
	for format, part := range runtimeFormats {
		for name, c := range map[string]struct{ codecs, old, new, first, second string }{
			"split line":  {"", part("first ", false), part("second", true), "first ", "second"},
			"stack trace": {multiline, part("panic", true) + part(" at a", true), part(" at b", true) + part(" at c", true), "panic\n at a", " at b\n at c"},
		} {
			t.Run(format+" "+name, func(t *testing.T) {
				pipeline := webPodPipeline(t, webPodInput(c.codecs), part("start", true)+c.old)
				killed := pipeline.Start()
				killed.WaitForEvents(1)
				killed.Kill()
				delivered := killed.Wait().Stdout
				live := filepath.Join(pipeline.Dir, webPodLog)
				if err := os.Rename(live, live+".20260102-030405"); err != nil {
					t.Fatal(err)
				}
				pipeline.WriteFile(webPodLog, c.new)
				p := pipeline.Start()
				for _, message := range []string{c.first, c.second} {
					member := fmt.Sprintf(`"message":%q`, message)
					p.WaitUntil(member, func() bool { return strings.Contains(delivered+p.Stdout(), member) })
				}
			})
		}
	}
}
