package kube

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strconv"
	"time"
)

const (
	// watchTime is how long the server is asked to keep a watch. One that outlasts it by watchSlack has gone silent.
	watchTime  = 45 * time.Second
	watchSlack = 10 * time.Second
	// listTimeout is for each page.
	listTimeout = 30 * time.Second
	pageSize    = 500
	// The pause between requests doubles from minPause to maxPause, until a watch lasts that long or ends an outage.
	minPause = 100 * time.Millisecond
	maxPause = 10 * time.Second
)

var errSilent = errors.New("the server has gone silent")

// watcher keeps a copy of one kind of resource up to date. It calls its functions from the goroutine of run.
type watcher struct {
	client        *Client
	resource      string
	fieldSelector string
	describe      func(*apiObject) *description
	// replace is given all that a list has, and update each change after that.
	replace func([]*description)
	update  func(d *description, isDeleted bool)
	// report is given each failure, and nil whenever a watch begins.
	report func(error)

	// version is the resource version that the copy is at, or empty if it needs a list.
	version   string
	hasListed bool
	// isWatching says that the latest try got as far as a watch.
	isWatching bool
}

func (w *watcher) run(ctx context.Context) {
	for pause := minPause; ; pause = min(2*pause, maxPause) {
		began := time.Now()
		wasWatching := w.isWatching
		w.isWatching = false
		err := w.listAndWatch(ctx)
		if ctx.Err() != nil {
			return
		}
		if w.isWatching && (!wasWatching || time.Since(began) >= maxPause) {
			pause = minPause
		}
		if _, isRefusal := errors.AsType[*status](err); isRefusal {
			w.version = ""
		}
		// An expired version is routine, unless even fresh lists keep giving one.
		if err != nil && (!isExpired(err) || pause == maxPause) {
			w.report(err)
			w.client.http.CloseIdleConnections()
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause/2 + rand.N(pause/2)): // the nodes of a cluster must not all come back at once
		}
	}
}

func isExpired(err error) bool {
	refusal, ok := errors.AsType[*status](err)
	return ok && refusal.Code == http.StatusGone
}

// listAndWatch leaves out the list if the last watch can be resumed.
func (w *watcher) listAndWatch(ctx context.Context) error {
	if w.version != "" {
		if err := w.watch(ctx); !isExpired(err) {
			return w.describeFailure("watching", err)
		}
		w.version = ""
	}
	if err := w.list(ctx); err != nil {
		return w.describeFailure("listing", err)
	}
	return w.describeFailure("watching", w.watch(ctx))
}

func (w *watcher) describeFailure(action string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s %s at %s: %w", action, w.resource, w.client.server.Redacted(), err)
}

func (w *watcher) query() url.Values {
	if w.fieldSelector == "" {
		return url.Values{}
	}
	return url.Values{"fieldSelector": {w.fieldSelector}}
}

// page is one answer to a list.
type page struct {
	metadata struct{ ResourceVersion, Continue string }
	items    []*description
}

func (w *watcher) list(ctx context.Context) error {
	query := w.query()
	query.Set("limit", strconv.Itoa(pageSize))
	if !w.hasListed {
		// The server's cache may answer, which spares etcd. Later, that could take the copy back in time.
		query.Set("resourceVersion", "0")
	}
	var all []*description
	for {
		var p page
		if err := w.request(ctx, query, listTimeout, func(d *json.Decoder) error { return w.readPage(d, &p) }); err != nil {
			return err
		}
		all = append(all, p.items...)
		if p.metadata.Continue == "" {
			w.version = p.metadata.ResourceVersion
			break
		}
		query.Del("resourceVersion")
		query.Set("continue", p.metadata.Continue)
	}
	if w.version == "" {
		return errors.New("the answer is not a Kubernetes list")
	}
	w.hasListed = true
	w.replace(all)
	return nil
}

func (w *watcher) request(ctx context.Context, query url.Values, timeout time.Duration, read func(*json.Decoder) error) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	body, err := w.client.get(ctx, w.resource, query)
	if err == nil {
		defer body.Close()
		err = read(json.NewDecoder(body))
	}
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return errSilent
	}
	return err
}

// readPage decodes an item at a time, since a list is many times the size of what is kept of it.
func (w *watcher) readPage(d *json.Decoder, p *page) error {
	if token, err := d.Token(); err != nil || token != json.Delim('{') {
		return errors.Join(errors.New("the answer is not a Kubernetes list"), err)
	}
	for d.More() {
		key, err := d.Token()
		switch {
		case err != nil:
		case key == "metadata":
			err = d.Decode(&p.metadata)
		case key == "items":
			err = w.readItems(d, p)
		default:
			err = d.Decode(new(json.RawMessage))
		}
		if err != nil {
			return err
		}
	}
	_, err := d.Token()
	return err
}

func (w *watcher) readItems(d *json.Decoder, p *page) error {
	if token, err := d.Token(); err != nil || token == nil {
		return err
	}
	for d.More() {
		var o apiObject
		if err := d.Decode(&o); err != nil {
			return err
		}
		p.items = append(p.items, w.describe(&o))
	}
	_, err := d.Token()
	return err
}

// watch returns nil when the server ends it.
func (w *watcher) watch(ctx context.Context) error {
	query := w.query()
	query.Set("watch", "true")
	query.Set("allowWatchBookmarks", "true")
	query.Set("resourceVersion", w.version)
	query.Set("timeoutSeconds", strconv.Itoa(int(watchTime.Seconds())))
	return w.request(ctx, query, watchTime+watchSlack, func(d *json.Decoder) error {
		w.isWatching = true
		w.report(nil)
		for {
			if err := w.readChange(d); errors.Is(err, io.EOF) {
				return nil
			} else if err != nil {
				return err
			}
		}
	})
}

func (w *watcher) readChange(d *json.Decoder) error {
	var change struct {
		Type   string
		Object struct {
			apiObject
			status
		}
	}
	if err := d.Decode(&change); err != nil {
		return err
	}
	switch change.Type {
	case "ERROR":
		return &change.Object.status
	case "ADDED", "MODIFIED", "DELETED":
		w.update(w.describe(&change.Object.apiObject), change.Type == "DELETED")
	}
	w.version = change.Object.Metadata.ResourceVersion
	return nil
}
