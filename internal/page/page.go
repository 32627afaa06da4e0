// Package page serves the shopper's page. It is the same for every sale and shopper, so a CDN can keep it;
// its scripts learn the rest from the public API.
package page

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"html/template"
	"io/fs"
	"net/http"
	"strings"
	"sync"

	"github.com/go-chi/chi/v5"

	"github.com/sluice/sluice/internal/catalog"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/web"
)

// Pictures may come from anywhere, since the logo is wherever the shop keeps it.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; worker-src 'self'; " +
	"img-src data: http: https:; media-src blob:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

const (
	keepAMinute = "public, max-age=60, stale-if-error=86400"
	keepForGood = "public, max-age=31536000, immutable"
	keepNot     = "no-store"
)

var (
	//go:embed assets
	embedded embed.FS
	//go:embed page.html
	markup string
)

type site struct {
	// version is a hash of all assets, and a part of their paths.
	version string
	assets  map[string]*file
	page    *file
}

// Mount serves the page at /s/{sale}, and its assets under /s/_/, which can be no sale's name.
func Mount(router chi.Router, find func(saleID string) (*catalog.Listing, error)) error {
	s, err := load()
	if err != nil {
		return fmt.Errorf("load the shopper's page: %w", err)
	}
	page := func(w http.ResponseWriter, r *http.Request) {
		if _, err := find(chi.URLParam(r, "sale")); err == nil {
			s.page.send(w, r, http.StatusOK, keepAMinute)
		} else {
			s.page.send(w, r, http.StatusNotFound, keepNot) // it says so in the shopper's language
		}
	}
	for _, method := range []string{http.MethodGet, http.MethodHead} {
		router.MethodFunc(method, "/s/{sale}", page)
		router.MethodFunc(method, "/s/{sale}/", page)
		router.MethodFunc(method, "/s/_/{version}/*", s.sendAsset)
	}
	return nil
}

func (s *site) sendAsset(w http.ResponseWriter, r *http.Request) {
	switch asset := s.assets[chi.URLParam(r, "*")]; {
	case asset == nil:
		web.Refuse(w, sale.Refuse(sale.NotFound))
	case chi.URLParam(r, "version") == s.version:
		asset.send(w, r, http.StatusOK, keepForGood)
	default:
		// During an upgrade the page may come from another release. No cache may keep this file under that one's name.
		asset.send(w, r, http.StatusOK, keepNot)
	}
}

var load = sync.OnceValues(func() (*site, error) {
	s, hash := &site{assets: map[string]*file{}}, sha256.New()
	var modules []string
	if err := fs.WalkDir(embedded, "assets", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		name := strings.TrimPrefix(path, "assets/")
		content, err := embedded.ReadFile(path)
		s.assets[name] = newFile(name, content)
		hash.Write(content)
		if strings.HasSuffix(name, ".js") && !strings.HasPrefix(name, "worker/") {
			modules = append(modules, name)
		}
		return err
	}); err != nil {
		return nil, err
	}
	s.version = fmt.Sprintf("%x", hash.Sum(nil)[:6])

	// The page names every module, so that the browser fetches them in one round.
	var html bytes.Buffer
	err := template.Must(template.New("page").Parse(markup)).Execute(&html, struct {
		Assets  string
		Modules []string
	}{"/s/_/" + s.version, modules})
	s.page = newFile("page.html", html.Bytes())
	return s, err
})
