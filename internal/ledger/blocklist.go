package ledger

import (
	"context"

	"github.com/lib/pq"

	"github.com/sluice/sluice/internal/blocklist"
	"github.com/sluice/sluice/internal/sale"
)

const liveBlocks = `FROM blocks WHERE removed_at IS NULL AND (expires_at IS NULL OR expires_at > now())`

// BlocksSince passes to apply the present state of each block that changed after a revision, or of all if that is 0.
func (l *Ledger) BlocksSince(ctx context.Context, revision int64, apply func(...blocklist.Change)) error {
	visit := func(page []blocklist.Change) error {
		apply(page...)
		return nil
	}
	if revision == 0 {
		return stream(ctx, l, visit, `SELECT kind, value, expires_at `+liveBlocks)
	}
	// In one statement, the planner would expect each batch to be as large as an import, and read the whole table.
	var batches []int64
	if err := l.list(ctx, &batches, `SELECT batch FROM block_revisions WHERE revision > $1`, revision); err != nil || len(batches) == 0 {
		return err
	}
	return stream(ctx, l, visit,
		`SELECT kind, value, expires_at, removed_at IS NOT NULL AS removed FROM blocks WHERE batch = ANY ($1)`, pq.Int64Array(batches))
}

// BlockFilter picks blocks. Its empty fields pick all.
type BlockFilter struct {
	Kind sale.BlockKind
	// Value is the start of a value, or any spelling of an address.
	Value string
	// After is the last block of the page before.
	After sale.Block
}

// Blocks returns a page of the blocks in force, by kind and value, and how many match on all pages.
func (l *Ledger) Blocks(ctx context.Context, f BlockFilter, limit int) (page []sale.Block, total int, err error) {
	// Naming the kinds lets the primary key find a value.
	const matching = liveBlocks + ` AND kind = ANY ($1) AND (starts_with(value, $2) OR kind = 'address' AND value = $3)`
	kinds := pq.StringArray{string(sale.BlockAddress), string(sale.BlockDevice), string(sale.BlockShopper)}
	if f.Kind != "" {
		kinds = pq.StringArray{string(f.Kind)}
	}
	address := (&sale.Block{Kind: sale.BlockAddress, Value: f.Value}).Canonical().Value
	if err := l.get(ctx, &total, `SELECT count(*) `+matching, kinds, f.Value, address); err != nil {
		return nil, 0, err
	}
	page = []sale.Block{}
	err = l.list(ctx, &page, `SELECT kind, value, reason, expires_at `+matching+` AND (kind, value) > ($4, $5) ORDER BY kind, value LIMIT $6`,
		kinds, f.Value, address, f.After.Kind, f.After.Value, limit)
	return page, total, err
}

// ScanBlockedAddresses passes the addresses and ranges that are blocked now to visit, a page at a time.
func (l *Ledger) ScanBlockedAddresses(ctx context.Context, visit func([]sale.Block) error) error {
	return stream(ctx, l, visit, `SELECT kind, value, expires_at `+liveBlocks+` AND kind = 'address' ORDER BY value`)
}
