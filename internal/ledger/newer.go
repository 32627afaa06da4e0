package ledger

import (
	"context"

	"github.com/sluice/sluice/internal/sale"
)

// NewerCount returns how many failed orders are messages that their consumer was too old to read.
func (l *Ledger) NewerCount(ctx context.Context) (count int, err error) {
	err = l.get(ctx, &count, `SELECT count(*) FROM unfilled WHERE status = 'failed' AND ticket = '' AND strpos(error, $1) > 0`, sale.ErrNewerFormat.Error())
	return count, err
}
