package main

import (
	"context"
	"net/http"
	"net/url"
	"strings"

	"github.com/jedib0t/go-pretty/v6/table"

	"github.com/sluice/sluice/internal/api"
	"github.com/sluice/sluice/internal/sale"
)

type saleCommands struct {
	Create saleCreate `cmd:"" help:"Create a sale."`
	Update saleUpdate `cmd:"" help:"Change a sale: restock, lower stock, reschedule or end it."`
	List   saleList   `cmd:"" help:"List the sales."`
	Show   saleShow   `cmd:"" help:"Show a sale."`
	Funnel saleFunnel `cmd:"" help:"Show how far a sale's shoppers got, and why they were refused."`
	Pause  salePause  `cmd:"" help:"Stop taking orders. Queued ones still complete."`
	Resume saleResume `cmd:"" help:"Take orders again."`
	Delete saleDelete `cmd:"" help:"Delete a test sale, or one without orders or claims."`
}

// oneSale is the settings of a command on one sale.
type oneSale struct {
	remote `embed:""`
	Sale   string `arg:"" predictor:"sale" help:"The sale's id."`
}

func (c *oneSale) send(ctx context.Context, method string, request any) error {
	return call(ctx, &c.remote, method, api.SalePath(c.Sale), request, printFields[api.Sale])
}

// terms are a sale's flags. Only those that were given are sent.
type terms struct {
	Title    *string        `json:"title,omitempty" env:"-" help:"What shoppers see as its name."`
	Stock    *int           `json:"stock,omitempty" env:"-" help:"Units in all, sold ones included."`
	Variants map[string]int `json:"variants,omitempty" env:"-" name:"variant" aliases:"variants" mapsep:"," placeholder:"NAME=UNITS" help:"Units of each variant, in place of --stock."`
	Price    *int64         `json:"price,omitempty" env:"-" help:"In minor units, such as cents."`
	Currency *string        `json:"currency,omitempty" env:"-" help:"ISO 4217 code, such as EUR."`

	StartsAt *moment `json:"starts_at,omitempty" env:"-" placeholder:"TIME" help:"With a zone, or now, or such as +10m."`
	EndsAt   *moment `json:"ends_at,omitempty" env:"-" placeholder:"TIME" help:"With a zone, or now, or such as +2h."`

	LoginURL    *string `json:"login_url,omitempty" env:"-" name:"login-url" help:"Where the page sends a shopper to log in."`
	CheckoutURL *string `json:"checkout_url,omitempty" env:"-" name:"checkout-url" help:"Where a shopper pays; {order_id} is filled in."`
	LogoURL     *string `json:"logo_url,omitempty" env:"-" name:"logo-url" help:"The shop's logo on the page."`
	Color       *string `json:"color,omitempty" env:"-" help:"The shop's colour on the page, such as #1a73e8."`

	PerShopper *int              `json:"per_shopper,omitempty" env:"-" help:"Units a shopper may hold (1); 0 is no limit."`
	PerDevice  *int              `json:"per_device,omitempty" env:"-" help:"Units a device may hold (no limit)."`
	PerIP      *int              `json:"per_ip,omitempty" env:"-" name:"per-ip" help:"Units an address may hold (no limit)."`
	Requires   map[string]string `json:"requires,omitempty" env:"-" mapsep:"," placeholder:"CLAIM=VALUE" help:"Claims that a login must carry."`

	Captcha      *string        `json:"captcha,omitempty" env:"-" help:"image (the default), pow or none."`
	GateMultiple *int           `json:"gate_multiple,omitempty" env:"-" help:"Live tokens for each unclaimed unit (5)."`
	TokenTTL     *sale.Duration `json:"token_ttl,omitempty" env:"-" name:"token-ttl" help:"How long a token lasts (2m)."`
	PayWithin    *sale.Duration `json:"pay_within,omitempty" env:"-" help:"Time to pay from confirmation; 0s (the default) never expires."`
	Admission    *string        `json:"admission,omitempty" env:"-" help:"first_come (the default) or fair."`
	Test         *bool          `json:"test,omitempty" env:"-" help:"A test sale takes rehearsal logins, and can always be deleted."`
}

type saleCreate struct {
	oneSale `embed:""`
	Terms   terms `embed:""`
}

func (saleCreate) Help() string {
	return `Examples:

	sluice sale create runner-2 --stock 1000 --price 12900 --currency EUR --starts-at 2027-03-01T10:00Z
	sluice sale create boots --variant 42=120,43=80 --per-shopper 2 --pay-within 15m`
}

func (c *saleCreate) Run(ctx context.Context) error {
	created, err := c.CreateSale(ctx, c.Sale, c.Terms)
	if err == nil {
		c.print(created, func() { printFields(&created) })
	}
	return err
}

type saleUpdate struct {
	oneSale `embed:""`
	Terms   terms `embed:""`
}

func (saleUpdate) Help() string {
	return `Examples:

	sluice sale update runner-2 --stock 1200
	sluice sale update runner-2 --ends-at now`
}

func (c *saleUpdate) Run(ctx context.Context) error { return c.send(ctx, http.MethodPatch, c.Terms) }

type saleShow struct {
	oneSale `embed:""`
}

func (saleShow) Help() string { return example("sluice sale show runner-2 --json") }

func (c *saleShow) Run(ctx context.Context) error { return c.send(ctx, http.MethodGet, nil) }

type pausing struct {
	Paused bool `json:"paused"`
}

type salePause struct {
	oneSale `embed:""`
}

func (salePause) Help() string { return example("sluice sale pause runner-2") }

func (c *salePause) Run(ctx context.Context) error {
	return c.send(ctx, http.MethodPatch, pausing{true})
}

type saleResume struct {
	oneSale `embed:""`
}

func (saleResume) Help() string { return example("sluice sale resume runner-2") }

func (c *saleResume) Run(ctx context.Context) error {
	return c.send(ctx, http.MethodPatch, pausing{false})
}

type saleDelete struct {
	oneSale `embed:""`
}

func (saleDelete) Help() string { return example("sluice sale delete dry-run-1") }

func (c *saleDelete) Run(ctx context.Context) error {
	return c.remove(ctx, api.SalePath(c.Sale), c.Sale)
}

type saleList struct {
	remote `embed:""`
	Search string `env:"-" help:"Only those whose id or title holds this text."`
}

func (saleList) Help() string {
	return `Examples:

	sluice sale list
	sluice sale list --search runner --json`
}

func (c *saleList) Run(ctx context.Context) error {
	return call(ctx, &c.remote, http.MethodGet, "/v1/sales?search="+url.QueryEscape(c.Search), nil, func(list *api.Sales) {
		var rows []table.Row
		for _, s := range list.Sales {
			state := strings.ReplaceAll(string(s.State), "_", " ")
			if s.Archived {
				state = "archived"
			}
			rows = append(rows, table.Row{s.ID, s.Title, state, s.StartsAt, s.Stock, s.Sold, s.Queued, s.Remaining, s.Waiting})
		}
		printTable(table.Row{"sale", "title", "state", "starts", "stock", "sold", "queued", "left", "in line"}, rows...)
	})
}
