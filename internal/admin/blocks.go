package admin

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/api"
	"github.com/sluice/sluice/internal/blocklist"
	"github.com/sluice/sluice/internal/ledger"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/web"
)

func (s *server) getBlocks(w http.ResponseWriter, r *http.Request) error {
	query := r.URL.Query()
	filter := ledger.BlockFilter{Kind: sale.BlockKind(query.Get("kind")), Value: query.Get("value")}
	afterKind, afterValue, _ := strings.Cut(query.Get("after"), ":")
	filter.After = sale.Block{Kind: sale.BlockKind(afterKind), Value: afterValue}
	if query.Get("after") != "" && filter.After.Check() != nil {
		return sale.Invalid("after", "must be a page's `next`, which is KIND:VALUE of its last block")
	}
	limit, err := queryLimit(r)
	if err = cmp.Or(err, checkOptionalKind(filter.Kind), sale.CheckText("value", filter.Value, sale.MaxNameBytes)); err != nil {
		return err
	}
	var page api.Blocks
	if page.Blocks, page.Total, err = s.Ledger.Blocks(r.Context(), filter, limit+1); err != nil {
		return err
	}
	if len(page.Blocks) > limit {
		last := page.Blocks[limit-1]
		page.Blocks, page.Next = page.Blocks[:limit], string(last.Kind)+":"+last.Value
	}
	return web.JSON(w, http.StatusOK, page)
}

func checkOptionalKind(kind sale.BlockKind) error {
	return sale.OneOf("kind", cmp.Or(kind, sale.BlockShopper), sale.BlockShopper, sale.BlockDevice, sale.BlockAddress)
}

func (s *server) postBlock(w http.ResponseWriter, r *http.Request) error {
	var b sale.Block
	if err := web.Decode(w, r, maxBodyBytes, &b); err != nil {
		return err
	}
	b.Value = strings.TrimSpace(b.Value) // a pasted space would make a block that matches nobody
	if err := cmp.Or(b.Check(), checkAhead(b.ExpiresAt)); err != nil {
		return err
	}
	if err := s.Ledger.AddBlock(r.Context(), who(r), b.Canonical()); err != nil {
		return err
	}
	return web.JSON(w, http.StatusCreated, b.Canonical())
}

func checkAhead(expiry *time.Time) error {
	if expiry != nil && !expiry.After(time.Now()) {
		return sale.Invalid("expires_at", "has passed, so nobody would be blocked")
	}
	return nil
}

func (s *server) deleteBlock(w http.ResponseWriter, r *http.Request) error {
	b := sale.Block{Kind: sale.BlockKind(r.URL.Query().Get("kind")), Value: strings.TrimSpace(r.URL.Query().Get("value"))}
	if err := b.Check(); err != nil {
		return err
	}
	if err := s.Ledger.RemoveBlock(r.Context(), who(r), b.Canonical()); err != nil {
		return err
	}
	w.WriteHeader(http.StatusNoContent)
	return nil
}

func (s *server) getDenyFile(w http.ResponseWriter, r *http.Request) error {
	return s.sendLong(w, r, "text/plain; charset=utf-8", func(ctx context.Context, out io.Writer) error {
		if _, err := io.WriteString(out, blocklist.NginxHeader); err != nil {
			return err
		}
		return s.Ledger.ScanBlockedAddresses(ctx, func(page []sale.Block) error { return blocklist.WriteNginx(out, page) })
	})
}
