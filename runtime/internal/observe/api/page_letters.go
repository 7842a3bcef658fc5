package api

import (
	"encoding/json"
	"errors"
	"net/http"

	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/storage/dlq"
)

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
