package ingest

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"time"

	"github.com/sluice/sluice/internal/catalog"
	"github.com/sluice/sluice/internal/gate"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/web"
)

const moveLinesEvery = 500 * time.Millisecond

// ask is one request on its way through a batch.
type ask struct {
	gate.Ask
	err error
}

// admits reports whether a sale in this state takes shoppers who have no token yet.
func admits(l *catalog.Listing, state sale.State) bool {
	return state == sale.StateOpen || l.Admission == sale.Fair && (state == sale.StateUpcoming || state == sale.StateSoldOut)
}

// waitInLine answers a request for a token in a fair sale.
func (s *server) waitInLine(v *visit, e gate.Entry) error {
	a := &ask{Ask: gate.Ask{Entry: e}}
	switch err := s.askLine(v, a); {
	case err != nil:
		return err
	case a.Refusal != "":
		return sale.Refuse(a.Refusal)
	case a.Waiting == nil:
		return s.sendToken(v, a.Token)
	}
	v.w.Header()["Retry-After"] = []string{strconv.Itoa(a.Waiting.RetryAfter)}
	return web.Encoded(v.w, http.StatusAccepted, a.Waiting.JSON())
}

// placeInLine returns the shopper's place, or nil if they have none.
func (s *server) placeInLine(v *visit) (*sale.Waiting, error) {
	if v.sale.Admission != sale.Fair || v.sale.Schedule(time.Now()) == sale.StateEnded {
		return nil, nil //nolint:nilnil // having no place is no error
	}
	a := &ask{Ask: gate.Ask{Entry: gate.Entry{Buyer: sale.Buyer{Shopper: v.login.Shopper}}, Look: true}}
	err := s.askLine(v, a)
	return a.Waiting, err
}

func (s *server) askLine(v *visit, a *ask) error {
	rules := s.Catalog.Rules()
	if !s.asks.Do(v.sale, a, rules.MaxQueue) {
		return sale.Refuse(sale.Busy)
	}
	if a.Waiting != nil && !rules.EstimatesEnabled {
		a.Waiting.ETASeconds = 0
	}
	return a.err
}

// answerAsks takes one sale's waiting requests through one script call.
func (s *server) answerAsks(l *catalog.Listing, waiting []*ask) {
	asks := make([]*gate.Ask, len(waiting))
	for i, a := range waiting {
		asks[i] = &a.Ask
	}
	_, err := s.Gate.Ask(context.Background(), s.line(l), asks)
	for _, a := range waiting {
		a.err = err
	}
}

// line stands still whenever a shopper could not ask, or could not order with a token.
func (s *server) line(l *catalog.Listing) gate.Line {
	now, rules := time.Now(), s.Catalog.Rules()
	return gate.Line{
		Sale: l.Sale, SaltKey: l.SaltKey, Now: now, MaxPlaces: rules.MaxLine,
		Running: admits(l, l.State(now)) && rules.Mode == sale.ModeNormal && s.Queue.Up() && l.Stock().Queued < s.Catalog.Room(l),
	}
}

// moveLines keeps time for the lines and calls their fronts, even while nobody asks. Every ingest does it.
func (s *server) moveLines(ctx context.Context) error {
	sizes, err := s.Catalog.LineSizes(ctx, s.Catalog.Live()...)
	for l, size := range sizes {
		if size != (gate.LineSize{}) {
			err = errors.Join(err, s.moveLine(ctx, l))
		}
	}
	return err
}

// moveLine leaves a long job unfinished, so that the other lines keep their time.
func (s *server) moveLine(ctx context.Context, l *catalog.Listing) error {
	for start := time.Now(); time.Since(start) < moveLinesEvery; {
		line := s.line(l)
		if !line.Running {
			break
		}
		if more, err := s.Gate.Ask(ctx, line, nil); !more {
			return err
		}
	}
	return nil
}
