package api

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/tap"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline"
)

// mostTaps bounds the copying that workers can be asked to do.
const mostTaps = 8

// tapPoints returns the plugin to watch in each pipeline that a target names.
func (s *Server) tapPoints(target string) (map[*pipeline.Pipeline]string, error) {
	points, known := map[*pipeline.Pipeline]string{}, []string{}
	for _, p := range s.node.Pipelines() {
		d := p.Definition()
		known = append(known, d.Name)
		// Events do not know their input, so only a pipeline's sole one can be named.
		if target == "" || target == d.Name || len(d.Inputs) == 1 && target == d.Name+"."+d.Inputs[0].ID {
			points[p] = ""
		}
		for _, stage := range d.Stages() {
			known = append(known, d.Name+"."+stage.ID)
			if target == d.Name+"."+stage.ID {
				points[p] = stage.ID
			}
		}
	}
	if len(points) == 0 {
		return nil, fmt.Errorf("there is no pipeline, filter or output %q; there are: %s", target, strings.Join(slices.Compact(known), ", "))
	}
	return points, nil
}

func (s *Server) tap(w http.ResponseWriter, r *http.Request) {
	rate, err := strconv.Atoi(cmp.Or(r.URL.Query().Get("rate"), strconv.Itoa(tap.DefaultRate)))
	if err != nil || rate < 1 || rate > tap.MostRate {
		refuse(w, r, http.StatusBadRequest, fmt.Sprintf("the rate must be from 1 to %d", tap.MostRate))
		return
	}
	target := r.URL.Query().Get("target")
	points, err := s.tapPoints(target)
	if err != nil {
		refuse(w, r, http.StatusNotFound, err.Error())
		return
	}
	defer s.taps.Add(-1)
	if s.taps.Add(1) > mostTaps {
		refuse(w, r, http.StatusTooManyRequests, fmt.Sprintf("%d taps are open already", mostTaps))
		return
	}
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	defer context.AfterFunc(s.closing, cancel)()
	samples, checks := make(chan tap.Sample), time.Tick(time.Second)
	attach := func() context.CancelFunc {
		attached, detach := context.WithCancel(ctx)
		for p, plugin := range points {
			tap.Start(attached, p, plugin, rate, samples)
		}
		return detach
	}
	detach := attach()

	setType(w, "application/x-ndjson")
	stream, lines := http.NewResponseController(w), json.NewEncoder(w)
	for lines.SetEscapeHTML(false); stream.Flush() == nil; {
		select {
		case <-ctx.Done():
			return
		case <-checks: // a reload may have added or removed what the target names
			if now, err := s.tapPoints(target); err != nil {
				return
			} else if !maps.Equal(now, points) {
				detach()
				points = now
				detach = attach()
			}
		case sample := <-samples:
			// A reader that has stopped must not keep its place for ever. Any failure shows in Flush.
			_ = stream.SetWriteDeadline(time.Now().Add(time.Minute))
			_ = lines.Encode(sample)
		}
	}
}
