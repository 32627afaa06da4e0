package admin

import (
	"context"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/sluice/sluice/internal/api"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/web"
)

// Counting a sale's orders reads them all, so a count is kept this long for each order: half a minute
// for a million. Whatever the sale's size and however many consoles are open, Postgres then rests nearly all the time.
const keptPerOrder = 30 * time.Microsecond

// census is a sale's orders by status, at one moment.
type census struct {
	orders    map[sale.Status]int
	at, until time.Time
}

type censuses struct {
	mu       sync.Mutex
	bySale   map[int64]census
	counting singleflight.Group
}

func (s *server) getFunnel(w http.ResponseWriter, r *http.Request) error {
	stored, err := s.pathSale(r)
	if err != nil {
		return err
	}
	counted, err := s.census(r.Context(), stored)
	if err != nil {
		return err
	}
	tally, err := s.Gate.Tally(r.Context(), stored.Ref())
	if err != nil {
		return err
	}
	funnel := api.Funnel{
		Captchas: tally["captchas"], Tokens: tally["tokens"], Refusals: map[sale.Code]int64{},
		Orders: counted.orders, AgeSeconds: time.Since(counted.at).Seconds(),
	}
	for name, n := range tally {
		if code, ok := strings.CutPrefix(name, "refused:"); ok {
			funnel.Refusals[sale.Code(code)] = n
		}
	}
	return web.JSON(w, http.StatusOK, funnel)
}

func (s *server) census(ctx context.Context, stored *sale.Sale) (census, error) {
	counted, err, _ := s.censuses.counting.Do(strconv.FormatInt(stored.UID, 10), func() (any, error) {
		if kept, ok := s.censuses.get(stored.UID); ok {
			return kept, nil
		}
		// Others may be waiting for this count, so it outlives its caller.
		fresh, err := s.takeCensus(context.WithoutCancel(ctx), stored)
		if err == nil {
			s.censuses.put(stored.UID, fresh)
		}
		return fresh, err
	})
	c, _ := counted.(census)
	return c, err
}

func (s *server) takeCensus(ctx context.Context, stored *sale.Sale) (census, error) {
	at := time.Now()
	orders, err := s.Ledger.Statuses(ctx, stored.Ref())
	if err != nil {
		return census{}, err
	}
	read := 0
	for _, n := range orders {
		read += n
	}
	stock := s.Catalog.Fresh(ctx, stored).Stock()
	// Redis hears of a write a moment after Postgres, and an order in between must not count twice.
	decided := read - orders[sale.Queued]
	if orders[sale.Queued] = stock.Queued; stock.Accepted >= decided {
		orders[sale.Queued] = min(stock.Queued, stock.Accepted-decided)
	}
	return census{orders: orders, at: at, until: time.Now().Add(time.Duration(read) * keptPerOrder)}, nil
}

func (c *censuses) get(uid int64) (census, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	maps.DeleteFunc(c.bySale, func(_ int64, kept census) bool { return time.Now().After(kept.until) })
	kept, ok := c.bySale[uid]
	return kept, ok
}

func (c *censuses) put(uid int64, fresh census) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.bySale == nil {
		c.bySale = map[int64]census{}
	}
	c.bySale[uid] = fresh
}
