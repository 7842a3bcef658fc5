package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/wasmpipe/wasmpipe/runtime/internal/input/kube/kubetest"
	"github.com/wasmpipe/wasmpipe/runtime/test/internal/apptest"
)

var webPod = kubetest.Object{
	Namespace: "shop", Name: "web", UID: "u1",
	Labels: map[string]string{"app.kubernetes.io/name": "web"}, Annotations: map[string]string{"note": "<a & \"b\">"},
}

const webFields = `{"annotations":{"note":"<a & \"b\">"},"container":"app","image":"registry.example/web:1",` +
	`"labels":{"app.kubernetes.io/name":"web"},"namespace":"shop","node":"node-1","pod":"web","pod_uid":"u1"}`

func podPipeline(t *testing.T, server *kubetest.Server, options, rest string) *apptest.Pipeline {
	p := app.Pipeline(t, fmt.Sprintf(`pipeline "main" {
		input "kubernetes" {
			path        = "pods"
			kubeconfig  = "kubeconfig"
			annotations = true
			%s
		}
		%s
		output "stdout" { codec = "json_lines" }
	}`, options, rest))
	p.Env = []string{"NODE_NAME=" + kubetest.Node, "POD_NAMESPACE=logging", "POD_NAME=self"}
	p.WriteFile("kubeconfig", server.Listen(t))
	return p
}

func addPodLine(t *testing.T, p *apptest.Pipeline, pod kubetest.Object, text string) {
	t.Helper()
	dir := filepath.Join(p.Dir, "pods", pod.Folder(), "app")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	file, err := os.OpenFile(filepath.Join(dir, "0.log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if _, err := fmt.Fprintln(file, "2026-01-02T03:04:05.123456789Z stdout F", text); err != nil {
		t.Fatal(err)
	}
}

func wantWebFields(t *testing.T, e apptest.Event) {
	t.Helper()
	got, _ := e["kubernetes"].(map[string]any)
	if want := apptest.ParseEvents(t, webFields+"\n")[0]; apptest.Event(got).String() != want.String() {
		t.Errorf("got %s, want [kubernetes] to be %s", e, want)
	}
}

func TestPodMetadataCannotBeForgedAndEditsStayWithTheirEvent(t *testing.T) {
	for _, queue := range []string{"memory", "persisted"} {
		p := podPipeline(t, kubetest.New(webPod), "codec = \"json_lines\"\nadd_field = { from = \"%{[kubernetes][pod]}\" }", fmt.Sprintf(`
			queue { type = %q }
			filter "mutate" {
				when         = event.n == 1
				remove_field = ["[kubernetes][labels][app.kubernetes.io/name]"]
			}`, queue))
		addPodLine(t, p, kubetest.Object{Namespace: "logging", Name: "self", UID: "u0"}, `{"n":0}`)
		addPodLine(t, p, webPod, `{"n":1}`)
		addPodLine(t, p, webPod, `{"n":2,"kubernetes":{"namespace":"kube-system"}}`)
		process := p.Start()
		process.WaitForEvents(2)
		process.Signal(syscall.SIGTERM)
		events := process.Wait().Want(0).Events()
		if len(events) != 2 || !strings.Contains(events[0].String(), `"labels":{}`) {
			t.Fatalf("%s queue: %s", queue, events)
		}
		wantWebFields(t, events[1])
		if got := events[1].Without("kubernetes", "@timestamp").String(); got != `{"_kubernetes":{"namespace":"kube-system"},"from":"web","n":2,"stream":"stdout"}` {
			t.Errorf("%s queue: %s", queue, got)
		}
	}
}

func TestAPodThatIsDeletedBetweenRunsKeepsItsMetadata(t *testing.T) {
	server := kubetest.New(webPod)
	p := podPipeline(t, server, `label_selector = "app.kubernetes.io/name=web"`, "")
	for _, line := range []string{"first", "last"} {
		addPodLine(t, p, webPod, line)
		process := p.Start()
		process.WaitForEvents(1)
		process.Signal(syscall.SIGTERM)
		events := process.Wait().Want(0).Events()
		if len(events) != 1 || events[0]["message"] != line {
			t.Fatalf("got %s, want %s", events, line)
		}
		wantWebFields(t, events[0])
		server.Delete(webPod)
	}
}

func TestAReloadOfTheKubernetesInputGoesOnWhereItWas(t *testing.T) {
	p := podPipeline(t, kubetest.New(webPod), `tags = ["before"]`, `output "file" {
		path = "obstacle/out"
		retry {
			`+parkAtOnce+`
		}
	}`)
	p.WriteFile("obstacle", "")
	addPodLine(t, p, webPod, "one")
	process := p.Start()
	process.WaitForEvents(1)
	reload(p, process, strings.Replace(p.ReadFile(filepath.Base(p.File)), "before", "after", 1), "Reloaded")
	addPodLine(t, p, webPod, "two")
	process.WaitForEvents(2)
	process.Signal(syscall.SIGTERM)
	events := process.Wait().Want(0).Events()
	letters := dlqCommand(t, p, "list").Events()
	if len(events) != 2 || fmt.Sprint(events[1]["message"], events[1]["tags"]) != "two[after]" || len(letters) != 2 {
		t.Fatalf("events %s, letters %s", events, letters)
	}
	wantWebFields(t, events[1])
	wantWebFields(t, letters[0]["event"].(map[string]any))
}

func TestCheckAndTestNeedNoCluster(t *testing.T) {
	server := kubetest.New(webPod)
	p := podPipeline(t, server, "", "")
	p.Env = []string{"NODE_NAME="}
	name := filepath.Base(p.File)
	p.WriteFile(name, p.ReadFile(name)+`
		test "a line" {
			input  = ["2026-01-02T03:04:05Z stderr F hello"]
			expect = [{ message = "hello", stream = "stderr" }]
		}`)
	p.Command("check", p.File).Want(0)
	p.Command("test", p.File).Want(0)
	if n := server.Lists("pods"); n > 0 {
		t.Errorf("the pods were listed %d times", n)
	}
}
