package api

import (
	"encoding/json"
	"errors"
	"net/http"
)

const maxSettingsBytes = 64 << 10

func (s *Server) getSettings(w http.ResponseWriter, r *http.Request) {
	reply(w, r, http.StatusOK, object{"transient": s.node.Settings()})
}

func (s *Server) putSettings(w http.ResponseWriter, r *http.Request) {
	var body struct {
		Transient map[string]json.RawMessage `json:"transient"`
	}
	decoder := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxSettingsBytes))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(&body)
	if errors.As(err, new(*http.MaxBytesError)) {
		refuse(w, r, http.StatusRequestEntityTooLarge, "the body is larger than 64 KiB")
		return
	}
	if err != nil || body.Transient == nil || decoder.More() {
		refuse(w, r, http.StatusBadRequest, `the body must be {"transient": {"PIPELINE.OUTPUT.retry.NAME": VALUE}}`)
		return
	}
	if err := s.node.ChangeSettings(body.Transient); err != nil {
		refuse(w, r, http.StatusBadRequest, err.Error())
		return
	}
	reply(w, r, http.StatusOK, object{"acknowledged": true, "transient": s.node.Settings()})
}
