//go:build deploy

package deploy

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/prometheus/common/model"

	"github.com/sluice/sluice/internal/fleettest"
	"github.com/sluice/sluice/internal/local"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/storetest"
)

// prometheus is a real server with the shipped rules, and fixed targets in place of Docker's DNS.
type prometheus struct{ address string }

func startPrometheus(t *testing.T, targets []*fleettest.Service) prometheus {
	var addresses []string
	for _, s := range targets {
		addresses = append(addresses, strings.TrimPrefix(s.Ops, "http://"))
	}
	dir := t.TempDir()
	config := fmt.Appendf(nil, `
global: { scrape_interval: 500ms, evaluation_interval: 500ms }
rule_files: [%q]
scrape_configs: [{ job_name: sluice, static_configs: [{ targets: ["%s"] }] }]`,
		filepath.Join(fleettest.Root(), "deploy/prometheus/rules.yml"), strings.Join(addresses, `", "`))
	if err := os.WriteFile(dir+"/config", config, 0o600); err != nil {
		t.Fatal(err)
	}
	var address string
	var server *local.Process
	if err := local.RetryPorts(func() (err error) {
		address = local.Loopback(local.FreePort())
		server, err = local.StartProcess(t.Context(), local.Command{
			Name: "prometheus", Path: "prometheus", Log: dir + "/log", Ready: "Server is ready",
			Args: []string{"--config.file", dir + "/config", "--storage.tsdb.path", dir + "/data", "--web.listen-address", address},
		})
		return err
	}); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Kill() })
	return prometheus{address}
}

// await waits until the query has a result.
func (p prometheus) await(t *testing.T, query string) model.Vector {
	t.Helper()
	var reply struct {
		Error string
		Data  struct{ Result model.Vector }
	}
	storetest.Eventually(t, "Prometheus has "+query, func() bool {
		res, err := http.PostForm("http://"+p.address+"/api/v1/query", url.Values{"query": {query}})
		if err != nil {
			t.Fatal(err)
		}
		if err := cmp.Or(json.NewDecoder(res.Body).Decode(&reply), res.Body.Close()); err != nil || reply.Error != "" {
			t.Fatalf("%s: %v %s", query, err, reply.Error)
		}
		return len(reply.Data.Result) > 0
	})
	return reply.Data.Result
}

var (
	selector = regexp.MustCompile(`\b(up|(?:sluice|process)_\w+)\b(?:\{([^}]*)\})?`)
	matcher  = regexp.MustCompile(`(\w+)(?:=~|!=|=)"([^"]*)"`)
)

// checkNames fails unless every metric, label and label value that the query names is a real one.
// An alert with a slip in any of them would just never fire.
func (p prometheus) checkNames(t *testing.T, query string) {
	t.Helper()
	labels := model.LabelSet{}
	for _, s := range selector.FindAllStringSubmatch(query, -1) {
		labels = labels.Merge(model.LabelSet(p.await(t, s[0])[0].Metric))
		for _, m := range matcher.FindAllStringSubmatch(s[2], -1) {
			for value := range strings.SplitSeq(m[2], "|") {
				p.await(t, fmt.Sprintf("%s{%s=%q}", s[1], m[1], value))
			}
		}
	}
	for _, list := range captures(`(?:by|on|group_left) \(([^)]*)\)`, query) {
		for _, name := range captures(`(\w+)`, list) {
			if labels[model.LabelName(name)] == "" {
				t.Errorf("no metric has the label %s in: %s", name, query)
			}
		}
	}
}

type dashboardQuery struct {
	Expr   string
	Legend string `yaml:"legendFormat"`
}

func dashboardQueries(t *testing.T) (queries []dashboardQuery) {
	var dashboard struct {
		Panels []struct{ Targets []dashboardQuery }
	}
	decodeShipped(t, "deploy/grafana/dashboards/sluice.json", &dashboard)
	for _, panel := range dashboard.Panels {
		queries = append(queries, panel.Targets...)
	}
	if len(queries) == 0 {
		t.Fatal("the dashboard has no queries")
	}
	return queries
}

func TestTheDashboardAndTheAlertsFitARealFleet(t *testing.T) {
	t.Parallel()
	f := fleettest.New(t, storetest.New(t))
	services := f.StartAll("admin", "ingest", "notifier", "consumer", "consumer")
	f.Sale("drop", `{"stock": 30}`)
	f.Endpoint(`"rate": 0`, nil)
	p := startPrometheus(t, services)
	p.await(t, "sum(sluice_ready) == 5")

	// The whole sale may fall between two scrapes.
	f.Fill("drop", 30)
	f.AwaitDrained("drop")
	late := f.Shopper("drop", "late")
	storetest.Eventually(t, "the sale is sold out", func() bool { return late.AskToken().Code == sale.SoldOut })
	p.await(t, `sum(sluice_drained_total{status="confirmed"}) == 30`)

	t.Run("every panel has data", func(t *testing.T) {
		for _, query := range dashboardQueries(t) {
			p.checkNames(t, query.Expr)
			series := p.await(t, strings.ReplaceAll(query.Expr, "$__rate_interval", "5m"))[0].Metric
			for _, label := range captures(`\{\{(\w+)\}\}`, query.Legend) {
				if series[model.LabelName(label)] == "" {
					t.Errorf("the legend's %s is not in the result of: %s", label, query.Expr)
				}
			}
		}
	})
	t.Run("every rule reads real series, and none is about to fire", func(t *testing.T) {
		for _, rule := range promRules(t) {
			p.checkNames(t, rule.Expr)
			p.await(t, "("+rule.Expr+") or vector(0)") // series that do not match up are an error only now
		}
		p.await(t, "absent(ALERTS)")
	})
	t.Run("two consumers show one backlog to the autoscaler, and none show none", func(t *testing.T) {
		f := f.For(t)
		f.Rules(`{"drain_rate": 0, "drain_paused": true}`)
		f.Sale("next", `{"stock": 7}`)
		f.Fill("next", 7)
		p.await(t, "count(sluice_backlog == 7) == 2 and sum(sluice:scalable_backlog) == 0")
		for _, consumer := range services[3:] {
			_ = consumer.Kill()
		}
		p.await(t, "absent(sluice:scalable_backlog)")
		p.await(t, `ALERTS{alertname="SluiceServiceMissing", role="consumer"}`)
	})
}
