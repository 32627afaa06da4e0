package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/jedib0t/go-pretty/v6/table"

	"github.com/sluice/sluice/internal/rehearse"
)

type rehearseCommand struct {
	remote `embed:""`
	Plan   rehearse.Plan `embed:""`
}

func (rehearseCommand) Help() string {
	return `It makes a test sale of its own, and removes it afterwards. The load is real, and shares the drain with any sale that is running.

Examples:

	sluice rehearse
	sluice rehearse --url https://drop.shop.example --shoppers 100000 --stock 5000 --over 10s
	sluice rehearse --arrivals ramp --admission fair --captcha pow --json`
}

func (c *rehearseCommand) Run(ctx context.Context) error {
	report, err := rehearse.Run(ctx, &c.Plan, &c.Client, func(p rehearse.Progress) {
		fmt.Fprintf(os.Stderr, "%4.0fs  %d of %d arrived, %d done; %d accepted, %d confirmed; %d requests, %d refused\n",
			p.Elapsed.Seconds(), p.Arrived, c.Plan.Shoppers, p.Left, p.Accepted, p.Confirmed, p.Requests, p.Refused)
	})
	if report == nil {
		return err
	}
	c.print(report, func() { printRehearsal(report) })
	switch {
	case !report.OK:
		return errors.Join(errors.New("a promise was broken"), err)
	case report.Accepted == 0:
		return errors.Join(errors.New("no order was accepted, so the rehearsal shows nothing: see its refusals"), err)
	}
	return err
}

func printRehearsal(r *rehearse.Report) {
	result := "Not sold out"
	if r.SoldOut {
		result = "Sold out"
	}
	fmt.Printf("\n%s: %d shoppers bought %d of %d units in %.1f s.\n\n", result, r.Shoppers, r.Sold, r.Stock, r.Seconds)
	printTable(nil,
		table.Row{"requests", fmt.Sprintf("%d, at %.0f a second and %d at the peak", r.Requests, r.RequestsPerSecond, r.PeakRequestsPerSecond)},
		table.Row{"refusals", largestFirst(r.Refusals)},
		table.Row{"orders", fmt.Sprintf("%d accepted, and written at up to %d a second", r.Accepted, r.PeakWritesPerSecond)},
		table.Row{"stored", largestFirst(r.Stored)},
		table.Row{"shoppers", largestFirst(r.Endings)},
		table.Row{"scalper", fmt.Sprintf("%d units", r.Scalped)},
	)

	fmt.Println()
	var rows []table.Row
	for _, l := range r.Latencies {
		rows = append(rows, table.Row{l.Step, l.Count, tenths(l.P50), tenths(l.P90), tenths(l.P99), tenths(l.Max)})
	}
	printTable(table.Row{"step", "count", "p50 ms", "p90 ms", "p99 ms", "max ms"}, rows...)

	fmt.Println()
	rows = nil
	for _, v := range r.Promises {
		rows = append(rows, table.Row{map[bool]string{true: "kept", false: "BROKEN"}[v.Kept], v.Promise, v.Detail})
	}
	printTable(nil, rows...)

	if r.Bottleneck {
		fmt.Printf("\nThe rehearsal was itself the bottleneck, so Sluice may be faster than this: %s.\n", strings.Join(r.BottleneckSigns, "; "))
	} else {
		fmt.Println("\nThe rehearsal kept up with its schedule.")
	}
}

func tenths(ms float64) string { return fmt.Sprintf("%7.1f", ms) }
