package admin

import (
	"cmp"
	"net/http"
	"strconv"
	"time"

	"github.com/google/uuid"

	"github.com/sluice/sluice/internal/sale"
)

// queryNumber reads an optional whole number from the query.
func queryNumber(r *http.Request, name string, fallback, low, high int) (int, error) {
	text := r.URL.Query().Get(name)
	if text == "" {
		return fallback, nil
	}
	n, err := strconv.Atoi(text)
	if err != nil {
		return 0, sale.Invalid(name, "must be a whole number")
	}
	return n, sale.Between(name, n, low, high)
}

func queryLimit(r *http.Request) (int, error) { return queryNumber(r, "limit", 100, 1, sale.MaxPage) }

// queryTime reads an optional time from the query.
func queryTime(r *http.Request, name string) (*time.Time, error) {
	text := r.URL.Query().Get(name)
	if text == "" {
		return nil, nil
	}
	t, err := time.Parse(time.RFC3339, text)
	if err != nil {
		return nil, sale.Invalid(name, "must be a time with a zone, such as 2027-03-01T10:00:00Z")
	}
	return &t, nil
}

// queryFlag reads an optional true or false from the query.
func queryFlag(r *http.Request, name string) (bool, error) {
	text := cmp.Or(r.URL.Query().Get(name), "false")
	return text == "true", sale.OneOf(name, text, "true", "false")
}

// queryAfter reads the cursor of a list of orders.
func queryAfter(r *http.Request) (uuid.UUID, error) {
	id, err := uuid.Parse(cmp.Or(r.URL.Query().Get("after"), uuid.Nil.String()))
	if err != nil {
		return id, sale.Invalid("after", "must be an order's id")
	}
	return id, nil
}
