package e2e

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/api"
	"github.com/sluice/sluice/internal/fleettest"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/storetest"
)

func TestBlocklist(t *testing.T) {
	t.Parallel()
	f := fleettest.New(t, storetest.New(t), "SLUICE_TRUSTED_PROXIES=127.0.0.1")
	f.StartAll("admin", "ingest")
	f.Sale("drop", `{"stock": 100}`)
	f.Rules(`{"limits_enabled": false}`)
	list := func(query string) (page api.Blocks) {
		f.Must(http.MethodGet, "/v1/blocks?"+query, "", &page)
		return page
	}
	importFile := func(text string, flags ...string) error {
		path := filepath.Join(t.TempDir(), "blocks.csv")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			return err
		}
		_, err := f.Run(append([]string{"block", "import", path}, flags...)...)
		return err
	}

	t.Run("each kind is blocked and lifted", func(t *testing.T) {
		for _, c := range []struct {
			kind, added, removed string
			who                  *fleettest.Shopper
		}{
			{"shopper", "a&b=c d", "a&b=c d", f.Shopper("drop", "a&b=c d")},
			{"device", "farm", "farm", f.Shopper("drop", "bob", "device", "farm")},
			{"address", "203.0.113.9/24", "203.0.113.0/24", shopperFrom(f, "drop", "carl", "203.0.113.200")},
			{"address", "2001:DB8::1", "2001:db8::2", shopperFrom(f, "drop", "dora", "2001:db8::3")},
		} {
			f.MustRun("block", "add", c.kind, c.added)
			awaitCode(t, sale.Blocked, c.who.AskToken)
			equal(t, "found", list("value="+url.QueryEscape(c.added)).Total, 1)
			f.Shopper("drop", "bystander").Token()
			f.MustRun("block", "remove", c.kind, c.removed)
			awaitCode(t, "", c.who.AskToken)
		}
		equal(t, "lifting again", sale.CodeOf(f.Try(http.MethodDelete, "/v1/blocks?kind=device&value=farm", "", nil)), sale.NotFound)
	})

	t.Run("a block stops a held token, but not a retry", func(t *testing.T) {
		buyer, holder := f.Shopper("drop", "buyer", "device", "shared"), f.Shopper("drop", "holder", "device", "shared")
		spent, held := buyer.Token(), holder.Token()
		accepted := fleettest.Insist(func() fleettest.Reply { return buyer.Order(spent, 1, "") })
		f.MustRun("block", "add", "device", "shared")
		awaitCode(t, sale.Blocked, holder.AskToken)
		refused(t, holder.Order(held, 1, ""), http.StatusForbidden, sale.Blocked)
		equal(t, "the retry", buyer.Order(spent, 1, "").OrderID, accepted.OrderID)
		refused(t, holder.At(f.Start("ingest")).AskToken(), http.StatusForbidden, sale.Blocked) // its very first request
		f.MustRun("block", "remove", "device", "shared")
	})

	t.Run("an expired block leaves memory and then Postgres", func(t *testing.T) {
		f.MustRun("block", "add", "shopper", "brief", "--expires-at", "+1h")
		awaitCode(t, sale.Blocked, f.Shopper("drop", "brief").AskToken)
		f.DB().MustExec(`UPDATE blocks SET expires_at = now() WHERE value = 'brief'`)
		equal(t, "listed", list("").Total, 0)
		storetest.Eventually(t, "the ingest holds no block", func() bool { return f.Ingest.Metric("sluice_blocks") == 0 })
		f.DB().MustExec(`UPDATE blocks SET removed_at = now() - interval '2 hours'`)
		storetest.Eventually(t, "the rows are gone", func() bool { return f.Count(`SELECT count(*) FROM blocks`) == 0 })
	})

	t.Run("bad blocks are refused", func(t *testing.T) {
		for _, body := range []string{
			`{}`, `{"kind": "address", "value": "0.0.0.0/0"}`, `{"kind": "address", "value": "shop.example"}`,
			`{"kind": "shopper", "value": "a\u0000"}`, `{"kind": "shopper", "value": "a", "expires_at": "2020-01-01T00:00:00Z"}`,
		} {
			equal(t, body, sale.CodeOf(f.Try(http.MethodPost, "/v1/blocks", body, nil)), sale.InvalidRequest)
		}
		for _, query := range []string{"kind=robot", "value=%00", "after=x", "limit=0"} {
			equal(t, query, sale.CodeOf(f.Try(http.MethodGet, "/v1/blocks?"+query, "", nil)), sale.InvalidRequest)
		}
	})

	t.Run("a spreadsheet is imported whole", func(t *testing.T) {
		const sheet = "\ufeffType;Value;Note;Expires\r\nuser;007;bot;01/02/2099 10:00\r\nIP;198.51.100.0/24;;\r\nuser;old;;01/02/2001 10:00\r\n"
		flags := []string{"--zone", "Europe/Berlin", "--date-order", "dmy"}
		if err := importFile(sheet+"IP;198.51.100.999;;\r\n", flags...); err == nil || !strings.Contains(err.Error(), "line 5") {
			t.Fatalf("a bad row gave %v", err)
		}
		equal(t, "a dry run", importFile(sheet, append(flags, "--dry-run")...), nil)
		equal(t, "blocks so far", list("").Total, 0)
		equal(t, "the import", importFile(sheet, flags...), nil)

		first := list("limit=1")
		second := list("limit=1&after=" + url.QueryEscape(first.Next))
		equal(t, "the pages", fmt.Sprint(first.Total, first.Blocks[0].Value, ",", second.Blocks[0].Value, second.Next), "2198.51.100.0/24,007")
		equal(t, "the expiry", second.Blocks[0].ExpiresAt.UTC(), time.Date(2099, 2, 1, 9, 0, 0, 0, time.UTC))
		awaitCode(t, sale.Blocked, f.Shopper("drop", "007").AskToken)
		_, directives, _ := strings.Cut(f.MustRun("block", "export"), "\n")
		equal(t, "the deny file", directives, "deny 198.51.100.0/24;\n")
	})

	t.Run("an import under way holds up nothing, and shows whole or not at all", func(t *testing.T) {
		var file strings.Builder
		for i := range 12_000 {
			fmt.Fprintf(&file, "bot-%05d\n", i)
		}
		for _, fails := range []bool{true, false} {
			// An open insert of the last value stops the import in its second statement.
			obstacle := f.DB().MustBegin()
			obstacle.MustExec(`INSERT INTO blocks VALUES ('shopper', 'bot-11999', '', NULL, NULL, 0)`)
			done := make(chan error, 1)
			go func() { done <- importFile(file.String(), "--kind", "shopper") }()
			const waiting = `FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'transactionid'`
			storetest.Eventually(t, "the import waits", func() bool { return f.Count(`SELECT count(*) `+waiting) == 1 })

			if fails {
				f.Count(`SELECT count(pg_cancel_backend(pid)) ` + waiting)
				equal(t, "the import failed", <-done != nil, true)
			} else {
				f.Rules(`{"drain_rate": 500}`)
				f.Must(http.MethodPost, "/v1/blocks", `{"kind": "shopper", "value": "meanwhile"}`, nil)
				awaitCode(t, sale.Blocked, f.Shopper("drop", "meanwhile").AskToken)
			}
			equal(t, "bots before the commit", list("value=bot-").Total, 0)
			_ = obstacle.Rollback()
			if !fails {
				equal(t, "the import", <-done, nil)
			}
		}
		storetest.Eventually(t, "the ingest has them all", func() bool { return f.Ingest.Metric("sluice_blocks") == 12_003 })
	})
}
