package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/jedib0t/go-pretty/v6/table"

	"github.com/sluice/sluice/internal/api"
	"github.com/sluice/sluice/internal/sale"
)

type ordersCommands struct {
	List   ordersList   `cmd:"" help:"List orders, oldest first."`
	Export ordersExport `cmd:"" help:"Write all orders as CSV or JSON Lines. Test sales are left out."`
	Show   ordersShow   `cmd:"" help:"Show one order."`
	Pay    ordersPay    `cmd:"" help:"Mark an order paid."`
	Extend ordersExtend `cmd:"" help:"Give a shopper longer to pay."`
	Cancel ordersCancel `cmd:"" help:"Cancel an order, and put its units back on sale."`
}

type someOrders struct {
	remote  `embed:""`
	Sale    string `env:"-" help:"Only this sale's."`
	Status  string `env:"-" help:"Only confirmed, paid, cancelled or expired ones; or the rejected or failed ones, which are otherwise left out."`
	Shopper string `env:"-" help:"Only this shopper's."`
	After   string `env:"-" placeholder:"ORDER-ID" help:"Go on after this order."`
}

func (c *someOrders) query(name, value string) string {
	return url.Values{"sale": {c.Sale}, "status": {c.Status}, "shopper": {c.Shopper}, "after": {c.After}, name: {value}}.Encode()
}

type ordersList struct {
	someOrders `embed:""`
	Limit      int `default:"100" env:"-" help:"How many to list."`
}

func (ordersList) Help() string { return example("sluice orders list --sale runner-2 --status paid") }

func (c *ordersList) Run(ctx context.Context) error {
	return call(ctx, &c.remote, http.MethodGet, "/v1/orders?"+c.query("limit", strconv.Itoa(c.Limit)), nil, func(page *api.Orders) {
		var rows []table.Row
		for _, o := range page.Orders {
			rows = append(rows, table.Row{o.OrderID, o.Sale, o.Variant, o.Quantity, o.Shopper, o.AcceptedAt, o.Status, orderNote(&o)})
		}
		printTable(table.Row{"order", "sale", "variant", "units", "shopper", "accepted", "status", "note"}, rows...)
		if page.Next != nil {
			printMore(page.Next)
		}
	})
}

// orderNote is what there is to say about the order's status.
func orderNote(o *sale.Order) string {
	if due := o.Public().PayBy; due != nil {
		return "pay by " + utc(*due)
	}
	return o.Reason + o.PaymentRef
}

type ordersExport struct {
	someOrders `embed:""`
	Format     string `env:"-" help:"csv or jsonl. By default it is jsonl with --json or a file of that ending, and else csv."`
	Output     string `env:"-" short:"o" placeholder:"FILE" help:"Write to this file, which appears only once the export is whole."`
}

func (ordersExport) Help() string {
	return example("sluice orders export --sale runner-2 > orders.csv")
}

func (c *ordersExport) Run(ctx context.Context) error {
	if c.Format == "" && (c.JSON || strings.EqualFold(filepath.Ext(c.Output), ".jsonl")) {
		c.Format = "jsonl"
	}
	body, err := c.Open(ctx, http.MethodGet, "/v1/orders/export?"+c.query("format", c.Format), nil)
	if err != nil {
		return err
	}
	defer body.Close()
	if c.Output == "" || c.Output == "-" {
		_, err = io.Copy(os.Stdout, body)
	} else {
		err = saveWhole(c.Output, body)
	}
	if err != nil {
		return fmt.Errorf("the export is not complete: %w", err)
	}
	return nil
}

// saveWhole replaces the file at path with all of r, or leaves it alone.
func saveWhole(path string, r io.Reader) error {
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a plain file: redirect the output instead", path)
	}
	part, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".part")
	if err != nil {
		return err
	}
	defer os.Remove(part.Name()) // it is gone after the rename
	_, err = io.Copy(part, r)
	if err = errors.Join(err, part.Sync(), part.Close()); err != nil {
		return err
	}
	return os.Rename(part.Name(), path)
}

// oneOrder is the settings of a command on one order.
type oneOrder struct {
	remote `embed:""`
	ID     string `arg:"" name:"order-id" help:"The order."`
}

func (c *oneOrder) send(ctx context.Context, method, action string, request any) error {
	return call(ctx, &c.remote, method, api.OrderPath(c.ID)+action, request, printFields[sale.Order])
}

type ordersShow struct {
	oneOrder `embed:""`
}

func (c *ordersShow) Run(ctx context.Context) error { return c.send(ctx, http.MethodGet, "", nil) }

type ordersPay struct {
	oneOrder   `embed:""`
	PaymentRef string `required:"" env:"-" help:"The payment's id at the provider."`
}

func (c *ordersPay) Run(ctx context.Context) error {
	return c.send(ctx, http.MethodPost, "/pay", api.Payment{PaymentRef: c.PaymentRef})
}

type ordersExtend struct {
	oneOrder `embed:""`
	PayBy    moment `required:"" env:"-" placeholder:"TIME" help:"The new deadline: with a zone, or such as +30m from now."`
}

func (c *ordersExtend) Run(ctx context.Context) error {
	return c.send(ctx, http.MethodPost, "/extend", api.Extension{PayBy: c.PayBy.Time})
}

type ordersCancel struct {
	oneOrder `embed:""`
}

func (c *ordersCancel) Run(ctx context.Context) error {
	return c.send(ctx, http.MethodPost, "/cancel", nil)
}
