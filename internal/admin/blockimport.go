package admin

import (
	"cmp"
	"net/http"
	"slices"
	"time"
	_ "time/tzdata" // a container may have no zones of its own

	"github.com/sluice/sluice/internal/api"
	"github.com/sluice/sluice/internal/blocklist"
	"github.com/sluice/sluice/internal/ledger"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/web"
)

const blocksShown = 10

// importBlocks takes the file as the body, and its options in the query.
func (s *server) importBlocks(w http.ResponseWriter, r *http.Request) error {
	options, err := importOptions(r)
	if err != nil {
		return err
	}
	dryRun, err := queryFlag(r, "dry_run")
	if err != nil {
		return err
	}
	if !s.importing.TryLock() {
		return ledger.ErrImporting
	}
	defer s.importing.Unlock()
	ctx, cancel := takeTime(w, r)
	defer cancel()
	_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(longTimeout))

	all, err := blocklist.Parse(r.Body, options)
	if err != nil {
		return sale.Refusef(sale.InvalidRequest, "nothing was imported: %v", err)
	}
	read := len(all)
	blocks := slices.DeleteFunc(all, func(b sale.Block) bool { return checkAhead(b.ExpiresAt) != nil })
	done := api.BlockImport{Imported: len(blocks), Expired: read - len(blocks), First: slices.Clone(blocks[:min(len(blocks), blocksShown)])}
	if !dryRun {
		if err := s.Ledger.ImportBlocks(ctx, who(r), blocks); err != nil {
			return err
		}
	}
	return web.JSON(w, http.StatusOK, done)
}

func importOptions(r *http.Request) (options blocklist.Options, err error) {
	query := r.URL.Query()
	options.Kind, options.Reason = sale.BlockKind(query.Get("kind")), query.Get("reason")
	options.DateOrder = blocklist.DateOrder(query.Get("date_order"))
	if zone := query.Get("zone"); zone != "" {
		// "Local" would be the server's zone, which the operator may not expect.
		if options.Zone, err = time.LoadLocation(zone); err != nil || zone == "Local" {
			return options, sale.Invalid("zone", "must be a name such as UTC or Europe/Berlin")
		}
	}
	options.ExpiresAt, err = queryTime(r, "expires_at")
	return options, cmp.Or(err, checkAhead(options.ExpiresAt), checkOptionalKind(options.Kind),
		sale.OneOf("date_order", cmp.Or(options.DateOrder, blocklist.DayFirst), blocklist.DayFirst, blocklist.MonthFirst))
}
