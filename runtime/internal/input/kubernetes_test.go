//go:build unix

package input

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rs/zerolog"

	"github.com/wasmpipe/wasmpipe/runtime/internal/codec"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/input/kube/kubetest"
	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/problem"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
)

func criText(texts ...string) (lines string) {
	for _, text := range texts {
		lines += "2026-01-02T03:04:05Z stdout F " + text + "\n"
	}
	return lines
}

func dockerText(text string) string {
	return `{"log":"` + text + `\n","stream":"stdout","time":"2026-01-02T03:04:05Z"}` + "\n"
}

// podSink gives each event as its message and its label app.
type podSink struct {
	sink
	events chan string
}

func (s *podSink) Push(c *record.Chunk) error {
	app := c.Source.Decorations.Spec.Arrival.Fixed.Value.Value().At(event.Path{"labels", "app"}).Text()
	for _, r := range c.Records {
		object, _ := event.NewArena().ParseJSON(string(c.Data[r.Start:r.End]))
		s.events <- object.Get("message").Text() + " " + app
	}
	c.Done(nil)
	return nil
}

func (s *podSink) expect(t *testing.T, want ...string) {
	t.Helper()
	for len(want) > 0 {
		select {
		case got := <-s.events:
			i := slices.Index(want, got)
			if i < 0 {
				t.Fatalf("got %q, want one of %q", got, want)
			}
			want = slices.Delete(want, i, i+1)
		case <-time.After(30 * time.Second):
			t.Fatalf("%q never came", want)
		}
	}
}

func followPods(t *testing.T, dir, options string) *podSink {
	s := settings("kubernetes", `{"node":"node-1","path":"pods","kubeconfig":"config"`+options+`}`)
	s.Dir = dir
	s.StateDir = t.TempDir()
	in := open(t, s)
	got := &podSink{events: make(chan string, 100)}
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() { ended <- in.Run(ctx, got) }()
	t.Cleanup(func() {
		cancel()
		if err := <-ended; err != nil || len(got.events) > 0 {
			t.Errorf("%d events too many, error %v", len(got.events), err)
		}
	})
	return got
}

func noError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func appendText(t *testing.T, path, text string) {
	t.Helper()
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	noError(t, err)
	defer file.Close()
	_, err = file.WriteString(text)
	noError(t, err)
}

func labelled(name, app string) kubetest.Object {
	return kubetest.Object{Namespace: "shop", Name: name, UID: "u", Labels: map[string]string{"app": app}}
}

func TestKubernetesFollowsBothRuntimes(t *testing.T) {
	server := kubetest.New(labelled("cri", "c"), labelled("docker", "d"), labelled("off", "off"))
	dir := tree(t, map[string]string{
		"config":                    server.Listen(t),
		"pods/shop_cri_u/app/0.log": criText("live"),
		"pods/shop_cri_u/app/0.log.20260102-030405":     criText("rotated"),
		"pods/shop_cri_u/app/0.log.20260102-030404.tmp": criText("unfinished copy"),
		"pods/shop_off_u/app/0.log":                     criText("unselected"),
		"pods/shop_late_u/app/0.log":                    criText("waited"),
		"pods/shop_docker_u/app/notes":                  criText("no log"),
		"docker/id-json.log":                            dockerText("linked"),
	})
	target := filepath.Join(dir, "docker/id-json.log")
	noError(t, os.Symlink(target, filepath.Join(dir, "pods/shop_docker_u/app/0.log")))
	got := followPods(t, dir, `,"label_selector":"app!=off"`)
	got.expect(t, "live c", "rotated c", "linked d")

	noError(t, os.Rename(target, target+".1"))
	appendText(t, target+".1", dockerText("old file"))
	appendText(t, target, dockerText("new file"))
	got.expect(t, "old file d", "new file d")

	// The watch is in order, so once the late pod is read, the changes before it are known.
	server.Put(labelled("cri", "changed"))
	server.Delete(labelled("cri", "changed"))
	server.Put(labelled("late", "l"))
	got.expect(t, "waited l")
	appendText(t, filepath.Join(dir, "pods/shop_cri_u/app/0.log"), criText("last"))
	noError(t, os.RemoveAll(filepath.Join(dir, "pods/shop_cri_u")))
	got.expect(t, "last changed")
}

func TestKubernetesStartsAtTheEndWithoutItsServer(t *testing.T) {
	server := kubetest.New()
	server.Set(kubetest.Settings{Status: 503})
	dir := tree(t, map[string]string{
		"config":                    server.Listen(t),
		"pods/shop_web_u/app/0.log": criText("old"),
		"pods/shop_web_u/app/0.log.20260102-030405": criText("older"),
	})
	got := followPods(t, dir, `,"start_position":"end"`)
	appendText(t, filepath.Join(dir, "pods/shop_web_u/app/0.log"), criText("new"))
	got.expect(t, "new ")
}

func TestKubernetesRefusals(t *testing.T) {
	t.Setenv("NODE_NAME", "")
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	for options, want := range map[string]string{
		`{"path":"p","label_selector":"a b"}`:      "label_selector: expected",
		`{"path":"p","namespace_selector":"a in"}`: "namespace_selector: expected",
		`{"path":""}`:             "path must",
		`{"path":"p"}`:            "write node, or set NODE_NAME",
		`{"path":"p","node":"n"}`: "write kubeconfig",
		`{"path":"p","node":"n","kubeconfig":"gone"}`: "reading the kubeconfig",
	} {
		in, err := New(settings("kubernetes", options))
		if err == nil {
			err = in.Open()
		}
		expectError(t, err, want)
	}
}

func TestKubernetesReportsFoldersThatAreNotMounted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var problems problem.List
		k := &kubernetesInput{root: filepath.Join(t.TempDir(), "pods")}
		k.Problems = problems.For("main", "kubernetes", zerolog.Nop())
		expect := func(cause string) {
			t.Helper()
			search, _ := k.search()
			k.reportFailure(search)
			if got := problems.Current(); (len(got) == 0) != (cause == "") || cause != "" && !strings.Contains(got[0].Cause, cause) {
				t.Errorf("the problems are %+v, want %q", got, cause)
			}
		}
		expect("mend path")
		noError(t, os.MkdirAll(filepath.Join(k.root, "shop_web_u/app"), 0o700))
		noError(t, os.Symlink("unmounted", filepath.Join(k.root, "shop_web_u/app/0.log")))
		expect("")
		time.Sleep(rotationGap)
		expect("is a link to unmounted")
	})
}

func TestWrittenCodecsFollowTheContainerFormat(t *testing.T) {
	s := settings("kubernetes", `{"path":"p"}`)
	s.Codecs = []codec.Spec{{Name: "multiline", Options: settings("", `{"pattern":"^ ","what":"previous","max_event_bytes":4096}`).Options}}
	arena := event.NewArena()
	items := arena.Array(event.String(criText("panic")), event.String(dockerText(" at main")))
	in, err := NewScript(s, items, time.Now)
	noError(t, err)
	mustRun(t.Context(), t, in, &sink{}).expect(t, `{"message":"panic\n at main","@timestamp":"2026-01-02T03:04:05Z","stream":"stdout","tags":["multiline"]}`)
}

func TestAContainerThatPrintsBinaryIsRead(t *testing.T) {
	noise := strings.Repeat("\x01\x02\x03\x04\x05\x06", 50)
	for position, want := range map[string][]string{"beginning": {noise + " w", "new w"}, "end": {"new w"}} {
		dir := tree(t, map[string]string{
			"config":                    kubetest.New(labelled("web", "w")).Listen(t),
			"pods/shop_web_u/app/0.log": criText(noise),
		})
		got := followPods(t, dir, `,"start_position":"`+position+`"`)
		appendText(t, filepath.Join(dir, "pods/shop_web_u/app/0.log"), criText("new"))
		got.expect(t, want...)
	}
}

func TestALogWithAGapIsReadFromEitherEnd(t *testing.T) {
	for position, want := range map[string][]string{"beginning": {"before w", "after w", "new w"}, "end": {"new w"}} {
		dir := tree(t, map[string]string{
			"config":                    kubetest.New(labelled("web", "w")).Listen(t),
			"pods/shop_web_u/app/0.log": criText("before") + strings.Repeat("\x00", 100) + criText("after"),
		})
		got := followPods(t, dir, `,"start_position":"`+position+`"`)
		appendText(t, filepath.Join(dir, "pods/shop_web_u/app/0.log"), criText("new"))
		got.expect(t, want...)
	}
}

func TestErrorsNameOnlyCodecsThatAreWritten(t *testing.T) {
	pods := settings("kubernetes", `{"path":"p"}`)
	pods.Codecs = []codec.Spec{{Name: "json", Options: settings("", `{"charset":"nope"}`).Options}}
	for want, s := range map[string]Settings{
		`codec "json": charset`: pods,
		"max_event_bytes must":  settings("beats", `{"max_event_bytes":0}`),
	} {
		if _, err := New(s); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
