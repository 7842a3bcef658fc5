//go:build integration && linux

package integration

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/test/internal/apptest"
)

// agent is wasmpipe as the DaemonSet runs it: with its service account, and so with its role.
type agent struct {
	*apptest.Process
	t        *testing.T
	pipeline *apptest.Pipeline
}

func (n *kubeNode) startAgent(port int, token, options string) *agent {
	pipeline := app.Pipeline(n.t, fmt.Sprintf(`
	pipeline "main" {
		input "kubernetes" {
			path                = %q
			service_account_dir = "."
			%s
		}
		output "stdout" { codec = "json_lines" }
	}`, n.logs, options))
	pipeline.Env = []string{
		"KUBERNETES_SERVICE_HOST=127.0.0.1", "KUBERNETES_SERVICE_PORT=" + strconv.Itoa(port),
		"NODE_NAME=" + n.name, "POD_NAME=agent", "POD_NAMESPACE=wasmpipe",
	}
	authority, err := n.authority()
	must(n.t, err)
	pipeline.WriteFile("ca.crt", string(authority))
	pipeline.WriteFile("token", token)
	return &agent{pipeline.Start(), n.t, pipeline}
}

// metadataOf waits for a line, and returns its [kubernetes].
func (a *agent) metadataOf(message string) any {
	a.t.Helper()
	a.WaitUntil(message, func() bool { return strings.Contains(a.Stdout(), strconv.Quote(message)) })
	for _, e := range a.WaitForEvents(1) {
		if e["message"] == message {
			return e["kubernetes"]
		}
	}
	return nil
}

// awaitLabel has a pod write until a line comes with the label.
func (a *agent) awaitLabel(p *pod, label, value string) {
	a.t.Helper()
	a.WaitUntil(label+"="+value, func() bool {
		time.Sleep(100 * time.Millisecond)
		return member(a.metadataOf(p.write(1)), "labels", label) == value
	})
}

func (a *agent) awaitUnreachable(want bool) {
	a.t.Helper()
	a.WaitUntil(fmt.Sprint("kubernetes_unreachable to be ", want), func() bool {
		response, err := http.Get("http://" + a.API() + "/_health_report")
		must(a.t, err)
		defer response.Body.Close()
		report, err := io.ReadAll(response.Body)
		must(a.t, err)
		return strings.Contains(string(report), "kubernetes_unreachable") == want
	})
}

// wantExactly stops the agent, which must have given each line of these pods once, and no other.
func (a *agent) wantExactly(pods ...*pod) {
	a.t.Helper()
	for _, p := range pods {
		for i := 1; i <= p.written; i++ {
			message := strconv.Quote(fmt.Sprint(p.name, " ", i))
			a.WaitUntil(message, func() bool { return strings.Contains(a.Stdout(), message) })
		}
	}
	a.Signal(syscall.SIGTERM)
	got, want := map[any]int{}, map[any]int{}
	for _, e := range a.Wait().Want(0).Events() {
		got[member(e["kubernetes"], "pod")]++
	}
	for _, p := range pods {
		want[p.name] = p.written
	}
	if !reflect.DeepEqual(got, want) {
		a.t.Errorf("lines by pod: got %v, want %v", got, want)
	}
}

func relabel(labels object) object { return object{"metadata": object{"labels": labels}} }

func TestKubernetes(t *testing.T) {
	// Without the cache, compacting etcd expires a watch. The restart brings the cache, as real clusters have it.
	c := startCluster(t, "--watch-cache=false")
	for _, o := range manifests(t) {
		c.create(o)
	}
	c.create(coreObject("ServiceAccount", "wasmpipe", "default"))
	c.createNamespace("shop", object{"logs": "on"})
	c.createNamespace("lab", nil)

	t.Run("the workloads' pods are admitted", func(t *testing.T) { testPodsAreAdmitted(c.in(t)) })
	t.Run("the role allows no more", func(t *testing.T) { testRoleAllowsNoMore(c.in(t)) })
	t.Run("selectors", func(t *testing.T) { testSelectors(c.in(t)) })
	testAgentOutlastsChanges(c)
}

// in returns the cluster for a subtest.
func (c cluster) in(t *testing.T) *cluster {
	c.t = t
	return &c
}

// No controller makes the pods of the DaemonSet and the StatefulSet here, so this does.
func testPodsAreAdmitted(c *cluster) {
	c.createNamespace("restricted", object{"pod-security.kubernetes.io/enforce": "restricted"})
	namespaces := map[any]string{"DaemonSet": "wasmpipe", "StatefulSet": "restricted"}
	for _, o := range manifests(c.t) {
		namespace, isWorkload := namespaces[o["kind"]]
		if !isWorkload {
			continue
		}
		delete(namespaces, o["kind"])
		spec := member(o, "spec", "template", "spec").(object)
		if o["kind"] == "StatefulSet" {
			spec["volumes"] = append(spec["volumes"].([]any), object{"name": "state", "persistentVolumeClaim": object{"claimName": "state"}})
		}
		p := coreObject("Pod", namespace, "from-template")
		p["spec"] = spec
		c.create(p)
	}
	if len(namespaces) > 0 {
		c.t.Errorf("the manifests lack %v", namespaces)
	}
}

func testRoleAllowsNoMore(c *cluster) {
	token := c.issueToken("probing")
	for _, path := range []string{"/api/v1/secrets", "/api/v1/namespaces", "/api/v1/nodes", "/api/v1/namespaces/wasmpipe/pods/from-template/log"} {
		if status, answer, err := c.try(token, "GET", path, nil); status != http.StatusForbidden {
			c.t.Errorf("%s: %v %d %s", path, err, status, answer)
		}
	}
}

func testSelectors(c *cluster) {
	node := &kubeNode{c, "node-2", c.t.TempDir()}
	wanted := node.startPod("shop", "wanted", object{"tier": "web"})
	node.startPod("shop", "batch", object{"tier": "batch"}).write(5)
	node.startPod("lab", "trial", object{"tier": "web"}).write(5)
	wanted.write(5)
	a := node.startAgent(c.port, c.issueToken("selecting"), `label_selector = "tier in (web, db)"`+"\n"+`namespace_selector = "logs=on"`)

	// The role does not yet allow namespaces, so no pod can be judged.
	a.awaitUnreachable(true)
	wanted.rotate()
	wanted.write(5)
	if out := a.Stdout(); out != "" {
		c.t.Errorf("lines came before they could be judged: %s", out)
	}
	role := "/apis/rbac.authorization.k8s.io/v1/clusterroles/wasmpipe-agent"
	allow := func(resources ...string) {
		c.do("PATCH", role, object{"rules": []object{{"apiGroups": []string{""}, "resources": resources, "verbs": []string{"list", "watch"}}}})
	}
	allow("pods", "namespaces")
	a.awaitUnreachable(false)
	a.wantExactly(wanted)
	allow("pods")
}

func testAgentOutlastsChanges(c *cluster) {
	t := c.t
	node := &kubeNode{c, "node-1", t.TempDir()}
	web := node.startPod("shop", "web", object{"app.kubernetes.io/name": "web", "release": "1"})
	legacy := node.startDockerPod("shop", "legacy", object{"release": "1"})
	node.startPod("wasmpipe", "agent", nil).write(5)
	web.write(20)
	network := newLink(t, c.port)
	a := node.startAgent(network.port, c.issueToken("first"), "annotations = true")

	metadata := a.metadataOf("web 1").(object)
	for key, want := range (object{
		"namespace": "shop", "pod": "web", "container": "app", "image": "example.org/web:1", "node": "node-1",
		"labels": object{"app.kubernetes.io/name": "web", "release": "1"}, "annotations": object{"example.org/owner": "team web"},
	}) {
		if !reflect.DeepEqual(metadata[key], want) {
			t.Errorf("[kubernetes][%s] is %v, not %v", key, metadata[key], want)
		}
	}

	t.Log("rotation")
	for range 4 {
		for _, p := range []*pod{web, legacy} {
			a.metadataOf(p.write(1))
			p.write(50)
			p.rotate()
		}
	}

	t.Log("a label change")
	c.do("PATCH", web.path(), relabel(object{"release": "2"}))
	a.awaitLabel(web, "release", "2")

	t.Log("a new pod, and its deletion")
	brief := node.startPod("lab", "brief", object{"release": "1"})
	if got := a.metadataOf(brief.write(1)); member(got, "labels", "release") != "1" {
		t.Errorf("a new pod's first line has %v", got)
	}
	c.do("DELETE", brief.path()+"?gracePeriodSeconds=0", nil)
	// One watch brings both changes, so the second shows that the first has come.
	c.do("PATCH", web.path(), relabel(object{"release": "3"}))
	a.awaitLabel(web, "release", "3")
	last := brief.write(5)
	must(t, os.RemoveAll(filepath.Dir(filepath.Dir(brief.log.Name()))))
	if got := a.metadataOf(last); member(got, "labels", "release") != "1" || member(got, "image") != "example.org/brief:1" {
		t.Errorf("a deleted pod's last line has %v", got)
	}

	t.Log("an expired watch")
	listings := c.podListings()
	network.setCut(true)
	a.awaitUnreachable(true)
	unknown := node.startPod("lab", "unknown", object{"release": "1"})
	if got := a.metadataOf(unknown.write(1)); member(got, "namespace") != "lab" || member(got, "container") != "app" || member(got, "labels") != nil {
		t.Errorf("a pod that only its path tells of has %v", got)
	}
	c.do("PATCH", web.path(), relabel(object{"release": "4"}))
	c.forgetHistory()
	network.setCut(false)
	a.awaitLabel(web, "release", "4")
	a.awaitLabel(unknown, "release", "1")
	a.awaitUnreachable(false)
	if c.podListings() == listings {
		t.Error("the pods were not listed again")
	}

	t.Log("a restart of the server, which no longer takes the first token")
	a.pipeline.WriteFile("token", c.issueToken("second"))
	c.do("DELETE", "/api/v1/namespaces/wasmpipe/secrets/first", nil)
	c.kill()
	a.awaitUnreachable(true)
	web.rotate()
	if got := a.metadataOf(web.write(5)); member(got, "labels", "release") != "4" {
		t.Errorf("while the server is down, a known pod has %v", got)
	}
	c.start()
	c.do("PATCH", legacy.path(), relabel(object{"release": "5"}))
	a.awaitLabel(legacy, "release", "5")
	a.awaitUnreachable(false)
	a.wantExactly(web, legacy, brief, unknown)
}

func TestThePipelinesInTheManifestsPassTheirTests(t *testing.T) {
	tested := 0
	for _, o := range manifests(t) {
		files, _ := o["data"].(object)
		for _, text := range files {
			pipeline := app.Pipeline(t, text.(string))
			app.Command(t, "test", pipeline.File).Want(0)
			tested++
		}
	}
	if tested != 2 {
		t.Errorf("%d pipelines were tested", tested)
	}
}
