package page

import (
	"bytes"
	"compress/gzip"
	"mime"
	"net/http"
	"path"
	"strconv"
	"strings"
)

// file is compressed once, since a whole crowd asks for it in the same minute.
type file struct {
	contentType   string
	plain, packed []byte
}

func newFile(name string, content []byte) *file {
	var packed bytes.Buffer
	packer, _ := gzip.NewWriterLevel(&packed, gzip.BestCompression) // the level is valid, and a buffer takes every write
	_, _ = packer.Write(content)
	_ = packer.Close()
	return &file{contentType: mime.TypeByExtension(path.Ext(name)), plain: content, packed: packed.Bytes()}
}

func (f *file) send(w http.ResponseWriter, r *http.Request, status int, cacheControl string) {
	header, body := w.Header(), f.plain
	if strings.Contains(r.Header.Get("Accept-Encoding"), "gzip") {
		header.Set("Content-Encoding", "gzip")
		body = f.packed
	}
	header.Set("Content-Type", f.contentType)
	header.Set("Content-Length", strconv.Itoa(len(body)))
	header.Set("Cache-Control", cacheControl)
	header.Set("Vary", "Accept-Encoding")
	header.Set("Content-Security-Policy", policy)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "strict-origin")
	w.WriteHeader(status)
	_, _ = w.Write(body)
}
