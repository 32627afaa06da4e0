package gate

import (
	"fmt"
	"log/slog"
	"slices"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/seal"
)

// lineRig is a sale on a real Redis, with a door whose time the test moves.
type lineRig struct {
	Line
	t *testing.T
	g *Gate
}

func lineGate(t *testing.T) *Gate {
	g, err := Open(limitRedis(t).URL, "shop", slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(g.Close)
	return g
}

// newLineRig makes an open fair sale. Its name is also its salt.
func newLineRig(t *testing.T, g *Gate, name string, change func(*sale.Terms)) *lineRig {
	s := &sale.Sale{ID: name, UID: 1, Terms: sale.DefaultTerms()}
	s.Admission, s.StartsAt = sale.Fair, time.Now()
	change(&s.Terms)
	r := &lineRig{t: t, g: g, Line: Line{Sale: s, SaltKey: seal.NewKey([]byte(name)), Now: time.Now(), Running: true, MaxPlaces: 10_000}}
	r.must(g.Create(t.Context(), s))
	return r
}

func (r *lineRig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// pass lets time go by, and moves the line as an ingest would.
func (r *lineRig) pass(d time.Duration) {
	r.t.Helper()
	if r.Now = r.Now.Add(d); r.Running {
		r.must(r.g.client.HIncrBy(r.t.Context(), r.g.key(r.Ref(), "pace"), "clock", d.Milliseconds()).Err())
	}
	for more := true; more; {
		var err error
		more, err = r.g.Ask(r.t.Context(), r.Line, nil)
		r.must(err)
	}
}

func (r *lineRig) restock(stock int) {
	r.t.Helper()
	r.Stock = stock
	r.must(r.g.SetStock(r.t.Context(), r.Sale))
}

func (r *lineRig) request(shopper string) *Ask {
	ticket := seal.Keys{r.SaltKey}.NewTicket(r.UID)
	return &Ask{Entry: Entry{Buyer: sale.Buyer{Shopper: shopper}, Passed: true, Token: seal.Token{Ticket: ticket}}}
}

func (r *lineRig) send(asks ...*Ask) []*Ask {
	r.t.Helper()
	for chunk := range slices.Chunk(asks, MaxAsks) {
		if r.Admission == sale.Fair {
			_, err := r.g.Ask(r.t.Context(), r.Line, chunk)
			r.must(err)
			continue
		}
		var entries []*Entry
		for _, a := range chunk {
			entries = append(entries, &a.Entry)
		}
		r.must(r.g.Issue(r.t.Context(), r.Sale, entries))
	}
	return asks
}

func (r *lineRig) ask(shoppers ...string) []*Ask {
	r.t.Helper()
	asks := make([]*Ask, len(shoppers))
	for i, shopper := range shoppers {
		asks[i] = r.request(shopper)
	}
	return r.send(asks...)
}

// expect checks the answers, each of which is "token", a position or a refusal's code.
func (r *lineRig) expect(asks []*Ask, want ...string) []*Ask {
	r.t.Helper()
	var got []string
	for _, a := range asks {
		switch {
		case a.hasToken():
			got = append(got, "token")
		case a.Waiting != nil:
			got = append(got, fmt.Sprint(a.Waiting.Position))
		default:
			got = append(got, string(a.Refusal))
		}
	}
	if !slices.Equal(got, want) {
		r.t.Fatalf("got %q, want %q", got, want)
	}
	return asks
}

func (a *Ask) hasToken() bool { return a.Refusal == "" && a.Waiting == nil }

func (r *lineRig) order(a *Ask, quantity int, variant string) sale.Code {
	r.t.Helper()
	intent := sale.Intent{Ticket: a.Token.Ticket, Buyer: a.Buyer, Quantity: quantity, Variant: variant}
	claim := &Claim{Record: Record{Order: intent.Queued()}}
	_, err := r.g.Claim(r.t.Context(), r.Sale, 1_000_000, []*Claim{claim})
	r.must(err)
	return claim.Refusal
}

func (r *lineRig) buy(a *Ask, quantity int, variant string) {
	r.t.Helper()
	if refusal := r.order(a, quantity, variant); refusal != "" {
		r.t.Fatalf("%s could not buy: %s", a.Shopper, refusal)
	}
}

func lineCrowd(kind string, n int) []string {
	crowd := make([]string, n)
	for i := range crowd {
		crowd[i] = fmt.Sprint(kind, i)
	}
	return crowd
}
