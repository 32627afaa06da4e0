package web

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"time"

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

// Parse lays a JSON object over into. Its refusal names the field. An unknown
// field is refused too, since a misspelt quantity or limit must not pass as the default.
func Parse(body []byte, into any) error {
	body = bytes.TrimPrefix(body, []byte("\ufeff")) // some editors start a file with it
	if text := bytes.TrimSpace(body); len(text) == 0 || string(text) == "{}" || parse(text, into) == nil {
		return nil
	}
	var fields map[string]json.RawMessage
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(body, &fields)); ok {
		return sale.Invalid("body", "is not JSON: on line %d, %v", 1+bytes.Count(body[:max(0, syntax.Offset-1)], []byte("\n")), syntax)
	}
	// Not every error of encoding/json names its field, so try them one by one.
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		single, _ := json.Marshal(map[string]json.RawMessage{name: fields[name]})
		if err := parse(single, into); err != nil {
			return sale.Invalid(strings.ToValidUTF8(name[:min(len(name), 64)], ""), "%s", explain(err))
		}
	}
	return sale.Invalid("body", "must be one JSON object")
}

func parse(body []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		return err
	}
	if len(bytes.TrimSpace(body[decoder.InputOffset():])) > 0 {
		return errors.New("more follows the object")
	}
	return nil
}

func explain(err error) string {
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return "must be " + describe(wrong.Type)
	}
	if errors.As(err, new(*time.ParseError)) {
		return "must be a time with a zone, such as 2027-03-01T10:00:00Z"
	}
	text := strings.TrimPrefix(err.Error(), "json: ")
	return "is not valid: " + strings.ToValidUTF8(text[:min(len(text), 200)], "")
}

func describe(t reflect.Type) string {
	switch {
	case t == reflect.TypeFor[sale.Duration]():
		return `a duration such as "90s"`
	case t.Kind() == reflect.Pointer:
		return describe(t.Elem())
	case t.Kind() == reflect.Bool:
		return "true or false"
	case t.Kind() == reflect.Int || t.Kind() == reflect.Int64:
		return "a whole number"
	case t.Kind() == reflect.Slice:
		return "a list"
	case t.Kind() == reflect.Map || t.Kind() == reflect.Struct:
		return "an object"
	}
	return "a string"
}
