package e2e

import (
	"testing"

	"github.com/klauspost/compress/s2"

	"github.com/sluice/sluice/internal/fleettest"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/storetest"
)

func TestOutboxRowsThatCannotBeReadStayAndHoldUpNoOther(t *testing.T) {
	t.Parallel()
	f := fleettest.Start(t)
	s := f.Sale("drop", `{"stock": 3}`)
	ann, bob, cat := unclaimedIntent(t, s, "ann"), unclaimedIntent(t, s, "bob"), unclaimedIntent(t, s, "cat")
	packed := func(intent *sale.Intent) []byte { return s2.Encode(nil, intent.Message()) }
	rows := func() int { return f.Count(`SELECT count(*) FROM outbox`) }

	// The damaged rows are more than the relay reads at once.
	const damaged = 600
	f.DB().MustExec(`SELECT owe('intents', 'damaged') FROM generate_series(1, $1::integer)`, damaged)
	f.DB().MustExec(`SELECT owe('refunds', $1), owe('intents', $2)`, packed(bob), packed(ann))
	f.Await(ann.Ticket, sale.Confirmed)
	storetest.Eventually(t, "only the unreadable rows are left", func() bool { return rows() == damaged+1 })
	storetest.Eventually(t, "the alarm is up", func() bool { return len(f.Status().Alarms) > 0 })
	mentions(t, f.Status().Alarms[0].Message, "outbox", "row 1:", "corrupt")

	// An upgrade is a program that can read what is stored.
	f.DB().MustExec(`UPDATE outbox SET topic = 'intents'`)
	f.DB().MustExec(`UPDATE outbox SET messages = $1 WHERE id = 1`, packed(cat))
	f.Await(bob.Ticket, sale.Confirmed)
	f.Await(cat.Ticket, sale.Confirmed)
	storetest.Eventually(t, "those two rows are gone", func() bool { return rows() == damaged-1 })
}
