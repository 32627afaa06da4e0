// Package samples keeps what each version stored in Postgres, Kafka and Redis, and tests that this one opens it all.
package samples

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/sluice/sluice/internal/api"
	"github.com/sluice/sluice/internal/fleettest"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/storetest"
	"github.com/sluice/sluice/schema"
)

func TestMain(m *testing.M) { storetest.Main(m) }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func currentFolder() string {
	migrations, _ := fs.Glob(schema.Migrations, "*.sql")
	return filepath.Join("testdata", fmt.Sprintf("schema-%d-format-%d", len(migrations), sale.Format))
}

func TestThisVersionHasSamples(t *testing.T) {
	if _, err := os.Stat(currentFolder()); err != nil {
		t.Fatalf("run `make samples`: %v", err)
	}
}

func TestEveryVersionsSamplesOpen(t *testing.T) {
	versions, err := os.ReadDir("testdata")
	must(t, err)
	for _, version := range versions {
		t.Run(version.Name(), func(t *testing.T) {
			t.Parallel()
			read := func(name string) string {
				content, err := os.ReadFile(filepath.Join("testdata", version.Name(), name))
				must(t, err)
				return string(content)
			}
			f := fleettest.Unmigrated(t, storetest.New(t))
			loadDatabase(f, read("database.sql"))
			f.MustRun("migrate")
			loadRedis(f, read("redis.txt"))
			loadTopic(f, sale.Intents, read("intents.jsonl"))
			loadTopic(f, sale.Events, read("events.jsonl"))
			messagesKeepEveryField(t, read("intents.jsonl"), read("events.jsonl"))

			var answers []answer
			must(t, json.Unmarshal([]byte(read("answers.json")), &answers))
			f.StartAll("admin", "ingest")
			for _, want := range answers {
				holds(t, want.Path, ask(f, want.question).Body, want.Body)
			}
			finishesTheWork(f, answers)
		})
	}
}

func messagesKeepEveryField(t *testing.T, intents, events string) {
	for _, message := range lines(intents) {
		intent, err := sale.ParseIntent(message)
		must(t, err)
		holds(t, "an intent", intent.Message(), message)
	}
	for _, message := range lines(events) {
		order, err := sale.ParseEvent(message)
		must(t, err)
		holds(t, "an event", order.Event(), message)
	}
}

// finishesTheWork expects all that was under way to end well: intents, claims, the outbox, failed orders and deliveries.
func finishesTheWork(f *fleettest.Fleet, answers []answer) {
	var delivered atomic.Int64
	shop := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { delivered.Add(1) }))
	defer shop.Close()
	// The endpoint and the topic are this test's, not those of the samples.
	var webhook string
	must(f.T, f.DB().Get(&webhook, `UPDATE webhooks SET address = $1, offsets = '{}' RETURNING id`, shop.URL))
	f.Must(http.MethodPost, "/v1/webhooks/"+webhook+"/retry", "{}", nil)
	f.Must(http.MethodPost, "/v1/failed/replay", `{"all": true}`, nil)
	consumer := f.StartAll("consumer", "notifier")[0]

	for _, a := range answers {
		var ticket sale.Ticket
		if strings.HasPrefix(a.Path, "/v1/tickets/") && json.Unmarshal(a.Body, &ticket) == nil && (ticket.Status == sale.Queued || ticket.Status == sale.Failed) {
			f.Await(ticket.Ticket, sale.Confirmed)
		}
	}
	storetest.Eventually(f.T, "nothing waits but the message that never was an intent", func() bool {
		status := f.Status()
		return status.Backlog+status.EventsBacklog == 0 && status.Failed == 1 &&
			delivered.Load() >= 2 && f.Count(`SELECT (SELECT count(*) FROM outbox) + (SELECT count(*) FROM deliveries)`) == 0
	})
	var list api.Sales
	f.Must(http.MethodGet, "/v1/sales", "", &list)
	for _, s := range list.Sales {
		f.Audit(s.ID)
	}
	if consumer.Metric(`sluice_repairs_total{action="rebuilt"}`) > 0 {
		f.T.Error("Redis was rebuilt, not read")
	}
}
