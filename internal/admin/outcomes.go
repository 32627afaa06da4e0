package admin

import (
	"context"
	"encoding/json"
	"io"
	"net/http"

	"github.com/sluice/sluice/internal/sale"
)

// getOutcomes sends every outcome of a sale as JSON Lines, in no set order.
func (s *server) getOutcomes(w http.ResponseWriter, r *http.Request) error {
	stored, err := s.pathSale(r)
	if err != nil {
		return err
	}
	return s.sendLong(w, r, "application/jsonl", func(ctx context.Context, out io.Writer) error {
		encoder := json.NewEncoder(out)
		return s.Ledger.ScanStored(ctx, stored.Ref(), func(page []sale.StoredOutcome) error {
			for i := range page {
				if err := encoder.Encode(&page[i]); err != nil {
					return err
				}
			}
			return nil
		})
	})
}
