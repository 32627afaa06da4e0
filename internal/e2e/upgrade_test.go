package e2e

import (
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/fleettest"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/storetest"
)

// passersBy is a crowd that keeps buying. Each request goes to the next ingest, as through a balancer.
type passersBy struct {
	ingests  [2]atomic.Pointer[fleettest.Service]
	requests atomic.Int64
	bought   atomic.Int64

	mu      sync.Mutex
	replies []fleettest.Reply
}

func (c *passersBy) buy(s *fleettest.Shopper) {
	next := func() *fleettest.Shopper { return s.At(c.ingests[c.requests.Add(1)%2].Load()) }
	r := fleettest.Insist(func() fleettest.Reply { return next().AskToken() })
	if token := r.Token; token != "" {
		r = fleettest.Insist(func() fleettest.Reply { return next().Order(token, 1, "") })
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.replies = append(c.replies, r)
	c.bought.Add(1)
}

// arrive sends up to 100 shoppers a second, until leave is called.
func (c *passersBy) arrive(f *fleettest.Fleet, saleID string) (leave func()) {
	var crowd sync.WaitGroup
	var over atomic.Bool
	for i := range 4 {
		crowd.Go(func() {
			for n, pace := 0, time.Tick(40*time.Millisecond); !over.Load(); n++ {
				c.buy(f.Shopper(saleID, fmt.Sprint("s", i, "-", n)))
				<-pace
			}
		})
	}
	leave = func() {
		over.Store(true)
		crowd.Wait()
	}
	f.T.Cleanup(leave)
	return leave
}

// The steps are those of docs/deploy.md: an upgrade, and then a rotation of the secret.
func TestKafkaNoOrderIsLostWhileEveryServiceRestartsInTurn(t *testing.T) {
	t.Parallel()
	f := fleettest.New(t, storetest.New(t))
	admin := f.Start("admin")
	kinds := []string{"notifier", "notifier", "consumer", "consumer", "ingest", "ingest"}
	services := f.StartAll(kinds...)
	f.Sale("drop", `{"stock": 1000000}`)
	f.Rules(`{"drain_rate": 50}`) // below the crowd's rate, so that there is a backlog to hand over
	shop := f.Endpoint(`"rate": 1000`, nil)

	// A token, a captcha and a place are held from before the first restart until after the last.
	f.Sale("slow", `{"stock": 2, "captcha": "pow", "token_ttl": "10m"}`)
	f.Sale("line", `{"stock": 0, "admission": "fair"}`)
	ann, bob := f.Shopper("slow", "ann"), f.Shopper("slow", "bob")
	post := func(s *fleettest.Shopper, path, body string) fleettest.Reply {
		return fleettest.Insist(func() fleettest.Reply { return s.At(services[4]).Do(http.MethodPost, path, body) })
	}
	token := post(ann, "/tokens", solvedWork(t, post(ann, "/captcha", ""))).Token
	answer := solvedWork(t, post(bob, "/captcha", ""))
	placeOf(t, f.Shopper("line", "ahead"))
	placeOf(t, f.Shopper("line", "behind"))

	var crowd passersBy
	crowd.ingests[0].Store(services[4])
	crowd.ingests[1].Store(services[5])
	leave := crowd.arrive(f, "drop")
	awaitSales := func() {
		bought := crowd.bought.Load()
		storetest.Eventually(t, "the crowd buys", func() bool { return crowd.bought.Load() > bought+5 })
	}

	f.MustRun("migrate")
	for _, secrets := range rotation[1:3] {
		succeeds(t, admin.Stop())
		admin = f.Start("admin", "SLUICE_SECRET="+secrets)
		f.Admin.URL = admin.URL
		for i, kind := range kinds {
			awaitSales()
			succeeds(t, services[i].Stop())
			if services[i] = f.Start(kind, "SLUICE_SECRET="+secrets); kind == "ingest" {
				crowd.ingests[i%2].Store(services[i])
			}
		}
	}
	awaitSales()
	leave()

	f.Ingest, f.Notifier = services[4], services[0]
	equal(t, "the old token", post(ann, "/orders", fmt.Sprintf(`{"token": %q}`, token)).HTTP, http.StatusAccepted)
	equal(t, "the old captcha", post(bob, "/tokens", answer).HTTP, http.StatusCreated)
	equal(t, "the old place", placeOf(t, f.Shopper("line", "behind")).Position, 2)

	sold := len(crowd.replies)
	equal(t, "the answers", fmt.Sprint(fleettest.Tally(crowd.replies)), fmt.Sprint(map[string]int{"202": sold}))
	f.Rules(`{"drain_rate": 0, "limits_enabled": false}`)
	f.AwaitDrained("drop")
	for _, r := range crowd.replies {
		equal(t, "a ticket's order", f.Await(r.Ticket.Ticket, sale.Confirmed).OrderID, r.OrderID)
	}
	equal(t, "the first ticket's stream", (<-f.Stream(nil, crowd.replies[0].Ticket.Ticket)).Status, sale.Confirmed)
	equal(t, "rows", f.Count(`SELECT count(*) FROM orders WHERE sale_id = 'drop'`), sold)
	equal(t, "units sold", f.Audit("drop").Sold, sold)
	shop.Await(sold + 1)
}
