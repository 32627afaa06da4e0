package samples

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"testing"

	"github.com/sluice/sluice/internal/fleettest"
)

// question is a GET of the admin API, or of the shoppers' if it names one.
type question struct {
	Path    string `json:"path"`
	Shopper string `json:"shopper,omitempty"`
}

// answer is what the version that stored the samples made of them.
type answer struct {
	question
	Body json.RawMessage `json:"body"`
}

func ask(f *fleettest.Fleet, q question) answer {
	f.T.Helper()
	a := answer{question: q}
	if q.Shopper == "" {
		f.Must(http.MethodGet, q.Path, "", &a.Body)
		return a
	}
	r := fleettest.Insist(func() fleettest.Reply { return f.Shopper("", q.Shopper).Do(http.MethodGet, q.Path, "") })
	if a.Body = r.Body; r.HTTP != http.StatusOK {
		f.T.Fatalf("%s: %s", q.Path, r)
	}
	return a
}

// These fields say when or by what the JSON was written, not what was stored.
var passing = []string{"format", "age_seconds", "eta_seconds"}

// holds expects got to have every value of want. A later version may add fields.
func holds(t *testing.T, what string, got, want []byte) {
	t.Helper()
	have := values(t, got)
	for path, value := range values(t, want) {
		if have[path] != value {
			t.Errorf("%s: %s is %s, but was %s", what, path, have[path], value)
		}
	}
}

// values flattens JSON to its values by path, with the length of each list.
func values(t *testing.T, text []byte) map[string]string {
	flat := map[string]string{}
	var walk func(path string, value any)
	walk = func(path string, value any) {
		switch value := value.(type) {
		case map[string]any:
			for name, field := range value {
				if !slices.Contains(passing, name) {
					walk(path+"."+name, field)
				}
			}
		case []any:
			flat[path] = fmt.Sprint("a list of ", len(value))
			for i, item := range value {
				walk(fmt.Sprintf("%s[%d]", path, i), item)
			}
		default:
			flat[path] = fmt.Sprintf("%#v", value)
		}
	}
	var whole any
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	must(t, decoder.Decode(&whole))
	walk("", whole)
	return flat
}
