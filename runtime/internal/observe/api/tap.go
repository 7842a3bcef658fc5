package api

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/tap"
)

// TapEndTrailer says why the stream of /_tap ended. It is a trailer so that every line of the body is a sample.
const TapEndTrailer = "Wasmpipe-Tap-End"

// tapTargetNamed reads PIPELINE or PIPELINE.ID.
func (s *Server) tapTargetNamed(name string) (tapTarget, error) {
	if name == "" {
		return tapTarget{}, nil
	}
	var known []string
	for _, p := range s.node.Pipelines() {
		d := p.Definition()
		known = append(known, d.Name)
		for _, stage := range d.Stages() {
			known = append(known, d.Name+"."+stage.ID)
			if name == d.Name+"."+stage.ID {
				return tapTarget{d.Name, stage.Key}, nil
			}
		}
		// Events do not know their input, so only a pipeline's sole one can be named.
		if name == d.Name || len(d.Inputs) == 1 && name == d.Name+"."+d.Inputs[0].ID {
			return tapTarget{pipeline: d.Name}, nil
		}
	}
	return tapTarget{}, fmt.Errorf("there is no pipeline, filter or output %q; there are: %s", name, strings.Join(slices.Compact(known), ", "))
}

func (s *Server) tap(w http.ResponseWriter, r *http.Request) {
	rate, err := strconv.Atoi(cmp.Or(r.URL.Query().Get("rate"), strconv.Itoa(tap.DefaultRate)))
	if err != nil || rate < 1 || rate > tap.MostRate {
		refuse(w, r, http.StatusBadRequest, fmt.Sprintf("the rate must be from 1 to %d", tap.MostRate))
		return
	}
	target, err := s.tapTargetNamed(r.URL.Query().Get("target"))
	if err != nil {
		refuse(w, r, http.StatusNotFound, err.Error())
		return
	}
	t, err := s.openTap(target, rate)
	if err != nil {
		refuse(w, r, http.StatusTooManyRequests, err.Error())
		return
	}
	defer t.close()
	setType(w, "application/x-ndjson")
	w.Header().Set("Trailer", TapEndTrailer)
	why := t.stream(r.Context(), w)
	w.Header().Set(TapEndTrailer, why.Error())
}

// stream writes a line for each sample, and returns why it ended.
func (t *openTap) stream(ctx context.Context, w http.ResponseWriter) error {
	connection, lines, checks := http.NewResponseController(w), json.NewEncoder(w), time.Tick(time.Second)
	lines.SetEscapeHTML(false)
	err := t.follow()
	for err == nil {
		// A reader that has stopped must not keep its place for ever. Any failure shows in Flush.
		_ = connection.SetWriteDeadline(time.Now().Add(time.Minute))
		if err := connection.Flush(); err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			err = ctx.Err()
		case <-t.server.closing.Done():
			err = errStopped
		case <-checks:
			err = t.follow()
		case sample := <-t.samples:
			err = lines.Encode(sample)
		}
	}
	return err
}
