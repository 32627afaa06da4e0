package admin

import (
	"net/http"

	"github.com/sluice/sluice/internal/api"
	"github.com/sluice/sluice/internal/console"
	"github.com/sluice/sluice/internal/web"
)

func (s *server) routeConsole() {
	console.Mount(s.router)
	// This asks no store, so an operator can log in while they are all down.
	s.handle(readers, http.MethodGet, "/v1/whoami", func(w http.ResponseWriter, r *http.Request) error {
		return web.JSON(w, http.StatusOK, api.Caller{Role: callerOf(r).role.String()})
	})
}
