package main

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/jedib0t/go-pretty/v6/table"

	"github.com/sluice/sluice/internal/api"
	"github.com/sluice/sluice/internal/ledger"
	"github.com/sluice/sluice/internal/sale"
)

type webhookCommands struct {
	Add    webhookAdd    `cmd:"" help:"Add an endpoint, and show its secret once. It gets every event from now on."`
	List   webhookList   `cmd:"" help:"List the endpoints."`
	Remove webhookRemove `cmd:"" help:"Remove an endpoint, with whatever it has yet to get."`
	Failed webhookFailed `cmd:"" help:"List an endpoint's deliveries that gave up."`
	Retry  webhookRetry  `cmd:"" help:"Send the deliveries that gave up again."`
}

type webhookAdd struct {
	remote   `embed:""`
	Endpoint string   `arg:"" name:"url" help:"Where to POST the events."`
	Rate     *int     `env:"-" placeholder:"N" help:"Most requests a second: 100 by default, 0 for no cap."`
	Types    []string `env:"-" placeholder:"TYPE" help:"Only these events, such as order.confirmed,order.paid."`
	Attempts *int     `env:"-" placeholder:"N" help:"Tries before a delivery gives up: 10 by default, over about a day."`
}

func (webhookAdd) Help() string {
	return example("sluice webhook add https://shop.example/hooks/sluice")
}

func (c *webhookAdd) Run(ctx context.Context) error {
	terms := sale.DefaultWebhookTerms()
	terms.URL, terms.Rate, terms.Attempts = strings.TrimSpace(c.Endpoint), *cmp.Or(c.Rate, &terms.Rate), *cmp.Or(c.Attempts, &terms.Attempts)
	for _, name := range c.Types {
		terms.Types = append(terms.Types, strings.ToLower(strings.TrimSpace(name)))
	}
	return call(ctx, &c.remote, http.MethodPost, "/v1/webhooks", terms, func(added *api.NewWebhook) {
		printWebhooks(added.Webhook)
		fmt.Printf("\nThe secret is shown only now:\n\n  %s\n", added.Secret)
	})
}

type webhookList struct {
	remote `embed:""`
}

func (c *webhookList) Run(ctx context.Context) error {
	return call(ctx, &c.remote, http.MethodGet, "/v1/webhooks", nil, func(list *api.Webhooks) { printWebhooks(list.Webhooks...) })
}

func printWebhooks(webhooks ...sale.Webhook) {
	var rows []table.Row
	for _, w := range webhooks {
		rate := "uncapped"
		if w.Rate > 0 {
			rate = fmt.Sprintf("%d/s", w.Rate)
		}
		rows = append(rows, table.Row{w.ID, w.URL, rate, cmp.Or(strings.Join(w.Types, ","), "all"), w.Attempts, w.CreatedAt})
	}
	printTable(table.Row{"webhook", "url", "rate", "types", "attempts", "added"}, rows...)
}

func printWebhookStatus(webhooks []sale.WebhookStatus) {
	var rows []table.Row
	for _, w := range webhooks {
		rows = append(rows, table.Row{w.ID, w.URL, w.Lag, fmt.Sprintf("%.1f s", w.OldestSeconds), w.Breaker, w.GaveUp})
	}
	if len(rows) > 0 {
		fmt.Println()
		printTable(table.Row{"webhook", "url", "lag", "oldest", "breaker", "gave up"}, rows...)
	}
}

type oneWebhook struct {
	remote `embed:""`
	ID     string `arg:"" name:"webhook" help:"The endpoint's id."`
}

type webhookRemove struct {
	oneWebhook `embed:""`
}

func (c *webhookRemove) Run(ctx context.Context) error {
	return c.remove(ctx, api.WebhookPath(c.ID), c.ID)
}

type webhookFailed struct {
	oneWebhook `embed:""`
	Limit      int    `default:"20" env:"-" help:"How many to list."`
	After      string `env:"-" placeholder:"DELIVERY" help:"Go on after this delivery."`
}

func (c *webhookFailed) Run(ctx context.Context) error {
	query := url.Values{"limit": {strconv.Itoa(c.Limit)}, "after": {c.After}}
	return call(ctx, &c.remote, http.MethodGet, api.WebhookPath(c.ID)+"/failed?"+query.Encode(), nil, func(page *api.FailedDeliveries) {
		var rows []table.Row
		for _, d := range page.Deliveries {
			rows = append(rows, table.Row{d.ID, d.Type, d.Attempts, d.LastAt, d.Error})
		}
		printTable(table.Row{"delivery", "type", "attempts", "last", "error"}, rows...)
		if len(rows) == c.Limit {
			printMore(page.Deliveries[len(rows)-1].ID)
		}
	})
}

type webhookRetry struct {
	oneWebhook `embed:""`
	Deliveries []string `arg:"" optional:"" name:"delivery" help:"Only these deliveries."`
}

func (c *webhookRetry) Run(ctx context.Context) error {
	var total ledger.RetryStep
	for request := (api.WebhookRetry{IDs: c.Deliveries}); ; {
		var step ledger.RetryStep
		if err := c.Do(ctx, http.MethodPost, api.WebhookPath(c.ID)+"/retry", request, &step); err != nil {
			return err
		}
		total.Retried += step.Retried
		if request.After = step.Next; step.Next == "" {
			break
		}
	}
	c.print(total, func() { fmt.Printf("Deliveries to be sent again: %d.\n", total.Retried) })
	if total.Retried < len(c.Deliveries) {
		return fmt.Errorf("%d of those named are not among the deliveries that gave up", len(c.Deliveries)-total.Retried)
	}
	return nil
}
