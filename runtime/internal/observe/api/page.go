package api

import (
	"cmp"
	"embed"
	"encoding/json"
	"errors"
	"net/http"
	"path"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/diagnose"
	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/monitor"
	"github.com/wasmpipe/wasmpipe/runtime/internal/storage/dlq"
	"github.com/wasmpipe/wasmpipe/runtime/internal/version"
)

//go:embed ui
var pageFiles embed.FS

// pageTypes are not left to package mime, which on Windows takes them from the registry.
var pageTypes = map[string]string{".html": "text/html; charset=utf-8", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}

func page(w http.ResponseWriter, r *http.Request) {
	name := cmp.Or(r.PathValue("file"), "index.html")
	text, err := pageFiles.ReadFile("ui/" + name)
	if err != nil {
		refuse(w, r, http.StatusNotFound, "Not Found")
		return
	}
	setType(w, pageTypes[path.Ext(name)])
	w.Header().Set("Content-Security-Policy", "default-src 'self'; require-trusted-types-for 'script'; frame-ancestors 'none'; base-uri 'none'; form-action 'none'")
	_, _ = w.Write(text) // only a client that has gone makes this fail
}

// pageState is all that the page draws. Its shape is the page's own, and no API.
func (s *Server) pageState(w http.ResponseWriter, r *http.Request) {
	pipelines := []object{}
	for _, p := range s.read("") {
		then, _ := p.past.Before(p.At, DefaultSample)
		v, plugins := p.Since(then), object{}
		for _, in := range v.Inputs {
			plugins[in.ID] = object{"out": v.Rate(in.Out), "blocked": min(v.Concurrency(in.Pushing), 1)}
		}
		for _, stage := range v.Stages {
			plugins[stage.ID] = object{
				"in": v.Rate(stage.In), "out": v.Rate(stage.Out), "share": v.Share(stage.WorkerTime()), "waiting": v.Share(min(stage.Waiting+stage.BackingOff, stage.WorkerTime())),
				"perEvent": stage.Busy.Seconds() / float64(max(stage.In, 1)), "threadsafe": stage.Threadsafe,
			}
		}
		pipelines = append(pipelines, object{
			"name": p.Name, "diagnosis": diagnose.Of(v, s.CPUs), "graph": graphOf(p.source.Definition()), "plugins": plugins, "history": chartPoints(p),
			"in": v.Rate(v.In), "out": v.Rate(v.Out), "workers": p.Workers, "busy": v.Share(v.Busy),
			"queue": object{"type": queueType(p.Queue), "events": p.Queue.Events, "fill": p.QueueFill()}, "letters": p.Letters.Letters,
		})
	}
	reply(w, r, http.StatusOK, object{"host": s.hostname, "version": version.Number, "uptime": time.Since(started).Seconds(), "pipelines": pipelines})
}

func chartPoints(p reading) []object {
	points := []object{}
	for i := 1; i < len(p.past); i++ {
		if age := p.At.Sub(p.past[i].At); age <= monitor.Recent {
			v := p.past[i].Since(p.past[i-1])
			points = append(points, object{"age": age.Seconds(), "in": v.Rate(v.In), "out": v.Rate(v.Out), "backpressure": v.Concurrency(v.Pushing), "busy": v.Share(v.Busy)})
		}
	}
	return points
}

// pageLetters gives the oldest letters, since reaching the newest would read the whole queue.
func (s *Server) pageLetters(w http.ResponseWriter, r *http.Request) {
	const mostLetters, mostBytes = 50, 1 << 20
	name := r.URL.Query().Get("pipeline")
	p := s.pipelineNamed(name)
	if p == nil {
		refuse(w, r, http.StatusNotFound, "Not Found")
		return
	}
	letters, size, arena, enough := []json.RawMessage{}, 0, event.NewArena(), errors.New("enough")
	err := dlq.List(p.DeadLetters().Dir(), func(l dlq.Letter) error {
		line, err := l.AppendJSON(nil, arena, name)
		letters, size = append(letters, line), size+len(line)
		if err == nil && (len(letters) == mostLetters || size > mostBytes) {
			return enough
		}
		return err
	})
	if err != nil && !errors.Is(err, enough) {
		refuse(w, r, http.StatusInternalServerError, err.Error())
		return
	}
	reply(w, r, http.StatusOK, letters)
}
