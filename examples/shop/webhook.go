package main

import (
	"encoding/json"
	"io"
	"net/http"
)

// receive takes one event. It answers 2xx only once the event is stored; Sluice sends it again otherwise.
func (s *shop) receive(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, 64<<10))
	if err != nil || s.verifier.Verify(body, r.Header) != nil {
		http.Error(w, "bad signature", http.StatusUnauthorized)
		return
	}
	var event struct {
		Data order `json:"data"`
	}
	if json.Unmarshal(body, &event) != nil {
		http.Error(w, "not an event", http.StatusBadRequest)
		return
	}
	s.store(event.Data)
	w.WriteHeader(http.StatusNoContent)
}

// store keeps the highest version, since events may come twice and in any order.
func (s *shop) store(o order) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if o.Version > s.orders[o.ID].Version {
		s.orders[o.ID] = o
	}
}
