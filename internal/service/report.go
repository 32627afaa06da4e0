package service

import (
	"context"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/retry"
	"github.com/sluice/sluice/internal/sale"
)

// report tells the fleet about this process each second, and takes it off the list when it stops.
func (p *Process) report(ctx context.Context) error {
	report := sale.Report{Name: p.Name, Service: p.service, Version: Version(), StartedAt: time.Now().UTC()}
	retry.Every(ctx, p.Log, "report to the fleet", time.Second, func(ctx context.Context) (err error) {
		report.Breakers = p.Breakers()
		if report.Figures, err = p.figures(); err != nil {
			return err
		}
		return p.Ledger.Report(ctx, &report)
	})
	return p.Ledger.Leave(context.WithoutCancel(ctx), p.Name)
}

// figures names each counter and gauge that is not 0 by its name and labels, as in "requests_total code=ok route=orders".
func (p *Process) figures() (map[string]float64, error) {
	families, err := p.Metrics.Gather()
	figures := map[string]float64{}
	for _, family := range families {
		for _, metric := range family.GetMetric() {
			name := strings.TrimPrefix(family.GetName(), "sluice_")
			for _, label := range metric.GetLabel() {
				name += " " + label.GetName() + "=" + label.GetValue()
			}
			if value := metric.GetCounter().GetValue() + metric.GetGauge().GetValue(); value != 0 {
				figures[name] = value
			}
		}
	}
	return figures, err
}
