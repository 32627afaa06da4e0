package web

import (
	"bytes"
	"cmp"
	"errors"
	"reflect"
	"slices"
	"strings"
	"time"

	jsonv1 "github.com/goccy/go-json"
	"github.com/goccy/go-json/jsontext"
	"github.com/goccy/go-json/v2"

	"github.com/sluice/sluice/internal/sale"
)

// Bodies are read as encoding/json would, but several times faster, and with errors that say where they are.
// An unknown field is refused, since a misspelt quantity or limit must not pass as the default.
var strictly = json.JoinOptions(jsonv1.DefaultOptionsV1(), jsonv1.ReportErrorsWithLegacySemantics(false), json.RejectUnknownMembers(true))

// Parse lays a JSON object over into. Its refusal names the field.
func Parse(body []byte, into any) error {
	body = bytes.TrimPrefix(body, []byte("\ufeff")) // some editors start a file with it
	if len(bytes.TrimSpace(body)) == 0 {
		return nil
	}
	err := json.Unmarshal(body, into, strictly)
	if err == nil {
		return nil
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		line := 1 + bytes.Count(body[:min(int(syntax.ByteOffset), len(body))], []byte("\n"))
		return sale.Invalid("body", "is not JSON: on line %d, %s", line, clip(syntax.Err.Error()))
	}
	wrong, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return err
	}
	field := strings.Join(slices.Collect(wrong.JSONPointer.Tokens()), ".")
	return sale.Invalid(cmp.Or(clip(field), "body"), "%s", explain(wrong))
}

func explain(wrong *json.SemanticError) string {
	switch {
	case errors.Is(wrong.Err, json.ErrUnknownName):
		return "is an unknown field"
	case wrong.Err == nil || wrong.JSONKind == '0' || errors.As(wrong.Err, new(*time.ParseError)):
		return "must be " + describe(wrong.GoType)
	}
	return "is not valid: " + clip(strings.TrimPrefix(wrong.Err.Error(), "json: "))
}

func clip(text string) string { return strings.ToValidUTF8(text[:min(len(text), 200)], "") }

func describe(t reflect.Type) string {
	switch {
	case t == reflect.TypeFor[sale.Duration]():
		return `a duration such as "90s"`
	case t == reflect.TypeFor[time.Time]():
		return "a time with a zone, such as 2027-03-01T10:00:00Z"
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
