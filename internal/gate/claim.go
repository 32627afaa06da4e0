package gate

import (
	"context"
	"math/rand/v2"
	"strconv"

	"github.com/sluice/sluice/internal/sale"
)

// MaxBatch is the most items that one script takes. It keeps a call to a few milliseconds of Redis.
const MaxBatch = 500

var (
	claimScript = saleScript("claim")
	sentScript  = saleScript("sent")
)

// Claim is one try to spend a token.
type Claim struct {
	// Record is the order as it is asked for. After a repeat it is the order that the token already has.
	Record
	// Refusal is the door's reason to turn a new order away, which a repeat ignores. Afterwards it is the gate's.
	Refusal sale.Code
	// Repeat is true if the token had an order, and Sent if that order is surely in Kafka or past it.
	Repeat, Sent bool
}

// Batch names the claims that one call made. Repair watches it until each has an outcome.
type Batch string

// Claim decides the claims in one atomic step, and fills in each. At most room orders of the sale may be queued.
// After an error other than ErrNotReady, any of them may have been made.
func (g *Gate) Claim(ctx context.Context, s *sale.Sale, room int, claims []*Claim) (Batch, error) {
	batch := strconv.FormatUint(rand.Uint64(), 36)
	args := append(make([]any, 0, 6+3*len(claims)), batch, room, s.PerShopper, s.PerDevice, s.PerIP)
	for _, c := range claims {
		args = append(args, c.Ticket, encodeBody(&c.Order), string(c.Refusal))
	}
	results, err := g.run(ctx, claimScript, s.Ref(), args...)
	if err != nil {
		return "", err
	}
	for i, c := range claims {
		c.Refusal = sale.Code(text(results[i]))
		if repeat := list(results[i]); repeat != nil {
			c.Repeat, c.Sent = true, number(repeat[1]) == 1
			if c.Record, err = decodeRecord(s.Ref(), c.Ticket, text(repeat[0])); err != nil {
				return "", err
			}
		} else if c.Refusal == "" {
			c.Seq = number(results[i])
		}
	}
	return Batch(batch), nil
}

// Receipt says that Kafka holds every open claim of a batch, at or before a place.
type Receipt struct {
	Batch Batch
	Place sale.Place
}

// MarkSent spares repair from publishing the batches again.
func (g *Gate) MarkSent(ctx context.Context, ref sale.Ref, receipts []Receipt) error {
	args := make([]any, 0, 2*len(receipts)+1)
	for _, r := range receipts {
		args = append(args, string(r.Batch), score(r.Place))
	}
	_, err := g.run(ctx, sentScript, ref, args...)
	return err
}

// score sorts places by partition and then offset, within the 53 bits that a sorted set keeps exactly.
func score(p sale.Place) int64 { return int64(p.Partition)<<42 | p.Offset }
