package main

import (
	"context"
	"fmt"
	"net/http"
	"net/url"

	"github.com/jedib0t/go-pretty/v6/table"

	"github.com/sluice/sluice/internal/api"
	"github.com/sluice/sluice/internal/sale"
)

type limitCommands struct {
	Add    limitAdd    `cmd:"" help:"Add a request limit, or replace the one of that name."`
	Remove limitRemove `cmd:"" help:"Remove a request limit."`
	List   limitList   `cmd:"" help:"List the request limits."`
}

type limitAdd struct {
	remote `embed:""`
	Limit  struct {
		Name      string        `json:"name" arg:"" help:"Its name in metrics and in this list."`
		Rate      int           `json:"rate" env:"-" required:"" help:"Requests allowed each --per."`
		Per       sale.Duration `json:"per" env:"-" default:"1s" help:"The time that --rate is for."`
		Route     string        `json:"route" env:"-" default:"all" help:"all, sale, guests, devices, captcha, tokens, orders, tickets or me."`
		Key       string        `json:"key" env:"-" default:"everyone" help:"Whose requests count together: everyone, shopper, address, device or app."`
		Algorithm string        `json:"algorithm" env:"-" default:"token_bucket" help:"token_bucket, fixed_window or sliding_window."`
		Scope     string        `json:"scope" env:"-" default:"process" help:"process counts in each ingest alone, fleet in all together through Redis."`
		Burst     *int          `json:"burst,omitempty" env:"-" help:"A token bucket's size. By default it is the rate."`
		Wait      sale.Duration `json:"wait" env:"-" help:"How long a request over the limit may wait for its turn."`
		Watch     bool          `json:"watch" env:"-" help:"Only count what it would refuse."`
	} `embed:""`
}

func (limitAdd) Help() string {
	return `Examples:

	sluice limit add machine --route orders --rate 5000
	sluice limit add homes --route captcha --key address --rate 60 --per 1m --scope fleet --watch`
}

func (c *limitAdd) Run(ctx context.Context) error {
	return call(ctx, &c.remote, http.MethodPost, "/v1/limits", c.Limit, printLimits)
}

type limitRemove struct {
	remote `embed:""`
	Name   string `arg:"" help:"The limit's name."`
}

func (c *limitRemove) Run(ctx context.Context) error {
	return call(ctx, &c.remote, http.MethodDelete, "/v1/limits/"+url.PathEscape(c.Name), nil, printLimits)
}

type limitList struct {
	remote `embed:""`
}

func (c *limitList) Run(ctx context.Context) error {
	return call(ctx, &c.remote, http.MethodGet, "/v1/rules", nil, printLimits)
}

func printLimits(list *api.Limits) {
	var rows []table.Row
	for _, l := range list.Limits {
		rate, excess := fmt.Sprintf("%d per %s", l.Rate, l.Per), "refuse"
		if l.Burst > 0 {
			rate += fmt.Sprintf(", burst %d", l.Burst)
		}
		if l.Watch {
			excess = "only count"
		} else if l.Wait > 0 {
			excess = "wait up to " + l.Wait.String()
		}
		rows = append(rows, table.Row{l.Name, l.Route, l.Key, rate, l.Algorithm, l.Scope, excess})
	}
	printTable(table.Row{"limit", "route", "key", "rate", "algorithm", "scope", "on excess"}, rows...)
	if !list.Enabled {
		fmt.Println("All are switched off. Switch them on with `sluice rules set limits_enabled=true`.")
	}
}
