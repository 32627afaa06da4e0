package e2e

import (
	"net/http"
	"testing"

	"github.com/sluice/sluice/internal/fleettest"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/storetest"
)

func TestGroupsFormThoughTheFirstBrokerTakesConnectionsAndNeverAnswers(t *testing.T) {
	t.Parallel()
	f := fleettest.New(t, storetest.New(t))
	broker := f.Stores.KafkaBrokers[0]
	mute := storetest.Proxy(t, broker)
	mute.Freeze()
	f.StartAll("admin", "ingest")
	f.Start("consumer", "SLUICE_KAFKA_BROKERS="+mute.Addr+","+broker)
	f.Sale("drop", `{"stock": 1}`)
	f.Await(f.Shopper("drop", "ann").MustBuy().Ticket, sale.Confirmed)
}

func TestAnIngestWithoutPostgresDeniesNoNewSaleOrOrder(t *testing.T) {
	t.Parallel()
	f := fleettest.New(t, storetest.New(t))
	f.StartAll("admin", "ingest")
	databaseURL, link := storetest.ProxyURL(t, f.Stores.DatabaseURL)
	cutOff := f.Start("ingest", "SLUICE_DATABASE_URL="+databaseURL)
	link.Cut()

	f.Sale("drop", `{"stock": 1}`)
	ann := f.Shopper("drop", "ann")
	token := ann.Token()
	accepted := awaitCode(t, "", func() fleettest.Reply { return ann.Order(token, 1, "") })

	ann = ann.At(cutOff)
	refused(t, ann.AskToken(), http.StatusServiceUnavailable, sale.Unavailable)
	repeat := ann.Order(token, 1, "")
	refused(t, repeat, http.StatusServiceUnavailable, sale.OutcomeUnknown)
	equal(t, "the ticket to ask for", repeat.Ticket.Ticket, accepted.Ticket.Ticket)

	link.Heal()
	equal(t, "the ticket", awaitCode(t, "", func() fleettest.Reply { return ann.Order(token, 1, "") }).Ticket.Ticket, accepted.Ticket.Ticket)
}
