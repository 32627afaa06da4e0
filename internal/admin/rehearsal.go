package admin

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/api"
	"github.com/sluice/sluice/internal/identity"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/web"
)

const (
	maxTestLogins = 10_000
	testLoginTTL  = 6 * time.Hour
)

func (s *server) postTestLogins(w http.ResponseWriter, r *http.Request) error {
	request := api.TestLoginsRequest{Count: 1}
	if err := web.Decode(w, r, maxBodyBytes, &request); err != nil {
		return err
	}
	if err := cmp.Or(sale.Between("count", request.Count, 1, maxTestLogins), sale.Between("devices", request.Devices, 0, maxTestLogins)); err != nil {
		return err
	}
	crowd, devices := strings.ToLower(rand.Text()[:8]), cmp.Or(request.Devices, request.Count)
	logins := make([]api.TestLogin, request.Count)
	for i := range logins {
		shopper, device := fmt.Sprintf("test-%s-%d", crowd, i), fmt.Sprintf("test-%s-%d", crowd, i%devices)
		logins[i] = api.TestLogin{Shopper: shopper, JWT: identity.TestLogin(s.keys, shopper, device, testLoginTTL)}
	}
	return web.JSON(w, http.StatusCreated, api.TestLogins{Logins: logins})
}
