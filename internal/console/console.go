// Package console is the operator's pages. They are static files that hold no secret, and they use only the admin API.
package console

import (
	"embed"
	"io/fs"
	"net/http"

	"github.com/go-chi/chi/v5"
)

//go:embed static
var embedded embed.FS

// policy allows nothing inline and nothing from elsewhere, and lets only the template library make markup.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types lit-html"

// Mount serves the page at / and its files under /static/.
func Mount(router chi.Router) {
	router.Get("/", func(w http.ResponseWriter, r *http.Request) { serve(w, r, "static/index.html") })
	_ = fs.WalkDir(embedded, "static", func(path string, entry fs.DirEntry, _ error) error {
		if !entry.IsDir() {
			router.Get("/"+path, func(w http.ResponseWriter, r *http.Request) { serve(w, r, path) })
		}
		return nil
	})
}

func serve(w http.ResponseWriter, r *http.Request, path string) {
	header := w.Header()
	header.Set("Content-Security-Policy", policy)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "no-referrer")
	header.Set("Cache-Control", "no-cache") // so that an upgrade never mixes old modules with new
	http.ServeFileFS(w, r, embedded, path)
}
