//go:build chaos

package chaos

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/fleettest"
	"github.com/sluice/sluice/internal/sale"
)

// shopper is one person at one sale. What they do is drawn from the seed and their number.
type shopper struct {
	*drop
	name, login string
	random      *rand.Rand
	ingest      int
}

func (d *drop) newShopper() *shopper {
	n := d.shoppers.Add(1)
	name := fmt.Sprint("shopper-", n)
	return &shopper{drop: d, name: name, login: fleettest.Login(name), random: rand.New(rand.NewPCG(d.seed, n)), ingest: int(n)}
}

func (s *shopper) oneIn(n int) bool { return s.random.IntN(n) == 0 }

// send goes to the other ingest next time if this one fails.
func (s *shopper) send(method, path, body string) reply {
	ingests := s.members["ingest"]
	r := ingests[s.ingest%len(ingests)].door.send(method, path, s.login, body)
	if r.transient() {
		s.ingest++
	}
	return r
}

func backOff(ctx context.Context, tries int) bool {
	return pause(ctx, rand.N(50*time.Millisecond<<min(tries, 5)))
}

// visit buys once, or twice for a greedy shopper. It reports whether the sale let them in.
func (s *shopper) visit(ctx context.Context) (admitted bool) {
	var previous *Token
	for again := true; again; again = s.oneIn(20) {
		signed := s.askToken(ctx)
		if signed == "" || previous != nil && strings.HasPrefix(signed, previous.Ticket) {
			break
		}
		token := &Token{Sale: s.ID, Shopper: s.name, Ticket: signed[:sale.TicketLength]}
		if previous = token; s.oneIn(200) {
			break // The tab is closed on an unused token.
		}
		s.record(token)
		if s.choose(ctx, token, signed) {
			s.accepted.Add(1)
			if follower := s.newShopper(); s.holds || s.oneIn(20) {
				s.following.Go(func() { follower.follow(ctx, token) })
			}
		}
	}
	return previous != nil
}

// askToken returns "" if the shopper is turned away, or leaves the line of a sale that has sold out.
func (s *shopper) askToken(ctx context.Context) string {
	for tries := 0; ; tries++ {
		switch r := s.send(http.MethodPost, s.path+"/tokens", "{}"); {
		case r.HTTP == http.StatusCreated:
			return r.Token
		case r.HTTP == http.StatusAccepted:
			s.waits.Add(1)
			if !pause(ctx, time.Duration(r.RetryAfter*float64(time.Second))) || s.send(http.MethodGet, s.path, "").State == "sold_out" {
				return ""
			}
		case !r.transient() && r.Code != "not_started" || !backOff(ctx, tries):
			return ""
		}
	}
}

// choose orders what the shopper likes best, and else one unit of each variant in turn.
func (s *shopper) choose(ctx context.Context, token *Token, signed string) bool {
	first := s.random.IntN(len(s.variants))
	wish := Wish{s.variants[first], 1 + s.random.IntN(s.PerShopper)}
	for i := 0; ; i++ {
		last := s.order(ctx, token, signed, wish)
		if last.Answer == Accepted {
			if s.oneIn(20) { // A reload sends it again.
				s.ingest++
				s.order(ctx, token, signed, wish)
			}
			return true
		}
		if last.Code != "sold_out" && last.Code != "not_enough_stock" || i == len(s.variants) {
			return false
		}
		wish = Wish{s.variants[(first+i)%len(s.variants)], 1}
	}
}

// order sends one wish until the answer is sure. Some shoppers leave while it is not.
func (s *shopper) order(ctx context.Context, token *Token, signed string, wish Wish) Send {
	body := fmt.Sprintf(`{"token":%q,"variant":%q,"quantity":%d}`, signed, wish.Variant, wish.Quantity)
	for tries, impatient := 0, s.oneIn(10); ; tries++ {
		r := s.send(http.MethodPost, s.path+"/orders", body)
		send := Send{Wish: wish, Answer: Refused, Code: r.Code, OrderID: r.OrderID}
		switch {
		case r.HTTP == http.StatusAccepted:
			send.Answer = Accepted
			token.see(r)
		case r.TimedOut:
			send.Answer = TimedOut
		case r.HTTP == 0 || r.Code == "outcome_unknown":
			send.Answer = Unknown
		}
		token.Sends = append(token.Sends, send)
		if !r.transient() || impatient && send.Answer != Refused || !backOff(ctx, tries) {
			return send
		}
	}
}

// see notes a ticket's status, and reports whether it is an outcome.
func (t *Token) see(r reply) bool {
	status, _ := r.Status.(string)
	if r.HTTP == http.StatusNotFound {
		status = NotFound
	}
	if status != "" && (len(t.Seen) == 0 || t.Seen[len(t.Seen)-1] != status) {
		t.Seen = append(t.Seen, status)
	}
	return status != "" && status != "queued"
}

// follow watches a ticket until it has an outcome, and then checks out if the sale wants payment.
func (s *shopper) follow(ctx context.Context, token *Token) {
	if s.oneIn(10) {
		s.listen(ctx, token)
	}
	for wait := time.Second; pause(ctx, wait); wait = min(2*wait, 3*time.Second) {
		if r := s.send(http.MethodGet, "/v1/tickets/"+token.Ticket, ""); token.see(r) {
			if s.holds && r.Status == "confirmed" {
				s.checkOut(ctx, token, r)
			}
			return
		}
	}
}

func (s *shopper) listen(ctx context.Context, token *Token) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	notifiers := s.members["notifier"]
	req, _ := http.NewRequestWithContext(ctx, http.MethodGet, notifiers[s.ingest%len(notifiers)].URL+"/v1/tickets/"+token.Ticket+"/events", nil)
	res, err := http.DefaultClient.Do(req)
	if err != nil {
		return
	}
	defer res.Body.Close()
	token.see(reply{HTTP: res.StatusCode})
	for lines := bufio.NewScanner(res.Body); lines.Scan(); {
		var r reply
		if data, ok := strings.CutPrefix(lines.Text(), "data: "); ok && json.Unmarshal([]byte(data), &r) == nil && token.see(r) {
			return
		}
	}
}
