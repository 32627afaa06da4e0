package ledger

import (
	"context"

	"github.com/sluice/sluice/internal/sale"
)

// ScanStored is Scan with the time of each write.
func (l *Ledger) ScanStored(ctx context.Context, ref sale.Ref, visit func([]sale.StoredOutcome) error) error {
	return stream(ctx, l, visit, `
		SELECT id, shopper_id, variant, quantity, status, '' AS reason, created_at FROM orders WHERE sale_id = $1 AND sale_uid = $2
		UNION ALL
		SELECT id, shopper_id, variant, quantity, status, reason, changed_at FROM unfilled WHERE sale_id = $1 AND sale_uid = $2`,
		ref.ID, ref.UID)
}
