package web

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"github.com/rs/cors"
)

// CORS is the setting of the services that a shop's own pages may call.
type CORS struct {
	Origins []string `name:"cors-origins" placeholder:"ORIGIN" help:"Origins whose pages may call the shoppers' API, such as https://shop.example or https://*.shop.example."`
}

// A lone * is no origin: any site could then spend a shopper's device cookie.
var originForm = regexp.MustCompile(`^https?://((\*\.[a-z0-9_-]+\.)?[a-z0-9._-]+|\[[0-9a-f:]+\])(:\d+)?$`)

// Validate puts the origins as browsers spell them, and refuses what is not one. The parser of the flags calls it.
func (c *CORS) Validate() error {
	var origins []string
	for _, given := range c.Origins {
		origin := strings.TrimSuffix(strings.ToLower(strings.TrimSpace(given)), "/")
		switch {
		case origin == "":
		case !originForm.MatchString(origin):
			return fmt.Errorf("SLUICE_CORS_ORIGINS: %q must be a scheme and an ASCII host without a path, such as https://shop.example", given)
		case strings.HasPrefix(origin, "https:"):
			origins = append(origins, strings.TrimSuffix(origin, ":443"))
		default:
			origins = append(origins, strings.TrimSuffix(origin, ":80"))
		}
	}
	c.Origins = origins
	return nil
}

// Wrap opens a handler to the origins. With none, it returns the handler itself.
func (c *CORS) Wrap(handler http.Handler) http.Handler {
	if len(c.Origins) == 0 {
		return handler
	}
	return cors.New(cors.Options{
		AllowedOrigins:   c.Origins,
		AllowedMethods:   []string{http.MethodGet, http.MethodPost},
		AllowedHeaders:   []string{"Authorization", "Content-Type", "Last-Event-ID", "Traceparent", "Tracestate"},
		ExposedHeaders:   []string{"Location", "Retry-After"},
		AllowCredentials: true,
		MaxAge:           7200, // the most that Chrome keeps a preflight
	}).Handler(handler)
}
