//go:build deploy

package deploy

import (
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/sluice/sluice/internal/fleettest"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/storetest"
)

func TestManagedPostgres(t *testing.T) {
	t.Parallel()
	stores, ours, theirs := storetest.New(t), storetest.NewAuthority(t), storetest.NewAuthority(t)
	plain := stores.DatabaseURL
	stores.DatabaseURL = storetest.ManagedPostgres(t, ours)
	f := fleettest.New(t, stores)
	with := func(pairs ...string) string { return "SLUICE_DATABASE_URL=" + urlWith(stores.DatabaseURL, pairs...) }

	stopsWith(f, "password authentication failed", with("password", storePassword))
	fleettest.Stops(t, f.Command("sluice", "migrate"), "password authentication failed", with("password", storePassword))
	stopsWith(f, "not trusted; give its CA as sslrootcert", with("sslrootcert", ""))
	stopsWith(f, "not trusted; give its CA as sslrootcert", with("sslrootcert", theirs.CA))
	stopsWith(f, "sslrootcert: cannot read the file: no such file", with("sslrootcert", ours.CA+".gone", "sslmode", "require"))
	stopsWith(f, "sslrootcert: the file holds no PEM certificate", with("sslrootcert", ours.Key))
	stopsWith(f, "is for another host", strings.Replace(with(), "127.0.0.1", "localhost", 1))
	stopsWith(f, "requires a valid client certificate", with("sslcert", "", "sslkey", ""))
	stopsWith(f, "sslcert and sslkey go together", with("sslkey", ""))
	stopsWith(f, "private key does not match", with("sslkey", theirs.Key))
	stopsWith(f, "would do without TLS", with("sslmode", "prefer"))
	stopsWith(f, "no encryption", with("sslmode", "disable", "sslrootcert", "", "sslcert", "", "sslkey", ""))
	stopsWith(f, "add ?sslmode=disable", "SLUICE_DATABASE_URL="+urlWith(plain, "sslmode", ""))
	stopsWith(f, "the server refused the handshake; check sslcert and sslkey", with("sslcert", theirs.Cert, "sslkey", theirs.Key))
	for _, mode := range []string{"verify-ca", "require"} {
		stopsWith(f, "not trusted", with("sslmode", mode, "sslrootcert", theirs.CA))
		f.Start("consumer", strings.Replace(with("sslmode", mode), "127.0.0.1", "localhost", 1))
	}
	f.Start("consumer", with("sslmode", "require", "sslrootcert", ""))

	f.Env = append(f.Env, with("sslrootcert", savedOnWindows(t, theirs.CA, ours.CA), "sslcert", savedOnWindows(t, ours.Cert), "sslkey", savedOnWindows(t, ours.Key)))
	sellsThrough(f)
}

func TestBehindPgBouncer(t *testing.T) {
	t.Parallel()
	stores := storetest.New(t)
	pooled := storetest.PgBouncer(t, stores.DatabaseURL)
	f := fleettest.Unmigrated(t, stores, "SLUICE_DATABASE_URL="+pooled)
	var migrations errgroup.Group
	for range 6 { // more than the pooler has connections
		migrations.Go(func() error {
			_, err := f.Run("migrate")
			return err
		})
	}
	if err := migrations.Wait(); err != nil {
		t.Fatal(err)
	}
	if n := f.Count(`SELECT count(*) FROM pg_locks JOIN pg_database d ON d.oid = database WHERE locktype = 'advisory' AND datname = current_database()`); n > 0 {
		t.Errorf("the migrations left %d locks in the pool", n)
	}
	stopsWith(f, "authentication failed", "SLUICE_DATABASE_URL="+urlWith(pooled, "password", storePassword))
	sellsThrough(f)

	f.Sale("brief", `{"stock": 1, "pay_within": "1s"}`)
	f.Await(f.Shopper("brief", "ann").MustBuy().Ticket, sale.Expired)

	f.DB().MustExec(`ALTER TABLE orders ADD CONSTRAINT no_bob CHECK (shopper_id <> 'bob')`)
	bob := f.Shopper("drop", "bob").MustBuy()
	f.Await(bob.Ticket, sale.Failed)
	f.DB().MustExec(`ALTER TABLE orders DROP CONSTRAINT no_bob`)
	f.MustRun("failed", "replay", "--all")
	f.Await(bob.Ticket, sale.Confirmed)

	f.EmptyRedis()
	commandsSay(f, [][2]string{
		{"orders pay " + bob.OrderID.String() + " --payment-ref pi_1", "paid"},
		{"orders export --sale drop", "pi_1"},
		{"orders list --sale brief", "expired"},
		{"sale update drop --stock 20", "20"},
		{"rules set drain_rate=777", "777"},
		{"block add shopper mallory", ""},
		{"block list", "mallory"},
		{"shopper show bob", "drop"},
		{"repair drop", "agree"},
		{"changes", "777"},
	})
	f.Await(bob.Ticket, sale.Paid)
}
