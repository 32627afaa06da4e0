// Package openapi holds the descriptions of Sluice's two APIs. Its tests hold them to the routers and to real replies.
package openapi

import (
	_ "embed" // the files below
	"net/http"
)

// Path is where each API serves its own description, to anyone.
const Path = "/v1/openapi.yaml"

// File is an OpenAPI 3 file.
type File []byte

var (
	// Shoppers describes ingest and the notifier.
	//go:embed shoppers.yaml
	Shoppers File
	// Admin describes the admin API.
	//go:embed admin.yaml
	Admin File
)

func (f File) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "application/yaml")
	w.Header().Set("Cache-Control", "no-store")
	_, _ = w.Write(f)
}
