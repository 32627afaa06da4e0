package web

import (
	"errors"
	"io"
	"net/http"

	"github.com/sluice/sluice/internal/sale"
)

// Body reads a request's body, or refuses one over limit bytes.
func Body(w http.ResponseWriter, r *http.Request, limit int64) ([]byte, error) {
	var body []byte
	var err error
	switch {
	case r.ContentLength > limit:
		err = &http.MaxBytesError{Limit: limit}
	case r.ContentLength >= 0:
		body = make([]byte, r.ContentLength)
		_, err = io.ReadFull(r.Body, body)
	default:
		body, err = io.ReadAll(http.MaxBytesReader(w, r.Body, limit))
	}
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, sale.Refusef(sale.TooLarge, "The body may be at most %d bytes.", limit)
	} else if err != nil {
		return nil, sale.Invalid("body", "ended early")
	}
	return body, nil
}

// Decode lays a request's JSON object over into. An empty body leaves it as it is.
func Decode(w http.ResponseWriter, r *http.Request, limit int64, into any) error {
	body, err := Body(w, r, limit)
	if err != nil {
		return err
	}
	return Parse(body, into)
}
