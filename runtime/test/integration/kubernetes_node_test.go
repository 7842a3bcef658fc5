//go:build integration && linux

package integration

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

// kubeNode stands in for a kubelet and its runtime: it has pods on the server, and writes their logs.
type kubeNode struct {
	*cluster
	name, logs string
}

// pod has one container, "app", whose lines are "NAME 1", "NAME 2" and so on.
type pod struct {
	t               *testing.T
	namespace, name string
	// log is the file that the runtime has open.
	log      *os.File
	isDocker bool
	written  int
	// rotated has the files that the kubelet has rotated, oldest first.
	rotated   []string
	rotations int
}

func (p *pod) path() string { return "/api/v1/namespaces/" + p.namespace + "/pods/" + p.name }

// folder makes a pod on the server, and returns the folder of its container's logs.
func (n *kubeNode) folder(namespace, name string, labels object) string {
	o := coreObject("Pod", namespace, name)
	o["metadata"].(object)["labels"] = labels
	o["metadata"].(object)["annotations"] = object{"example.org/owner": "team " + name}
	o["spec"] = object{"nodeName": n.name, "containers": []object{{"name": "app", "image": "example.org/" + name + ":1"}}}
	uid := member(n.create(o), "metadata", "uid").(string)
	folder := filepath.Join(n.logs, strings.Join([]string{namespace, name, uid}, "_"), "app")
	must(n.t, os.MkdirAll(folder, 0o755))
	return folder
}

func (n *kubeNode) startPod(namespace, name string, labels object) *pod {
	p := &pod{t: n.t, namespace: namespace, name: name}
	p.open(filepath.Join(n.folder(namespace, name, labels), "0.log"))
	return p
}

// startDockerPod has the log in Docker's own folder, with a link to it.
func (n *kubeNode) startDockerPod(namespace, name string, labels object) *pod {
	p := &pod{t: n.t, namespace: namespace, name: name, isDocker: true}
	p.open(filepath.Join(n.t.TempDir(), name+"-json.log"))
	must(n.t, os.Symlink(p.log.Name(), filepath.Join(n.folder(namespace, name, labels), "0.log")))
	return p
}

func (p *pod) open(path string) {
	log, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o640)
	must(p.t, err)
	p.t.Cleanup(func() { log.Close() })
	p.log = log
}

// write logs so many lines, each in two parts, and returns the last.
func (p *pod) write(lines int) (message string) {
	for range lines {
		p.written++
		format := "%[1]s stdout P %[2]s \n%[1]s stdout F %[3]d\n"
		if p.isDocker {
			format = `{"log":"%[2]s ","stream":"stdout","time":"%[1]s"}` + "\n" + `{"log":"%[3]d\n","stream":"stdout","time":"%[1]s"}` + "\n"
		}
		_, err := fmt.Fprintf(p.log, format, time.Now().UTC().Format(time.RFC3339Nano), p.name, p.written)
		must(p.t, err)
	}
	return fmt.Sprint(p.name, " ", p.written)
}

// rotate does as the kubelet does: it compresses the files that it rotated before, and renames
// the log. The runtime writes on to that file until it is told to open the log again.
func (p *pod) rotate() {
	path := p.log.Name()
	if p.isDocker {
		must(p.t, os.Rename(path, path+".1"))
		p.open(path)
		return
	}
	for _, old := range p.rotated {
		p.compress(old)
	}
	p.rotations++
	stamp := time.Now().Add(time.Duration(p.rotations) * time.Second).Format("20060102-150405")
	p.rotated = []string{path + "." + stamp}
	must(p.t, os.Rename(path, p.rotated[0]))
	p.write(3)
	p.open(path)
}

func (p *pod) compress(path string) {
	text, err := os.ReadFile(path)
	must(p.t, err)
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err = w.Write(text)
	must(p.t, err)
	must(p.t, w.Close())
	must(p.t, os.WriteFile(path+".tmp", packed.Bytes(), 0o640))
	must(p.t, os.Rename(path+".tmp", path+".gz"))
	must(p.t, os.Remove(path))
}

// link is the network between a node and the server, which can be cut.
type link struct {
	port int

	mu    sync.Mutex
	isCut bool
	open  []net.Conn
}

func newLink(t *testing.T, to int) *link {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	l := &link{port: listener.Addr().(*net.TCPAddr).Port}
	t.Cleanup(func() {
		listener.Close()
		l.setCut(true)
	})
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			l.connect(near, to)
		}
	}()
	return l
}

func (l *link) connect(near net.Conn, to int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.isCut {
		near.Close()
		return
	}
	far, err := net.Dial("tcp", fmt.Sprintf("127.0.0.1:%d", to))
	if err != nil {
		near.Close()
		return
	}
	l.open = append(l.open, near, far)
	pass := func(to, from net.Conn) {
		_, _ = io.Copy(to, from) // either end may go at any time
		to.Close()
	}
	go pass(near, far)
	go pass(far, near)
}

func (l *link) setCut(isCut bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.isCut = isCut
	for _, conn := range l.open {
		conn.Close()
	}
	l.open = nil
}
