package main

import (
	"context"
	"fmt"
	"net/http"

	"github.com/jedib0t/go-pretty/v6/table"

	"github.com/sluice/sluice/internal/api"
	"github.com/sluice/sluice/internal/sale"
)

type saleFunnel struct {
	oneSale `embed:""`
}

func (saleFunnel) Help() string { return example("sluice sale funnel runner-2") }

func (c *saleFunnel) Run(ctx context.Context) error {
	return call(ctx, &c.remote, http.MethodGet, api.SalePath(c.Sale)+"/funnel", nil, func(f *api.Funnel) {
		orders := f.Orders
		confirmed := orders[sale.Confirmed] + orders[sale.Paid] + orders[sale.Cancelled] + orders[sale.Expired]
		refusals := map[sale.Code]int{}
		for code, n := range f.Refusals {
			refusals[code] = int(n)
		}
		printTable(nil,
			table.Row{"captchas", fmt.Sprint(f.Captchas)},
			table.Row{"tokens", fmt.Sprint(f.Tokens)},
			table.Row{"accepted", fmt.Sprint(confirmed + orders[sale.Queued] + orders[sale.Failed] + orders[sale.Rejected])},
			table.Row{"confirmed", fmt.Sprint(confirmed)},
			table.Row{"paid", fmt.Sprint(orders[sale.Paid])},
			table.Row{"orders by status", largestFirst(orders)},
			table.Row{"refusals", largestFirst(refusals)},
		)
		if f.AgeSeconds >= 1 {
			fmt.Printf("\nThe orders were counted %.0f s ago.\n", f.AgeSeconds)
		}
	})
}
