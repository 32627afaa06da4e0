package ledger

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/jmoiron/sqlx"
	"github.com/lib/pq"

	"github.com/sluice/sluice/internal/sale"
)

// The constraints in schema/002_orders.sql that reject an order.
const (
	neverOversold = "never_oversold"
	purchaseLimit = "purchase_limit"
)

const (
	smallPart     = 256
	maxErrorBytes = 1000
)

var (
	errUnexpected = errors.New("the batch is not all new and fine")
	ownTrigger    = regexp.MustCompile(`\bcount_orders\(\)`)
)

// placeNew confirms every attempt in one statement, or returns errUnexpected.
func placeNew(ctx context.Context, tx *sqlx.Tx, attempts []*attempt) error {
	if len(attempts) > 0 && !slices.ContainsFunc(attempts, func(a *attempt) bool { return a.fault != nil }) {
		if refused, err := insertOrders(ctx, tx, attempts); refused == nil {
			return err
		}
	}
	return elsewhere{errUnexpected}
}

// place gives every attempt its outcome. Postgres decides: what it lets into orders is confirmed.
func place(ctx context.Context, tx *sqlx.Tx, attempts []*attempt, expect int32) error {
	var sound []*attempt
	for _, a := range attempts {
		if a.fault == nil {
			sound = append(sound, a)
		} else {
			a.settle(sale.Failed)
		}
	}
	size := MaxBatch
	if expect == expectRefusals {
		size = smallPart
	}
	if err := isolate(ctx, tx, sound, size); err != nil {
		return err
	}
	return insertUnfilled(ctx, tx, slices.DeleteFunc(slices.Clone(attempts), func(a *attempt) bool { return a.Status == sale.Confirmed }))
}

// isolate inserts the attempts in turn, in parts of up to a size, and halves each refused part until it has the one at fault.
// The next part is as long as the run before that fault, so that a batch of faults costs one statement each.
func isolate(ctx context.Context, tx *sqlx.Tx, attempts []*attempt, most int) error {
	// The first suspects of the attempts are known to hold a fault.
	for size, suspects, run := most, 0, 0; len(attempts) > 0; {
		n := min(size, len(attempts))
		if suspects > 0 {
			n = (suspects + 1) / 2
		}
		switch refused, err := insertOrders(ctx, tx, attempts[:n]); {
		case err != nil:
			return err
		case refused == nil:
			attempts, suspects, run = attempts[n:], max(0, suspects-n), run+n
			size = min(most, max(size, run))
		case !ordersFault(refused):
			return refused
		case n == 1:
			attempts[0].refuse(refused)
			attempts, size, suspects, run = attempts[1:], min(most, max(1, run)), 0, 0
		default:
			suspects = n
		}
	}
	return nil
}

// ordersFault is false for a server that is down, full, read-only, slow or wrongly set up: the batch then waits.
func ordersFault(err *pq.Error) bool {
	switch err.Code.Class() {
	case "08", "25", "26", "28", "3B", "3D", "3F", "40", "53", "55", "57", "58", "72", "F0", "XX":
		return false
	case "42", "0A":
		return shopsVerdict(err)
	}
	return !err.Fatal()
}

// shopsVerdict reports whether an error of access or naming came from a shop's trigger, going by the places
// that it names, innermost first. The only others are Sluice's own trigger and insert.
func shopsVerdict(err *pq.Error) bool {
	place, _, _ := strings.Cut(err.Where, "\n")
	if place == "" || ownTrigger.MatchString(err.Where) || strings.Contains(place, "insert_orders(") || strings.Contains(place, "INSERT INTO orders (id, sale_id,") {
		return false
	}
	// A right that is missing is missing for every order, but a RAISE may give any code.
	return err.Code.Name() != "insufficient_privilege" || strings.Contains(place, "RAISE")
}

func (a *attempt) refuse(err *pq.Error) {
	switch err.Constraint {
	case purchaseLimit:
		a.settle(sale.Rejected)
		a.Reason = string(sale.LimitReached)
	case neverOversold:
		a.settle(sale.Rejected)
		if a.Reason = string(sale.SoldOut); a.Quantity > 1 {
			a.Reason = string(sale.NotEnoughStock)
		}
	default:
		a.settle(sale.Failed)
		a.fault = errors.New(err.Message)
	}
}

func (a *attempt) settle(status sale.Status) {
	a.Status, a.Change, a.ChangedAt = status, string(status), a.at
	if a.Version++; status != sale.Confirmed {
		a.PayBy = nil
	}
}

// problem is the fault as Postgres can store it.
func (a *attempt) problem() string {
	if a.fault == nil {
		return ""
	}
	text := a.fault.Error()
	return strings.ReplaceAll(strings.ToValidUTF8(text[:min(len(text), maxErrorBytes)], "?"), "\x00", "?")
}
