//go:build deploy

package deploy

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/api"
	"github.com/sluice/sluice/internal/fleettest"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/storetest"
)

// nextVersion builds the programs with the next message format, and returns their folder.
func nextVersion(t *testing.T) string {
	t.Helper()
	path, dir := filepath.Join(fleettest.Root(), "internal", "sale", "message.go"), t.TempDir()
	source, _ := os.ReadFile(path)
	next := savedAs(t, strings.Replace(string(source), "const Format = ", "const Format = 1 + ", 1))
	overlay := savedAs(t, fmt.Sprintf(`{"Replace": {%q: %q}}`, path, next))
	build := exec.CommandContext(t.Context(), "go", "build", "-overlay", overlay, "-ldflags=-s -w", "-o", dir+"/", "./cmd/...")
	build.Dir = fleettest.Root()
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return dir
}

// mixed is a fleet whose processes are upgraded one at a time.
type mixed struct {
	*fleettest.Fleet
	next string
}

func (m mixed) startNext(kind string) *fleettest.Service {
	m.Programs = m.next
	defer func() { m.Programs = "" }()
	return m.Start(kind)
}

func (m mixed) upgrade(old *fleettest.Service, kind string) *fleettest.Service {
	if err := old.Stop(); err != nil {
		m.T.Fatal(err)
	}
	return m.startNext(kind)
}

func (m mixed) awaitLog(s *fleettest.Service, doing string) {
	m.T.Helper()
	storetest.Eventually(m.T, "the log says that it cannot "+doing, func() bool {
		for line := range strings.Lines(s.Output()) {
			if strings.Contains(line, "cannot "+doing) && strings.Contains(line, sale.ErrNewerFormat.Error()) {
				return true
			}
		}
		return false
	})
}

func (m mixed) awaitFailed(n int) {
	m.T.Helper()
	storetest.Eventually(m.T, fmt.Sprint(n, " orders are failed"), func() bool { return m.Status().Failed == n })
}

func (m mixed) awaitSold() {
	m.T.Helper()
	storetest.Eventually(m.T, "the stores agree on one order", func() bool {
		var audit sale.Audit
		return m.Try(http.MethodGet, api.SalePath("drop")+"/audit", "", &audit) == nil && audit.OK && audit.Sold == 1
	})
}

// replayAfterUpgrade shows that the old admin leaves the one failed message alone, and that the next replays it.
func (m mixed) replayAfterUpgrade() {
	m.T.Helper()
	replay := []string{"failed", "replay", "--error", "newer format"}
	fleettest.Stops(m.T, m.Command("sluice", replay...), "1 stay failed")
	m.MustRun(append(replay, "--admin-url", m.startNext("admin").URL)...)
	m.awaitFailed(0)
}

func TestAMessageOfANewerVersionIsNeverDropped(t *testing.T) {
	t.Parallel()
	next := nextVersion(t)
	start := func(t *testing.T) mixed {
		t.Parallel()
		m := mixed{fleettest.New(t, storetest.New(t)), next}
		m.Start("admin")
		m.Sale("drop", `{"stock": 1}`)
		return m
	}

	t.Run("by the notifier or a webhook", func(t *testing.T) {
		m := start(t)
		notifier, shop := m.StartAll("notifier", "ingest")[0], m.Endpoint(`"rate": 100`, nil)
		m.startNext("consumer")
		ann := m.Shopper("drop", "ann").MustBuy()
		m.awaitLog(notifier, "apply events")
		m.awaitLog(notifier, "read an event")
		storetest.Eventually(t, "the event still waits", func() bool { return m.Status().EventsBacklog > 0 })

		m.upgrade(notifier, "notifier")
		shop.Await(1)
		if got := shop.Posts()[0]; !strings.Contains(string(got.Raw), ann.OrderID.String()) {
			t.Errorf("the shop got %s", got.Raw)
		}
		storetest.Eventually(t, "the event is applied", func() bool { return m.Status().EventsBacklog == 0 })
		m.Await(ann.Ticket, sale.Confirmed)
	})

	t.Run("by the consumer or a replay", func(t *testing.T) {
		m := start(t)
		m.startNext("ingest")
		m.startNext("notifier")
		ann := m.Shopper("drop", "ann").MustBuy()
		var audit sale.Audit
		if m.Must(http.MethodGet, api.SalePath("drop")+"/audit", "", &audit); len(audit.Problems) != 1 || !strings.Contains(audit.Problems[0], "newer format") {
			t.Errorf("the audit found %q", audit.Problems)
		}
		consumer := m.Start("consumer")
		m.awaitFailed(1)
		m.Await(ann.Ticket, sale.Confirmed) // from its claim

		m.upgrade(consumer, "consumer")
		m.replayAfterUpgrade()
		m.awaitSold()
	})

	for name, paused := range map[string]bool{"in the backlog": true, "among the failed": false} {
		t.Run("by a rebuild, "+name, func(t *testing.T) {
			m := start(t)
			m.Rules(fmt.Sprintf(`{"drain_paused": %t}`, paused))
			m.startNext("ingest")
			m.startNext("notifier")
			ann := m.Shopper("drop", "ann").MustBuy()
			m.EmptyRedis()
			consumer := m.Start("consumer")
			m.awaitLog(consumer, "rebuild sales")
			if !paused {
				m.awaitFailed(1)
				storetest.Eventually(t, "the backlog is gone", func() bool { return m.Status().Backlog == 0 })
				consumer = m.upgrade(consumer, "consumer")
				m.awaitLog(consumer, "rebuild sales")
			}
			if token, ticket := m.Shopper("drop", "bob").AskToken(), m.Poll(ann.Ticket); token.Token != "" || ticket.HTTP == http.StatusNotFound {
				t.Fatalf("Ann's order is forgotten: Bob got %s, and she %s", token, ticket)
			}

			if paused {
				m.upgrade(consumer, "consumer")
				m.Await(ann.Ticket, sale.Queued)
				m.Rules(`{"drain_paused": false}`)
			} else {
				m.replayAfterUpgrade()
			}
			m.Await(ann.Ticket, sale.Confirmed)
			m.awaitSold()
		})
	}
}
