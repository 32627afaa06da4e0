package gate

import (
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/sale"
)

func TestARecordOfAnotherFormatIsNotTakenForSettled(t *testing.T) {
	t.Parallel()
	r := newLineRig(t, lineGate(t), "drop", func(terms *sale.Terms) { terms.Stock = 1 })
	ctx, ticket := t.Context(), strings.Repeat("A", sale.TicketLength)
	intent := sale.Intent{Ticket: ticket, Quantity: 1, Buyer: sale.Buyer{Shopper: "ann"}}
	batch, err := r.g.Claim(ctx, r.Sale, 1, []*Claim{{Record: Record{Order: intent.Queued()}}})
	r.must(err)
	orders := r.g.key(r.Ref(), "orders")
	record, err := r.g.client.HGet(ctx, orders, ticket).Result()
	r.must(err)

	for _, unknown := range []string{"2" + record[1:], "1" + record, "1\tdamaged"} {
		r.must(r.g.client.HSet(ctx, orders, ticket, unknown).Err())
		if _, _, err := r.g.Due(ctx, r.Ref(), 0, nil); err == nil || !strings.Contains(err.Error(), "damaged or of a newer format") {
			t.Errorf("the record %q gave %v", unknown, err)
		}
	}

	r.must(r.g.client.HSet(ctx, orders, ticket, record).Err())
	if due, _, err := r.g.Due(ctx, r.Ref(), 0, nil); err != nil || len(due[batch]) != 1 {
		t.Errorf("once the claim can be read, it must still be due: got %v, %v", due, err)
	}
}
