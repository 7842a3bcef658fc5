package kube

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rs/zerolog"

	"github.com/wasmpipe/wasmpipe/runtime/internal/input/kube/kubetest"
	"github.com/wasmpipe/wasmpipe/runtime/internal/input/tail"
	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/problem"
)

// pipeListener connects in memory, so that the fake clock can run.
type pipeListener chan net.Conn

func (l pipeListener) Accept() (net.Conn, error) {
	if conn, ok := <-l; ok {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (l pipeListener) Close() error {
	close(l)
	return nil
}

func (pipeListener) Addr() net.Addr { return &net.UnixAddr{} }

func (l pipeListener) dial(context.Context, string, string) (net.Conn, error) {
	near, far := net.Pipe()
	l <- far
	return near, nil
}

type cluster struct {
	*kubetest.Server
	t        *testing.T
	config   Config
	client   *Client
	problems problem.List
	cache    *Cache
	stop     func()
	// connections counts those that the server has open.
	connections atomic.Int32
}

func withCluster(t *testing.T, labels, namespaces string, test func(*cluster)) {
	synctest.Test(t, func(t *testing.T) {
		c := &cluster{Server: kubetest.New(), t: t, stop: func() {}}
		c.config = Config{Node: kubetest.Node, StateDir: t.TempDir(), Problems: c.problems.For("main", "kubernetes", zerolog.Nop())}
		c.config.LabelSelector, _ = ParseSelector(labels)
		c.config.NamespaceSelector, _ = ParseSelector(namespaces)
		listener := make(pipeListener)
		server := &http.Server{Handler: c.Server, ConnState: c.countConnection, Protocols: new(http.Protocols)}
		server.Protocols.SetHTTP1(true)
		server.Protocols.SetUnencryptedHTTP2(true)
		go func() { _ = server.Serve(listener) }()
		defer server.Close()
		c.client = newClient(&url.URL{Scheme: "http", Host: "api.invalid"}, nil, nil)
		c.client.http.Transport.(*http.Transport).DialContext = listener.dial
		defer synctest.Wait()
		defer func() { c.stop() }()
		test(c)
	})
}

func (c *cluster) countConnection(_ net.Conn, state http.ConnState) {
	switch state {
	case http.StateNew:
		c.connections.Add(1)
	case http.StateClosed:
		c.connections.Add(-1)
	}
}

// start ends any run before it.
func (c *cluster) start() {
	c.stop()
	c.cache = NewCache(c.config)
	c.stop = c.cache.Start(c.client)
	synctest.Wait()
}

func pod(name, app string) kubetest.Object {
	return kubetest.Object{Namespace: "shop", Name: name, UID: "u-" + name, Labels: map[string]string{"app": app}}
}

func logOf(o kubetest.Object) LogFile {
	return LogFile{Pod: PodID{o.Namespace, o.Name, o.UID}, Container: "app"}
}

// expect takes "hold", "discard", "bare", or the label app of lines that are read.
func (c *cluster) expect(o kubetest.Object, want string) {
	c.t.Helper()
	synctest.Wait()
	verdict, fields := c.cache.Judge(logOf(o))
	got := map[tail.Verdict]string{tail.Hold: "hold", tail.Discard: "discard", tail.Read: "bare"}[verdict]
	if fields != nil && fields.Value().Get("labels").Exists() {
		got = fields.Value().Get("labels").Get("app").Text()
	}
	if got != want {
		c.t.Fatalf("%s: got %q, want %q", o.Name, got, want)
	}
}

// expectProblem takes part of the cause, or nothing if all is well.
func (c *cluster) expectProblem(cause string) {
	c.t.Helper()
	synctest.Wait()
	got := c.problems.Current()
	if (len(got) == 0) != (cause == "") || len(got) > 0 && (got[0].Kind != unreachable || !strings.Contains(got[0].Cause, cause)) {
		c.t.Fatalf("the problems are %+v, want %q", got, cause)
	}
}

func TestFieldsAreSharedUntilTheyChange(t *testing.T) {
	withCluster(t, "", "", func(c *cluster) {
		web := pod("web", "a")
		c.Put(web)
		c.start()
		_, first := c.cache.Judge(logOf(web))
		const want = `{"namespace":"shop","pod":"web","pod_uid":"u-web","container":"app","image":"registry.example/web:1","node":"node-1","labels":{"app":"a"}}`
		if got := string(first.Value().AppendJSON(nil)); got != want {
			t.Errorf("got %s", got)
		}
		web.Annotations = map[string]string{"not": "asked for"}
		c.Put(web)
		time.Sleep(10 * watchTime)
		if _, again := c.cache.Judge(logOf(web)); again != first {
			t.Error("the fields were built again")
		}
		c.Put(pod("web", "b"))
		c.expect(web, "b")
		if c.Lists("pods") != 1 || c.Lists("namespaces") != 0 {
			t.Errorf("%d lists of pods and %d of namespaces", c.Lists("pods"), c.Lists("namespaces"))
		}
	})
}

func TestPodsAreKnownByTheirFolders(t *testing.T) {
	withCluster(t, "app", "", func(c *cluster) {
		static, elsewhere, namesake := pod("etcd", "etcd"), pod("far", "far"), pod("web", "second")
		static.Annotations = map[string]string{mirrorAnnotation: "hash"}
		elsewhere.Node = "node-2"
		namesake.UID = "later"
		c.Expire(static, elsewhere, namesake, pod("web", "first"))
		c.Set(kubetest.Settings{PageSize: 1})
		c.start()
		static.UID = "hash"
		c.expect(static, "etcd")
		c.expect(elsewhere, "hold")
		c.expect(pod("web", ""), "first")
		c.expect(namesake, "second")
	})
}

func TestANewPodWaitsBriefly(t *testing.T) {
	withCluster(t, "", "", func(c *cluster) {
		c.start()
		prompt, late := pod("prompt", "a"), pod("late", "b")
		c.expect(prompt, "hold")
		c.expect(late, "hold")
		<-c.cache.Changed()
		c.Put(prompt)
		<-c.cache.Changed()
		c.expect(prompt, "a")
		time.Sleep(newPodWait)
		c.expect(late, "bare")
		c.Put(late)
		c.expect(late, "b")
	})
}

func TestSelectorsFollowLabels(t *testing.T) {
	withCluster(t, "app!=off", "logs=on", func(c *cluster) {
		web := pod("web", "a")
		c.Put(web)
		c.start()
		time.Sleep(time.Hour)
		c.expect(web, "hold")
		c.Put(kubetest.Object{Name: "shop"})
		c.expect(web, "discard")
		c.expect(pod("unknown", ""), "discard")
		c.Put(kubetest.Object{Name: "shop", Labels: map[string]string{"logs": "on"}})
		c.expect(web, "a")
		c.Put(pod("web", "off"))
		c.expect(web, "discard")
	})
}

func TestAnOutage(t *testing.T) {
	for selector, meanwhile := range map[string]string{"": "bare", "app": "hold"} {
		withCluster(t, selector, "", func(c *cluster) {
			old, fresh := pod("old", "a"), pod("fresh", "b")
			c.Put(old)
			c.Set(kubetest.Settings{Status: http.StatusForbidden})
			c.start()
			c.expectProblem("listing pods at http://api.invalid: the server answered 403 Forbidden: the mock says no")
			c.expect(old, meanwhile)
			c.Set(kubetest.Settings{})
			time.Sleep(maxPause)
			c.expectProblem("")

			c.Set(kubetest.Settings{Status: http.StatusServiceUnavailable})
			time.Sleep(time.Hour)
			c.Put(fresh)
			c.expectProblem("503")
			c.expect(old, "a")
			c.expect(fresh, meanwhile)
			c.Set(kubetest.Settings{})
			time.Sleep(maxPause)
			c.expectProblem("")
			c.expect(fresh, "b")
		})
	}
}

func TestASilentServerIsNoticed(t *testing.T) {
	withCluster(t, "", "", func(c *cluster) {
		web := pod("web", "a")
		c.start()
		c.Set(kubetest.Settings{IsSilent: true})
		c.Put(web)
		time.Sleep(watchTime + watchSlack)
		c.expectProblem("gone silent")
		c.Set(kubetest.Settings{})
		time.Sleep(maxPause)
		c.expectProblem("")
		c.expect(web, "a")

		c.Set(kubetest.Settings{IsSilent: true})
		c.start()
		c.expect(web, "hold")
		time.Sleep(firstListWait)
		c.expect(web, "bare")
	})
}

func TestAnExpiredWatchListsAgain(t *testing.T) {
	withCluster(t, "", "", func(c *cluster) {
		c.Expire(pod("web", "a"), pod("gone", "g"))
		c.start()
		c.Expire(pod("web", "b"))
		c.expectProblem("")
		time.Sleep(minPause)
		c.expect(pod("web", ""), "b")
		c.expect(pod("gone", ""), "g")
	})
}

func TestADeletedPodIsKeptWhileItHasFiles(t *testing.T) {
	withCluster(t, "app", "!off", func(c *cluster) {
		web, namespace := pod("web", "a"), kubetest.Object{Name: "shop"}
		hasFiles := map[PodID]bool{logOf(web).Pod: true}
		c.Expire(web, namespace)
		c.start()
		c.cache.Retain(hasFiles)
		c.Delete(web)
		c.Delete(namespace)
		for n := range 2 * maxDeleted {
			c.Delete(pod(fmt.Sprint(n), "brief"))
		}
		time.Sleep(time.Hour)
		if n := len(c.cache.pods.entries); n != maxDeleted+1 {
			t.Errorf("%d pods are kept while nothing looks for files", n)
		}
		c.cache.Retain(hasFiles)
		c.expect(web, "a")
		c.start()
		c.expect(web, "a")
		time.Sleep(deletedWait)
		c.cache.Retain(nil)
		if n := len(c.cache.pods.entries) + len(c.cache.namespaces.entries) + len(c.cache.readers); n != 0 {
			t.Errorf("%d things are still kept", n)
		}
		c.start()
		c.expect(web, "hold")
	})
}

func TestSavedPodsThatCannotBeUsedAreIgnored(t *testing.T) {
	for _, text := range []string{"{", `{"version":1,"pods":[null]}`, `{"version":2,"pods":[{"namespace":"shop","name":"web","uid":"u-web"}]}`} {
		withCluster(t, "app", "", func(c *cluster) {
			writeFile(t, c.config.StateDir, savedName, text)
			c.start()
			c.expect(pod("web", ""), "hold")
		})
	}
}

func TestARestartInAnOutageUsesTheSavedPods(t *testing.T) {
	withCluster(t, "app!=off", "!off", func(c *cluster) {
		web, off := pod("web", "a"), pod("off", "off")
		c.Expire(web, off, kubetest.Object{Name: "shop"})
		c.start()
		c.cache.Retain(map[PodID]bool{logOf(web).Pod: true, logOf(off).Pod: true})

		c.Set(kubetest.Settings{IsSilent: true})
		c.start()
		c.expect(web, "hold")
		time.Sleep(firstListWait)
		c.expect(web, "a")

		c.Set(kubetest.Settings{Status: http.StatusServiceUnavailable})
		c.start()
		c.expect(web, "a")
		c.expect(off, "hold")
		c.Put(pod("web", "b"))
		c.Set(kubetest.Settings{})
		time.Sleep(maxPause)
		c.expect(web, "b")
		c.expect(off, "discard")
	})
}

// The client pings, so a connection that a reload left open would never end by itself.
func TestAStopLeavesNoConnectionOverHTTP2(t *testing.T) {
	for _, settings := range []kubetest.Settings{{}, {IsSilent: true}} {
		withCluster(t, "", "team", func(c *cluster) {
			protocols := new(http.Protocols)
			protocols.SetUnencryptedHTTP2(true)
			c.client.http.Transport.(*http.Transport).Protocols = protocols
			c.Set(settings)
			for range 50 {
				c.start()
				if c.connections.Load() == 0 {
					t.Fatal("the cache did not connect")
				}
				c.stop()
				time.Sleep(5 * time.Minute)
				if open := c.connections.Load(); open != 0 {
					t.Fatalf("%+v: %d connections are open", settings, open)
				}
			}
		})
	}
}
