package webhook

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/sale"
)

// The guard is called directly, so nothing is dialled.
func TestOnlyLinkLocalAddressesAreRefused(t *testing.T) {
	for address, refused := range map[string]bool{
		"169.254.0.1:80": true, "[::ffff:169.254.0.1]:80": true, "[fe80::1]:80": true, "[fe80::1%eth0]:80": true, "224.0.0.1:80": true, "nonsense": true,
		"127.0.0.1:80": false, "[::1]:80": false, "10.0.0.1:80": false, "[fd12::1]:80": false, "192.0.2.1:443": false,
	} {
		if err := refuseLinkLocal("tcp", address, nil); (err != nil) != refused {
			t.Errorf("%s: got %v", address, err)
		}
	}
}

func TestAnswersAreJudged(t *testing.T) {
	reply := func(status int, header ...string) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path != "/" {
				t.Error("a redirect was followed")
			}
			if header != nil {
				w.Header().Set(header[0], header[1])
			}
			w.WriteHeader(status)
		}
	}
	endless := func(w http.ResponseWriter, _ *http.Request) {
		for err := error(nil); err == nil; {
			_, err = w.Write(make([]byte, 4096))
		}
	}
	for name, c := range map[string]struct {
		handler http.HandlerFunc
		want    answer
	}{
		"taken":           {reply(http.StatusNoContent), answer{}},
		"endless reply":   {endless, answer{}},
		"redirect":        {reply(http.StatusTemporaryRedirect, "Location", "/elsewhere"), answer{"answered 307", true, 0}},
		"bad event":       {reply(http.StatusUnprocessableEntity), answer{"answered 422", false, 0}},
		"429 alone":       {reply(http.StatusTooManyRequests), answer{"answered 429", true, time.Second}},
		"seconds":         {reply(http.StatusServiceUnavailable, "Retry-After", "7"), answer{"answered 503", true, 7 * time.Second}},
		"too many":        {reply(http.StatusTooManyRequests, "Retry-After", "99999999999999"), answer{"answered 429", true, time.Hour}},
		"a far date":      {reply(http.StatusTooManyRequests, "Retry-After", "Fri, 01 Jan 2100 00:00:00 GMT"), answer{"answered 429", true, time.Hour}},
		"no date, no sum": {reply(http.StatusBadGateway, "Retry-After", "soon"), answer{"answered 502", true, 0}},
	} {
		server := httptest.NewServer(c.handler)
		if got := newPoster(server.URL, "whsec_a2V5").post(t.Context(), &sale.Order{}); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
		server.Close()
	}
}

func TestASilentEndpointTimesOut(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { <-t.Context().Done() }))
	t.Cleanup(server.Close)
	p := newPoster(server.URL, "whsec_a2V5")
	p.timeout = 20 * time.Millisecond
	if got := p.post(t.Context(), &sale.Order{}); got != (answer{problem: "no answer within 20ms", down: true}) {
		t.Errorf("got %+v", got)
	}
}
