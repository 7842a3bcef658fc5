package kube

import (
	"cmp"
	"context"
	"maps"
	"strings"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/input/tail"
	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/problem"
)

// How long the lines of an unknown pod wait for its metadata, unless the server is known to be down.
const (
	firstListWait = 10 * time.Second
	newPodWait    = 3 * time.Second
)

var unreachable = problem.Kind{
	Code:    "kubernetes_unreachable",
	Summary: "the Kubernetes API cannot be reached or refuses the input, so new pods lack their labels, or wait if a selector must judge them",
	Advice:  "check the API server, the credentials, and the rights to list and watch pods, and namespaces if there is a namespace_selector",
}

// Config says which pods are wanted.
type Config struct {
	Node                             string
	LabelSelector, NamespaceSelector Selector
	Annotations                      bool
	// StateDir must be the caller's alone from Start until its stop.
	StateDir string
	Log      zerolog.Logger
	Problems problem.Reporter
}

// Cache has what the API server says of a node's pods. Its methods belong to one goroutine at a time.
type Cache struct {
	Config
	changed chan struct{}
	readers map[PodID]*podReader

	mu               sync.Mutex
	pods, namespaces table
}

// podReader is what Judge remembers of a pod.
type podReader struct {
	firstAsked time.Time
	isReported bool
	// fields has each container's, as built from pod.
	pod    *description
	fields map[string]*event.Constant
}

// NewCache touches nothing.
func NewCache(config Config) *Cache {
	return &Cache{
		Config: config, changed: make(chan struct{}, 1), readers: map[PodID]*podReader{},
		pods: table{entries: map[PodID]*entry{}}, namespaces: table{entries: map[PodID]*entry{}},
	}
}

// Changed has a signal when a verdict may have changed.
func (c *Cache) Changed() <-chan struct{} { return c.changed }

// Start begins to list and watch. Stop ends that, and saves what the next run needs.
func (c *Cache) Start(client *Client) (stop func()) {
	c.load()
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	pods := c.newWatcher(client, "pods", &c.pods, func(o *apiObject) *description { return describePod(o, c.Annotations) })
	pods.fieldSelector = "spec.nodeName=" + strings.NewReplacer(`\`, `\\`, ",", `\,`, "=", `\=`).Replace(c.Node)
	running.Go(func() { pods.run(ctx) })
	if len(c.NamespaceSelector) > 0 {
		running.Go(func() { c.newWatcher(client, "namespaces", &c.namespaces, describeNamespace).run(ctx) })
	}
	return func() {
		cancel()
		running.Wait()
		client.http.CloseIdleConnections()
		c.save()
	}
}

func (c *Cache) newWatcher(client *Client, resource string, t *table, describe func(*apiObject) *description) *watcher {
	return &watcher{
		client: client, resource: resource, describe: describe,
		replace: func(all []*description) { c.change(func() { t.replace(all) }) },
		update:  func(d *description, isDeleted bool) { c.change(func() { t.update(d, isDeleted) }) },
		report:  func(err error) { c.change(func() { c.report(t, err) }) },
	}
}

func (c *Cache) change(apply func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	apply()
	select {
	case c.changed <- struct{}{}:
	default:
	}
}

func (c *Cache) report(t *table, err error) {
	t.failure = err
	if failure := cmp.Or(c.pods.failure, c.namespaces.failure); failure != nil {
		c.Problems.Raise(unreachable, failure.Error())
	} else {
		c.Problems.Clear(unreachable)
	}
}

// Judge says what becomes of a file's next lines. If they are to be read, it returns
// their [kubernetes], which is the same for a container until its metadata changes.
func (c *Cache) Judge(file LogFile) (tail.Verdict, *event.Constant) {
	r := c.readers[file.Pod]
	if r == nil {
		r = &podReader{firstAsked: time.Now(), fields: map[string]*event.Constant{}}
		c.readers[file.Pod] = r
	}
	verdict, pod := c.judge(file.Pod, r)
	if verdict != tail.Read {
		return verdict, nil
	}
	if r.pod != pod {
		r.pod = pod
		clear(r.fields)
	}
	if r.fields[file.Container] == nil {
		r.fields[file.Container] = newFields(file, c.Node, pod, c.Annotations)
	}
	return verdict, r.fields[file.Container]
}

func (c *Cache) judge(id PodID, r *podReader) (tail.Verdict, *description) {
	c.mu.Lock()
	defer c.mu.Unlock()
	waited := time.Since(r.firstAsked)
	pod := c.pods.get(id, waited)
	namespace := c.namespaces.get(PodID{Name: id.Namespace}, waited)
	isPodOut := pod != nil && !c.LabelSelector.Matches(pod.Labels)
	isNamespaceOut := namespace != nil && !c.NamespaceSelector.Matches(namespace.Labels)
	if isPodOut && c.pods.hasListed || isNamespaceOut && c.namespaces.hasListed {
		return tail.Discard, nil
	}
	if isPodOut || isNamespaceOut {
		return tail.Hold, nil // saved labels may be long out of date, and a discard is for good
	}
	isUnjudged := pod == nil && len(c.LabelSelector) > 0 || namespace == nil && len(c.NamespaceSelector) > 0
	if pod == nil && c.pods.failure == nil {
		if waited < newPodWait || !c.pods.hasListed && waited < firstListWait {
			return tail.Hold, nil
		}
		if c.pods.hasListed && !r.isReported {
			r.isReported = true
			c.reportUnknown(id, isUnjudged)
		}
	}
	if isUnjudged {
		return tail.Hold, nil
	}
	return tail.Read, pod
}

func (c *Cache) reportUnknown(id PodID, isHeld bool) {
	result := "its lines have only what their path tells"
	if isHeld {
		result = "a selector cannot judge it and its lines wait in their files"
	}
	c.Log.Warn().Str("namespace", id.Namespace).Str("pod", id.Name).Str("node", c.Node).
		Msg("The API server has no such pod on this node, so " + result + "; if it is running, check the option node")
}

// Retain says which pods have files. The others are forgotten soon after they are deleted.
func (c *Cache) Retain(pods map[PodID]bool) {
	maps.DeleteFunc(c.readers, func(id PodID, _ *podReader) bool { return !pods[id] })
	namespaces := map[PodID]bool{}
	for id := range pods {
		namespaces[PodID{Name: id.Namespace}] = true
	}
	c.mu.Lock()
	c.pods.retain(pods)
	c.namespaces.retain(namespaces)
	c.mu.Unlock()
	c.save()
}
