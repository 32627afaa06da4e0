package e2e

import (
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/sluice/sluice/internal/fleettest"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/storetest"
)

var sluiceSeries = regexp.MustCompile(`(?m)^sluice_\S+`)

// allSeries lists the names and labels of the processes' own series.
func allSeries(services []*fleettest.Service) (all []string) {
	for _, s := range services {
		all = append(all, sluiceSeries.FindAllString(string(s.Get("/metrics").Body), -1)...)
	}
	return all
}

// measuredFleet waits for the gauges that are absent until they have been measured.
func measuredFleet(t *testing.T) (*fleettest.Fleet, []*fleettest.Service) {
	f := fleettest.New(t, storetest.New(t))
	services := f.StartAll("admin", "ingest", "consumer", "notifier")
	awaitSeries(t, services, "sluice_drain_rate", "sluice_backlog", "sluice_events_backlog", "sluice_failed_orders")
	return f, services
}

func awaitSeries(t *testing.T, services []*fleettest.Service, wanted ...string) {
	t.Helper()
	for _, series := range wanted {
		storetest.Eventually(t, "there is "+series, func() bool { return slices.Contains(allSeries(services), series) })
	}
}

func TestNoRequestAndNoSaleAddsASeries(t *testing.T) {
	t.Parallel()
	f, services := measuredFleet(t)
	before := allSeries(services)

	for i := range 20 {
		id := fmt.Sprint("sale-", i)
		f.Sale(id, `{"stock": 1}`)
		f.Await(f.Shopper(id, "ann", "azp", id).MustBuy().Ticket, sale.Confirmed)
		late := f.Shopper(id, "late-"+id)
		awaitCode(t, sale.SoldOut, late.AskToken)
		for _, s := range []*fleettest.Service{services[0], f.Ingest, f.Notifier} {
			for _, path := range []string{"/v1/" + id, "/v1/sales/no-" + id, "/v1/tickets/" + id + "/events", "/orders?" + id} {
				for _, method := range []string{http.MethodGet, http.MethodPost, fmt.Sprint("ODD", i)} {
					if r := late.At(s).Do(method, path, "{"); r.HTTP < http.StatusBadRequest {
						t.Fatalf("%s %s: %s", method, path, r)
					}
				}
			}
		}
	}
	// Endpoints and limits have series of their own, for as long as they last.
	shop := f.Endpoint(`"rate": 0`, nil)
	f.MustRun("limit", "add", "brief", "--rate", "5")
	awaitSeries(t, services, `sluice_webhook_lag{webhook="`+shop.ID+`"}`, `sluice_limit_refused_total{rule="brief"}`,
		`sluice_webhook_attempts_total{result="failed",webhook="`+shop.ID+`"}`)
	f.MustRun("webhook", "remove", shop.ID)
	f.MustRun("limit", "remove", "brief")

	var added []string
	defer func() { t.Log("added:", added) }()
	storetest.Eventually(t, "no series is new", func() bool {
		added = slices.DeleteFunc(allSeries(services), func(s string) bool { return slices.Contains(before, s) })
		return len(added) == 0
	})
}

func TestTheMetricsPageListsEveryMetricWithItsLabelsAndSource(t *testing.T) {
	t.Parallel()
	f, services := measuredFleet(t)
	shop := f.Endpoint(`"rate": 0`, nil)
	awaitSeries(t, services, `sluice_webhook_gave_up{webhook="`+shop.ID+`"}`, `sluice_webhook_attempts_total{result="gave_up",webhook="`+shop.ID+`"}`)
	sources := map[string][]string{}
	for i, role := range []string{"admin", "ingest", "consumer", "notifier"} {
		parser := expfmt.NewTextParser(model.LegacyValidation)
		families, err := parser.TextToMetricFamilies(strings.NewReader(string(services[i].Get("/metrics").Body)))
		succeeds(t, err)
		for name, family := range families {
			var labels []string
			for _, label := range family.GetMetric()[0].GetLabel() {
				labels = append(labels, label.GetName())
			}
			if len(labels) > 0 {
				name += "{" + strings.Join(labels, ",") + "}"
			}
			if strings.HasPrefix(name, "sluice_") {
				sources[name] = append(sources[name], role)
			}
		}
	}

	page, err := os.ReadFile(filepath.Join(fleettest.Root(), "docs", "monitoring.md"))
	succeeds(t, err)
	for _, row := range regexp.MustCompile("(?m)^\\| `(sluice_\\S+)` \\| ([^|]+) \\|").FindAllStringSubmatch(string(page), -1) {
		name, said := row[1], strings.Replace(row[2], "all", "admin, ingest, consumer, notifier", 1)
		if got := strings.Join(sources[name], ", "); got != said {
			t.Errorf("%s comes from %q, and the page says %q", name, got, said)
		}
		delete(sources, name)
	}
	if len(sources) > 0 {
		t.Errorf("the page lacks %v", slices.Sorted(maps.Keys(sources)))
	}
}

func TestAConsumerThatLosesPostgresCountsErrorsAndShowsNoStaleGauge(t *testing.T) {
	t.Parallel()
	f := fleettest.New(t, storetest.New(t))
	database, link := storetest.ProxyURL(t, f.Stores.DatabaseURL)
	consumers := []*fleettest.Service{f.Start("consumer", "SLUICE_DATABASE_URL="+database)}
	awaitSeries(t, consumers, "sluice_failed_orders")

	link.Cut()
	storetest.Eventually(t, "the gauge is gone, and the outage shows", func() bool {
		return !slices.Contains(allSeries(consumers), "sluice_failed_orders") &&
			consumers[0].Metric(`sluice_breaker_open{store="postgres"}`) == 1 &&
			consumers[0].Metric(`sluice_store_errors_total{store="postgres"}`) >= 3
	})
	awaitSeries(t, consumers, "sluice_backlog") // it needs only Kafka
	link.Heal()
	awaitSeries(t, consumers, "sluice_failed_orders")
}
