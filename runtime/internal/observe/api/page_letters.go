package api

import (
	"errors"
	"net/http"
	"strconv"

	"github.com/wasmpipe/wasmpipe/runtime/internal/storage/dlq"
)

// pageLetters gives a pipeline's dead letters in groups.
func (s *Server) pageLetters(w http.ResponseWriter, r *http.Request) {
	p := s.pipelineNamed(r.URL.Query().Get("pipeline"))
	if p == nil {
		refuse(w, r, http.StatusNotFound, "there is no such pipeline")
		return
	}
	summary, err := p.DeadLetters().Summary()
	if err != nil {
		refuse(w, r, http.StatusInternalServerError, err.Error())
		return
	}
	groups := []object{}
	for _, g := range summary.Groups {
		groups = append(groups, object{
			"plugin": g.Plugin, "pattern": g.Pattern, "reason": g.Reason, "varies": g.IsVaried, "count": g.Count,
			"first": g.First, "last": g.Last, "newest": strconv.FormatUint(uint64(g.Newest), 10),
		})
	}
	reply(w, r, http.StatusOK, object{"groups": groups, "omitted": summary.Omitted, "unread": summary.Unread})
}

// pageLetter gives one letter, with its event as the text that is stored.
func (s *Server) pageLetter(w http.ResponseWriter, r *http.Request) {
	p := s.pipelineNamed(r.URL.Query().Get("pipeline"))
	at, err := strconv.ParseUint(r.URL.Query().Get("at"), 10, 64)
	if p == nil || err != nil {
		refuse(w, r, http.StatusNotFound, "there is no such letter")
		return
	}
	l, err := p.DeadLetters().LetterAt(dlq.Place(at))
	switch {
	case errors.Is(err, dlq.ErrGone):
		refuse(w, r, http.StatusGone, err.Error())
	case err != nil:
		refuse(w, r, http.StatusInternalServerError, err.Error())
	default:
		reply(w, r, http.StatusOK, object{"time": l.Time, "reason": l.Reason, "retryable": l.Exhausted, "event": string(l.Event)})
	}
}
