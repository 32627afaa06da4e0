package repair

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/sluice/sluice/internal/gate"
	"github.com/sluice/sluice/internal/queue"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/service"
)

// By this long after a claim, its ingest has published it or given up.
const patience = queue.PublishTimeout + 500*time.Millisecond

// settleClaims takes forward each claim that should have an outcome by now. It never releases one:
// its intent may be in Kafka even though nobody heard so.
func (l *Loops) settleClaims(ctx context.Context) error {
	// Last round's offsets give the notifier a second's start, so that usually nothing is left to look up.
	passed := l.passed
	spans, err := l.p.Queue.Spans(ctx, queue.Consumers)
	l.passed = nil
	for _, span := range spans {
		l.passed = append(l.passed, sale.Place{Partition: span.Partition, Offset: span.Committed})
	}
	for _, listing := range l.p.Catalog.Live() {
		if stock := listing.Stock(); stock.Queued > 0 || stock.Accepted > 0 && time.Since(time.UnixMicro(stock.Changed)) < time.Minute {
			err = errors.Join(err, l.settleSale(ctx, listing.Ref(), passed))
		}
	}
	return err
}

func (l *Loops) settleSale(ctx context.Context, ref sale.Ref, passed []sale.Place) error {
	for more := true; more; {
		var due map[gate.Batch][]gate.Record
		var err error
		if due, more, err = l.p.Gate.Due(ctx, ref, patience, passed); err != nil {
			return err
		}
		var claims []gate.Record
		for _, records := range due {
			claims = append(claims, records...)
		}
		lost, err := applyDecided(ctx, l.p, claims)
		if err != nil {
			return err
		}
		l.count("applied", len(claims)-len(lost))
		if len(lost) == 0 {
			continue
		}
		place, err := republish(ctx, l.p, lost)
		if err != nil {
			return err
		}
		l.count("republished", len(lost))
		var receipts []gate.Receipt
		for batch := range due {
			receipts = append(receipts, gate.Receipt{Batch: batch, Place: place})
		}
		if err := l.p.Gate.MarkSent(ctx, ref, receipts); err != nil {
			return err
		}
	}
	return nil
}

// applyDecided gives Redis the outcomes that Postgres has for these claims, and returns those that have none.
func applyDecided(ctx context.Context, p *service.Process, claims []gate.Record) (undecided []gate.Record, err error) {
	outcomes, err := lookUp(ctx, p, claims)
	if err != nil {
		return nil, err
	}
	var decided []sale.Order
	for _, o := range outcomes {
		decided = append(decided, o)
	}
	if _, err := p.Gate.Apply(ctx, decided); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(slices.Clone(claims), func(r gate.Record) bool {
		o, found := outcomes[r.OrderID]
		return found && o.Status != sale.Queued
	}), nil
}

func lookUp(ctx context.Context, p *service.Process, records []gate.Record) (map[uuid.UUID]sale.Order, error) {
	if len(records) == 0 {
		return nil, nil
	}
	ids := make([]uuid.UUID, len(records))
	for i := range records {
		ids[i] = records[i].OrderID
	}
	orders, err := p.Ledger.Outcomes(ctx, ids...)
	byID := make(map[uuid.UUID]sale.Order, len(orders))
	for _, o := range orders {
		byID[o.OrderID] = o
	}
	return byID, err
}

func republish(ctx context.Context, p *service.Process, claims []gate.Record) (sale.Place, error) {
	messages := make([][]byte, len(claims))
	for i := range claims {
		messages[i] = claims[i].Message()
	}
	place, err := p.Queue.Publish(ctx, sale.Intents, messages)
	if err == nil {
		p.Log.Info("published claims again", "sale", claims[0].Sale, "count", len(claims))
	}
	return place, err
}
