//go:build bench

package bench

import (
	"encoding/json"
	"fmt"
	"net/url"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/fleettest"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/storetest"
)

// setting is an installation that differs from the plain one in one way. No path should cost much more in any of them.
type setting struct {
	name                   string
	sales, variants, units int
	// away is added to each round trip between a service and a store.
	away time.Duration
}

var (
	plain        = setting{name: "plain", sales: 1, units: 1_000_000}
	fewUnits     = setting{name: "10-units", sales: 1, units: 10}
	manySales    = setting{name: "1000-sales", sales: 1000, units: 1_000_000}
	manyVariants = setting{name: "200-variants", sales: 1, variants: 200, units: 1_000_000}
	farStores    = setting{name: "1ms-away", sales: 1, units: 1_000_000, away: time.Millisecond}
)

// site is a running fleet in a setting, with the sale "drop".
type site struct {
	setting
	*fleettest.Fleet
	b        *testing.B
	d        *direct
	services []*fleettest.Service
}

var kinds = []string{"admin", "ingest", "consumer", "notifier"}

func (s setting) start(b *testing.B) *site {
	stores := storetest.New(b)
	var links []*storetest.Link
	if s.away > 0 {
		links = append(links, storetest.LinkedKafka(b))
		stores.KafkaBrokers = []string{links[0].Addr}
		for _, address := range []*string{&stores.DatabaseURL, &stores.RedisURL} {
			u := must(url.Parse(*address))
			link := storetest.Proxy(b, u.Host)
			u.Host, links = link.Addr, append(links, link)
			*address = u.String()
		}
	}
	f := fleettest.New(b, stores)
	at := &site{setting: s, Fleet: f, b: b, d: openDirect(b, f), services: f.StartAll(kinds...)}
	for i := 1; i < s.sales; i++ {
		f.Sale(fmt.Sprint("other-", i), s.terms(sale.CaptchaNone))
	}
	f.Sale("drop", s.terms(sale.CaptchaNone))
	f.AwaitRules()
	for _, link := range links {
		link.Delay(s.away)
	}
	return at
}

// in is the same site for a sub-benchmark.
func (at *site) in(b *testing.B) *site {
	sub := *at
	sub.b, sub.Fleet = b, at.For(b)
	return &sub
}

func (s setting) terms(captcha sale.Captcha) string {
	variants := sale.Units{}
	for i := range s.variants {
		variants[s.variant(i)] = s.units / s.variants
	}
	return fmt.Sprintf(`{"stock": %d, "variants": %s, "price": 12900, "currency": "EUR", "token_ttl": "1h", "pay_within": "1h", "captcha": %q}`,
		s.units, must(json.Marshal(variants)), captcha)
}

// variant is what the i-th shopper orders.
func (s setting) variant(i int) string {
	if s.variants == 0 {
		return ""
	}
	return fmt.Sprint("size-", i%s.variants)
}

// millis is how long do takes.
func millis(do func()) float64 {
	start := time.Now()
	do()
	return time.Since(start).Seconds() * 1000
}

// report gives a sub-benchmark its one figure.
func report(b *testing.B, unit string, value float64) {
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(value, unit)
}
