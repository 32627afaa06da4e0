package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/sale"
)

var recountScript = saleScript("recount")

// ErrMoving means that the sale changed while its records were being counted.
var ErrMoving = errors.New("the sale changed during the count")

// Miscount is a counter that differs from what the records add up to. The scripts never cause one; a hand can.
type Miscount struct {
	key, field string
	is, should int
}

func (m Miscount) String() string {
	return fmt.Sprintf("Redis counts %d for %q in %s, but its records add up to %d", m.is, m.field, m.key, m.should)
}

// Recount is a sale's counters checked against its records.
type Recount struct {
	ref     sale.Ref
	changed string
	Wrong   []Miscount
}

// Recount adds up the sale's records. It holds a counter for each shopper in memory.
func (g *Gate) Recount(ctx context.Context, ref sale.Ref) (Recount, error) {
	before, err := g.hashes(ctx, []sale.Ref{ref}, "state")
	if err != nil {
		return Recount{}, err
	}
	r := Recount{ref: ref, changed: before[0]["changed"]}
	should, err := g.addUp(ctx, ref, parseCounts(before[0]).Stock)
	if err != nil {
		return r, err
	}
	for _, key := range []string{"shoppers", "holders", "state"} {
		want, seen := should[key], map[string]bool{}
		if err := g.scanHash(ctx, g.key(ref, key), func(pairs []string) error {
			for pair := range slices.Chunk(pairs, 2) {
				units, _, _ := strings.Cut(pair[1], "\t")
				_, counted := want[pair[0]]
				counted = counted || key != "state" || strings.HasPrefix(pair[0], "held:") || strings.HasPrefix(pair[0], "sold:")
				if counted && !seen[pair[0]] && number(units) != want[pair[0]] {
					r.Wrong = append(r.Wrong, Miscount{key, pair[0], number(units), want[pair[0]]})
				}
				seen[pair[0]] = true
			}
			return nil
		}); err != nil {
			return r, err
		}
		for field, n := range want {
			if !seen[field] && n != 0 {
				r.Wrong = append(r.Wrong, Miscount{key, field, 0, n})
			}
		}
	}
	after, err := g.Changed(ctx, []sale.Ref{ref})
	if err != nil || after[0] != integer(r.changed) {
		return Recount{}, cmp.Or(err, ErrMoving)
	}
	return r, nil
}

// addUp returns what each counter should be, by key and field.
func (g *Gate) addUp(ctx context.Context, ref sale.Ref, stock sale.Units) (map[string]map[string]int, error) {
	state := map[string]int{"held": 0, "sold": 0, "queued": 0, "failed": 0, "unclaimed": 0, "stock": stock.Total()}
	shoppers, holders, seen := map[string]int{}, map[string]int{}, map[[16]byte]bool{}
	err := g.Scan(ctx, ref, func(records []Record) error {
		for _, r := range records {
			if seen[r.OrderID] || !r.Status.Holds() {
				continue
			}
			seen[r.OrderID] = true
			shoppers[strings.Clone(r.Shopper)] += r.Quantity
			holders[r.Device] += r.Quantity
			holders[r.Address] += r.Quantity
			state["held"] += r.Quantity
			state["held:"+r.Variant] += r.Quantity
			if r.Status.Sold() {
				state["sold"] += r.Quantity
				state["sold:"+r.Variant] += r.Quantity
			} else {
				state[string(r.Status)]++
			}
		}
		return nil
	})
	delete(holders, "")
	for variant, units := range stock {
		state["unclaimed"] += max(0, units-state["held:"+variant])
	}
	return map[string]map[string]int{"state": state, "shoppers": shoppers, "holders": holders}, err
}

// Correct overwrites the wrong counters, or returns ErrMoving if the count is out of date.
func (g *Gate) Correct(ctx context.Context, r Recount) error {
	// A write to the state ends the count's validity, so those go last and together.
	first := slices.IndexFunc(r.Wrong, func(m Miscount) bool { return m.key == "state" })
	if first < 0 {
		first = len(r.Wrong)
	}
	for _, chunk := range append(slices.Collect(slices.Chunk(r.Wrong[:first], MaxBatch)), r.Wrong[first:]) {
		args := []any{r.changed}
		for _, m := range chunk {
			args = append(args, m.key, m.field, m.should)
		}
		result, err := g.run(ctx, recountScript, r.ref, args...)
		if err != nil || number(result[0]) == 0 {
			return cmp.Or(err, ErrMoving)
		}
	}
	return nil
}
