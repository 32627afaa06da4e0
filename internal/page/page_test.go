package page

import (
	"compress/gzip"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/catalog"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/web"
)

func findDrop(id string) (*catalog.Listing, error) {
	if id != "drop" {
		return nil, sale.Refuse(sale.NotFound)
	}
	return &catalog.Listing{}, nil
}

func get(t *testing.T, path, encoding string, status int, cacheControl string) *httptest.ResponseRecorder {
	t.Helper()
	router := web.NewRouter()
	if err := Mount(router, findDrop); err != nil {
		t.Fatal(err)
	}
	w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, path, nil)
	r.Header.Set("Accept-Encoding", encoding)
	router.ServeHTTP(w, r)
	if got := w.Header().Get("Cache-Control"); w.Code != status || got != cacheControl {
		t.Fatalf("%s: got %d and %q, want %d and %q", path, w.Code, got, status, cacheControl)
	}
	return w
}

func TestPageIsStrictAndNamesOnlyItsOwnAssets(t *testing.T) {
	w := get(t, "/s/drop", "", http.StatusOK, keepAMinute)
	if got := w.Header().Get("Content-Security-Policy"); !strings.HasPrefix(got, "default-src 'none'") || strings.Contains(got, "unsafe") {
		t.Errorf("the policy is %q", got)
	}
	links := regexp.MustCompile(`(?:href|src)="([^"]*)"`).FindAllStringSubmatch(w.Body.String(), -1)
	if len(links) == 0 {
		t.Fatal("the page names no assets")
	}
	for _, link := range links {
		get(t, link[1], "", http.StatusOK, keepForGood)
	}
}

func TestOnlyWhatCannotChangeIsKept(t *testing.T) {
	get(t, "/s/typo", "", http.StatusNotFound, keepNot)
	get(t, "/s/_/another-release/main.js", "", http.StatusOK, keepNot)
	get(t, "/s/_/another-release/../page.go", "", http.StatusNotFound, keepNot)
}

func TestCompressedPageIsTheSamePage(t *testing.T) {
	unpacker, err := gzip.NewReader(get(t, "/s/drop", "gzip, br", http.StatusOK, keepAMinute).Body)
	if err != nil {
		t.Fatal(err)
	}
	if page, err := io.ReadAll(unpacker); err != nil || string(page) != get(t, "/s/drop", "", http.StatusOK, keepAMinute).Body.String() {
		t.Fatalf("the two differ (%v)", err)
	}
}

func TestEverythingFitsIn60KB(t *testing.T) {
	s, err := load()
	if err != nil {
		t.Fatal(err)
	}
	size := len(s.page.packed)
	for _, asset := range s.assets {
		size += len(asset.packed)
	}
	if t.Logf("%d bytes, compressed", size); size > 60_000 {
		t.Error("the page is too large")
	}
}
