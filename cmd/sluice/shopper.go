package main

import (
	"context"
	"fmt"
	"net/http"

	"github.com/jedib0t/go-pretty/v6/table"

	"github.com/sluice/sluice/internal/api"
	"github.com/sluice/sluice/internal/ledger"
)

type shopperCommands struct {
	Show  shopperShow  `cmd:"" help:"Show what became of a shopper's orders, in all sales."`
	Erase shopperErase `cmd:"" help:"Remove a person for good. Their orders stay, under a random id."`
}

type oneShopper struct {
	remote  `embed:""`
	Shopper string `arg:"" help:"The shopper's id: the sub of their login."`
}

type shopperShow struct {
	oneShopper `embed:""`
}

func (shopperShow) Help() string { return example("sluice shopper show customer-1042") }

func (c *shopperShow) Run(ctx context.Context) error {
	return call(ctx, &c.remote, http.MethodGet, api.ShopperPath(c.Shopper), nil, func(s *api.Shopper) {
		var rows []table.Row
		for _, o := range s.Orders {
			rows = append(rows, table.Row{o.Sale, o.Variant, o.Quantity, o.AcceptedAt, o.Status, orderNote(&o), o.OrderID, o.Ticket})
		}
		if len(rows) > 0 {
			printTable(table.Row{"sale", "variant", "units", "accepted", "status", "note", "order", "ticket"}, rows...)
		} else {
			fmt.Printf("%q has no orders. A request that was refused at the door leaves no record.\n", s.Shopper)
		}
		if s.Incomplete != "" {
			fmt.Println(s.Incomplete)
		}
	})
}

type shopperErase struct {
	oneShopper `embed:""`
}

func (c *shopperErase) Run(ctx context.Context) error {
	return call(ctx, &c.remote, http.MethodDelete, api.ShopperPath(c.Shopper), nil, func(e *ledger.Erasure) {
		fmt.Printf("Erased %q. Orders now under %s: %d.\nKafka keeps its messages until their retention ends.\n", c.Shopper, e.StandIn, e.Orders)
	})
}
