//go:build integration && linux

package integration

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"
)

const adminToken = "the-administrator"

type object = map[string]any

// cluster is a real API server and its etcd. It has no kubelet and no controllers.
type cluster struct {
	t          *testing.T
	bin        string
	server     *daemon
	etcd, port int
}

func startCluster(t *testing.T, flags ...string) *cluster {
	ports := freePorts(t, 3)
	c := &cluster{t: t, bin: filepath.Join(install(t, "conda", "kubernetes-server=1.34", "etcd"), "bin"), etcd: ports[0], port: ports[1]}
	clients, peers := loopbackURL(c.etcd), loopbackURL(ports[2])
	isHealthy := func() bool {
		response, err := http.Get(clients + "/health")
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	}
	newDaemon(t).start(isHealthy, nil, filepath.Join(c.bin, "etcd"), "--data-dir=data",
		"--listen-client-urls="+clients, "--advertise-client-urls="+clients,
		"--listen-peer-urls="+peers, "--initial-advertise-peer-urls="+peers, "--initial-cluster=default="+peers)

	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	der, err := x509.MarshalECPrivateKey(key)
	must(t, err)
	c.server = newDaemon(t)
	c.server.writeFile("signing.key", string(pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: der})))
	c.server.writeFile("tokens.csv", adminToken+",admin,1,system:masters\n")
	c.start(flags...)
	return c
}

func loopbackURL(port int) string { return fmt.Sprintf("http://127.0.0.1:%d", port) }

func (c *cluster) start(flags ...string) {
	isReady := func() bool {
		status, _, _ := c.try(adminToken, "GET", "/readyz", nil)
		return status == http.StatusOK
	}
	c.server.start(isReady, nil, append([]string{
		filepath.Join(c.bin, "kube-apiserver"), "--etcd-servers=" + loopbackURL(c.etcd), "--cert-dir=certs",
		"--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--secure-port=" + strconv.Itoa(c.port), "--endpoint-reconciler-type=none",
		"--authorization-mode=RBAC", "--token-auth-file=tokens.csv", "--service-cluster-ip-range=10.96.0.0/24",
		"--service-account-issuer=wasmpipe-test", "--service-account-key-file=signing.key", "--service-account-signing-key-file=signing.key",
	}, flags...)...)
}

func (c *cluster) kill() { c.server.stop(syscall.SIGKILL) }

// authority returns the server's own certificates, which it makes at its first start.
func (c *cluster) authority() ([]byte, error) {
	return os.ReadFile(c.server.path("certs/apiserver.crt"))
}

func (c *cluster) try(token, method, path string, body any) (status int, answer []byte, _ error) {
	authority, err := c.authority()
	if err != nil {
		return 0, nil, err
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(authority)
	var content bytes.Buffer
	if body != nil {
		must(c.t, json.NewEncoder(&content).Encode(body))
	}
	request, err := http.NewRequest(method, fmt.Sprintf("https://127.0.0.1:%d%s", c.port, path), &content)
	must(c.t, err)
	request.Header.Set("Authorization", "Bearer "+token)
	request.Header.Set("Content-Type", "application/json")
	if method == "PATCH" {
		request.Header.Set("Content-Type", "application/merge-patch+json")
	}
	client := http.Client{Timeout: time.Minute, Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: true}}
	response, err := client.Do(request)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	answer, err = io.ReadAll(response.Body)
	return response.StatusCode, answer, err
}

// do makes a request as the administrator, which must succeed.
func (c *cluster) do(method, path string, body any) []byte {
	c.t.Helper()
	status, answer, err := c.try(adminToken, method, path, body)
	if err != nil || status >= 300 {
		c.t.Fatalf("%s %s: %v %d %s", method, path, err, status, answer)
	}
	return answer
}

// member returns what is at a path of keys, or nil.
func member(value any, path ...string) any {
	for _, key := range path {
		parent, _ := value.(object)
		value = parent[key]
	}
	return value
}

// create makes an object, of which the server must know every field, and returns it as stored.
func (c *cluster) create(o object) (stored object) {
	c.t.Helper()
	path := "/apis/" + o["apiVersion"].(string)
	if o["apiVersion"] == "v1" {
		path = "/api/v1"
	}
	if namespace, ok := member(o, "metadata", "namespace").(string); ok {
		path += "/namespaces/" + namespace
	}
	path += "/" + strings.ToLower(o["kind"].(string)) + "s?fieldValidation=Strict"
	must(c.t, json.Unmarshal(c.do("POST", path, o), &stored))
	return stored
}

func coreObject(kind, namespace, name string) object {
	return object{"apiVersion": "v1", "kind": kind, "metadata": object{"namespace": namespace, "name": name}}
}

// createNamespace also makes its default service account, as a controller would.
func (c *cluster) createNamespace(name string, labels object) {
	c.create(object{"apiVersion": "v1", "kind": "Namespace", "metadata": object{"name": name, "labels": labels}})
	c.create(coreObject("ServiceAccount", name, "default"))
}

// manifests returns the project's objects, in the order in which kubectl applies their folder.
func manifests(t *testing.T) (objects []object) {
	files, err := filepath.Glob(app.Path("packaging/kubernetes/*.yaml"))
	must(t, err)
	for _, file := range files {
		text, err := os.ReadFile(file)
		must(t, err)
		for documents := yaml.NewDecoder(bytes.NewReader(text)); ; {
			var o object
			err := documents.Decode(&o)
			if errors.Is(err, io.EOF) {
				break
			}
			must(t, err)
			objects = append(objects, o)
		}
	}
	return objects
}

// issueToken returns a token of the agent's account that lasts only as long as a new secret of that name.
func (c *cluster) issueToken(secret string) string {
	c.create(coreObject("Secret", "wasmpipe", secret))
	request := object{"spec": object{"boundObjectRef": object{"apiVersion": "v1", "kind": "Secret", "name": secret}}}
	var answer object
	must(c.t, json.Unmarshal(c.do("POST", "/api/v1/namespaces/wasmpipe/serviceaccounts/wasmpipe-agent/token", request), &answer))
	return member(answer, "status", "token").(string)
}

// forgetHistory compacts etcd, so that no watch can go on from before now. The server must have no watch cache.
func (c *cluster) forgetHistory() {
	latest := member(c.create(coreObject("ConfigMap", "wasmpipe", "marker")), "metadata", "resourceVersion").(string)
	compact := exec.Command(filepath.Join(c.bin, "etcdctl"), "--endpoints", loopbackURL(c.etcd), "compact", latest, "--physical")
	if out, err := compact.CombinedOutput(); err != nil {
		c.t.Fatalf("%v: %s", err, out)
	}
}

var podLists = regexp.MustCompile(`(?m)^apiserver_request_total\{code="200".*resource="pods".*scope="cluster".*verb="LIST".*\} (\d+)$`)

// podListings returns how often the server has listed pods across namespaces, since it started.
func (c *cluster) podListings() (count int) {
	for _, match := range podLists.FindAllSubmatch(c.do("GET", "/metrics", nil), -1) {
		n, err := strconv.Atoi(string(match[1]))
		must(c.t, err)
		count += n
	}
	return count
}
