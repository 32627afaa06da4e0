package ingest

import (
	"context"
	"net/http"
	"time"

	"github.com/sluice/sluice/internal/catalog"
	"github.com/sluice/sluice/internal/gate"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/seal"
	"github.com/sluice/sluice/internal/shed"
	"github.com/sluice/sluice/internal/web"
)

type orderRequest struct {
	Token    string `json:"token"`
	Quantity int    `json:"quantity"`
	Variant  string `json:"variant"`
}

// order is one request on its way through a batch.
type order struct {
	gate.Claim
	// known is true once the claim's answer is sure: it was refused, or Kafka has its intent.
	known bool
}

// postOrder says 202 only for an intent that Kafka has. It refuses a validly signed token
// only after looking for its order; when it could not look, the answer is outcome_unknown.
func (s *server) postOrder(v *visit) error {
	if err := s.logIn(v); err != nil {
		return err
	}
	request := orderRequest{Quantity: 1}
	if err := web.Decode(v.w, v.r, maxBodyBytes, &request); err != nil {
		return err
	}
	if err := request.check(v.sale); err != nil {
		return err
	}
	token, ok := s.keys.OpenToken(request.Token, v.sale.UID, v.login.Shopper)
	if !ok {
		return sale.Refuse(sale.TokenInvalid)
	}
	if err := s.enter(v, sale.RouteOrders, shed.Order); err != nil {
		return unknown(token, err)
	}

	ticket, err := s.claim(v, token, request)
	if err != nil {
		return err
	}
	if ticket.Quantity != request.Quantity || ticket.Variant != request.Variant {
		return sale.Refuse(sale.TokenUsed)
	}
	v.w.Header()["Location"] = []string{"/v1/tickets/" + ticket.Ticket}
	return web.Encoded(v.w, http.StatusAccepted, ticket.JSON())
}

func (r *orderRequest) check(l *catalog.Listing) error {
	_, offered := l.Variants[r.Variant]
	switch {
	case r.Token == "":
		return sale.Invalid("token", "is required")
	case len(l.Variants) > 0 && !offered:
		return sale.Invalid("variant", "must be one of the sale's variants")
	case len(l.Variants) == 0 && r.Variant != "":
		return sale.Invalid("variant", "must be left out, as the sale has none")
	}
	return sale.Between("quantity", r.Quantity, 1, sale.MaxQuantity)
}

// claim returns the token's order, new or old.
func (s *server) claim(v *visit, token seal.Token, request orderRequest) (sale.Ticket, error) {
	if v.sale.Archived {
		ticket, err := s.tickets.Find(v.r.Context(), token.Ticket)
		if sale.CodeOf(err) == sale.NotFound {
			return ticket, sale.Refuse(sale.Ended)
		} else if err != nil {
			return ticket, unknown(token, err)
		}
		return ticket, nil
	}
	now := time.Now()
	intent := sale.Intent{
		OrderID: seal.ReadTicket(token.Ticket).OrderID, Ticket: token.Ticket, Sale: v.sale.ID, SaleUID: v.sale.UID,
		Variant: request.Variant, Quantity: request.Quantity, UnitPrice: v.sale.Price, Currency: v.sale.Currency,
		Buyer: s.buyer(v), AcceptedAt: now.UTC().Truncate(time.Millisecond),
	}
	o := &order{Claim: gate.Claim{Record: gate.Record{Order: intent.Queued()}, Refusal: s.objection(v, token, request.Quantity, now)}}
	taken := s.orders.Do(v.sale, o, s.Catalog.Rules().MaxQueue)
	if o.Seq > 0 && !o.Repeat {
		s.Tracer.Claimed(v.r.Header, &o.Intent, o.known)
	}
	if !taken || !o.known {
		return sale.Ticket{}, unknown(token, nil)
	}
	if o.Refusal != "" {
		return sale.Ticket{}, sale.Refuse(o.Refusal)
	}
	return s.Catalog.Ticket(v.sale, &o.Record), nil
}

// objection is why a new order cannot be taken now, if there is a reason. A repeat gets its ticket regardless.
func (s *server) objection(v *visit, token seal.Token, quantity int, now time.Time) sale.Code {
	switch state := v.sale.Schedule(now); {
	case state != sale.StateOpen:
		return state.Refusal()
	case !now.Before(token.ExpiresAt):
		return sale.TokenExpired
	case s.blocked(v, now):
		return sale.Blocked
	case s.Catalog.Rules().Mode == sale.ModeReadOnly:
		return sale.Paused
	case v.sale.Admission == sale.Fair && quantity > v.sale.TurnUnits():
		return sale.LimitReached
	}
	return ""
}

// place takes one sale's waiting orders through one script call and one produce call.
// It has no request's context: once stock is claimed, the only way is forward.
func (s *server) place(l *catalog.Listing, orders []*order) {
	ctx, kafkaUp := context.Background(), s.Queue.Up()
	claims := make([]*gate.Claim, len(orders))
	for i, o := range orders {
		if claims[i] = &o.Claim; !kafkaUp && o.Refusal == "" {
			o.Refusal = sale.Unavailable
		}
	}
	batch, err := s.Gate.Claim(ctx, l.Sale, s.Catalog.Room(l), claims)
	if err != nil {
		return
	}

	// A repeat whose first try may not have reached Kafka goes along with the new ones.
	intents := make([][]byte, 0, len(orders))
	for _, o := range orders {
		if o.known = o.Refusal != "" || o.Sent; !o.known {
			intents = append(intents, o.Message())
		}
	}
	if len(intents) == 0 || !kafkaUp {
		return
	}
	place, err := s.Queue.Publish(ctx, sale.Intents, intents)
	if err != nil {
		s.Log.Warn("claims may not be in Kafka; repair will see to them", "sale", l.ID, "count", len(intents), "error", err)
		return
	}
	for _, o := range orders {
		o.known = true
	}
	s.receipts.Go(l.Ref(), gate.Receipt{Batch: batch, Place: place}, s.Catalog.Rules().MaxQueue)
}

// Nobody waits for a receipt, so it lets its orders go first, and the next receipts gather meanwhile.
const receiptsGather = 20 * time.Millisecond

// markSent may fail: that only makes repair publish a duplicate.
func (s *server) markSent(ref sale.Ref, receipts []gate.Receipt) {
	time.Sleep(receiptsGather)
	_ = s.Gate.MarkSent(context.Background(), ref, receipts)
}

func unknown(token seal.Token, cause error) error {
	refusal := &sale.Refusal{Code: sale.OutcomeUnknown, Ticket: token.Ticket}
	if limited, ok := cause.(*sale.Refusal); ok { //nolint:errorlint // the door's refusals are never wrapped
		refusal.RetryAfter = limited.RetryAfter
	}
	return refusal
}
