package ledger

import (
	"database/sql/driver"
	"errors"
	"log/slog"
	"testing"

	"github.com/sluice/sluice/internal/storetest"
)

func TestMain(m *testing.M) { storetest.Main(m) }

func TestAConnectionThatStaysBusyIsDropped(t *testing.T) {
	l, err := Open(storetest.New(t).DatabaseURL, "test", slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	conn, err := l.db.Conn(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	// Rows that nobody reads leave it as an error and a disconnect do.
	if err := errors.Join(conn.Raw(func(raw any) error {
		_, err := raw.(driver.QueryerContext).QueryContext(t.Context(), `SELECT 1`, nil) //nolint:errcheck // lib/pq has the method
		return err
	}), conn.Close()); err != nil {
		t.Fatal(err)
	}
	if first, second := l.exec(t.Context(), `SELECT 1`), l.exec(t.Context(), `SELECT 1`); first == nil || second != nil {
		t.Fatalf("got %v and then %v, want the first call alone to fail", first, second)
	}
}
