package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/google/uuid"
	"github.com/jedib0t/go-pretty/v6/table"

	"github.com/sluice/sluice/internal/api"
	"github.com/sluice/sluice/internal/sale"
)

type failedCommands struct {
	List    failedList    `cmd:"" help:"List failed orders, and count them by error."`
	Show    failedShow    `cmd:"" help:"Show one failed order with its raw message."`
	Replay  failedReplay  `cmd:"" help:"Queue failed orders again. They keep their stock and go through the drain's pace."`
	Discard failedDiscard `cmd:"" help:"Reject failed orders, and put their units back on sale."`
}

type selection struct {
	remote `embed:""`
	IDs    []uuid.UUID `arg:"" optional:"" name:"order-id" help:"Only these orders."`
	Sale   string      `env:"-" predictor:"sale" help:"Only this sale's."`
	Error  string      `env:"-" help:"Only those whose error holds this text."`
	Exact  bool        `env:"-" help:"Match --error against the whole error."`
	Since  *moment     `env:"-" placeholder:"TIME" help:"Only those that failed at or after this time."`
	Until  *moment     `env:"-" placeholder:"TIME" help:"Only those that failed before this time."`
}

func (s *selection) filter() sale.FailedFilter {
	return sale.FailedFilter{Sale: s.Sale, IDs: s.IDs, Error: s.Error, Exact: s.Exact, Since: s.Since.orNil(), Until: s.Until.orNil()}
}

func (s *selection) query() url.Values {
	query := url.Values{"sale": {s.Sale}, "error": {s.Error}, "exact": {strconv.FormatBool(s.Exact)}}
	for _, id := range s.IDs {
		query.Add("id", id.String())
	}
	for name, m := range map[string]*moment{"since": s.Since, "until": s.Until} {
		if m != nil {
			query.Set(name, m.Format(time.RFC3339Nano))
		}
	}
	return query
}

func (s *selection) summary(ctx context.Context) (summary sale.FailedSummary, err error) {
	err = s.Do(ctx, http.MethodGet, "/v1/failed/summary?"+s.query().Encode(), nil, &summary)
	return summary, err
}

func printGroups(summary *sale.FailedSummary) {
	var rows []table.Row
	for _, g := range summary.Groups {
		rows = append(rows, table.Row{g.Count, g.Sale, g.Last, g.Error})
	}
	if len(rows) > 0 {
		printTable(table.Row{"orders", "sale", "last", "error"}, rows...)
	}
}

type failedList struct {
	selection `embed:""`
	Limit     int       `default:"20" env:"-" help:"How many to list."`
	After     uuid.UUID `env:"-" placeholder:"ORDER-ID" help:"Go on after this order."`
}

func (failedList) Help() string { return example(`sluice failed list --sale runner-2 --since=-1h`) }

func (c *failedList) Run(ctx context.Context) (err error) {
	var list struct {
		api.FailedOrders
		sale.FailedSummary
	}
	if list.FailedSummary, err = c.summary(ctx); err != nil {
		return err
	}
	query := c.query()
	query.Set("limit", strconv.Itoa(c.Limit))
	query.Set("after", c.After.String())
	if err := c.Do(ctx, http.MethodGet, "/v1/failed?"+query.Encode(), nil, &list.FailedOrders); err != nil {
		return err
	}
	c.print(list, func() {
		var rows []table.Row
		for _, f := range list.Failed {
			rows = append(rows, table.Row{f.OrderID, f.Sale, f.Shopper, f.FailedAt, f.Attempts, f.Error})
		}
		if len(rows) > 0 {
			printTable(table.Row{"order", "sale", "shopper", "failed", "attempts", "error"}, rows...)
			if len(rows) == c.Limit && list.Total > c.Limit {
				printMore(list.Failed[len(rows)-1].OrderID)
			}
			fmt.Println()
		}
		fmt.Printf("Failed orders: %d.\n", list.Total)
		printGroups(&list.FailedSummary)
	})
	return nil
}

type failedShow struct {
	remote `embed:""`
	ID     uuid.UUID `arg:"" name:"order-id" help:"The order."`
}

func (failedShow) Help() string {
	return example("sluice failed show 01940d7e-8a51-7c3e-9f10-5b2a6c4d8e01")
}

func (c *failedShow) Run(ctx context.Context) error {
	var list api.FailedOrders
	if err := c.Do(ctx, http.MethodGet, "/v1/failed?id="+c.ID.String(), nil, &list); err != nil {
		return err
	}
	if len(list.Failed) == 0 {
		return fmt.Errorf("order %s is not among the failed ones", c.ID)
	}
	f := list.Failed[0]
	c.print(f, func() {
		printFields(&struct {
			sale.FailedOrder
			Raw string `json:"raw"`
		}{f, string(f.Raw)})
	})
	return nil
}

type resolution struct {
	selection `embed:""`
	All       bool `env:"-" help:"Every failed order."`
	DryRun    bool `env:"-" help:"Show what would be touched, and change nothing."`
}

// resolve goes step by step. Each step is whole or not at all, so Ctrl-C loses nothing and a second run does the rest.
func (c *resolution) resolve(ctx context.Context, verb, past string) error {
	action := api.FailedAction{FailedFilter: c.filter(), All: c.All}
	if action.Empty() && !c.All {
		return errors.New("say which orders: their ids, --sale, --error, --since, --until or --all")
	}
	summary, err := c.summary(ctx)
	if err != nil {
		return err
	}
	if c.DryRun {
		c.print(summary, func() {
			printGroups(&summary)
			fmt.Printf("Would %s %d. Nothing was changed.\n", verb, summary.Total)
		})
		return nil
	}
	action.Until = summary.Until // orders that fail from now on were not counted, and are left alone
	var total sale.FailedStep
	add, done := track(verb, summary.Total)
	for more := summary.Total > 0; more && err == nil; {
		var step sale.FailedStep
		err = c.Do(ctx, http.MethodPost, "/v1/failed/"+verb, action, &step)
		total.Done, total.Unreadable = total.Done+step.Done, total.Unreadable+step.Unreadable
		add(step.Done + step.Unreadable)
		if more = step.Next != nil; more {
			action.After = *step.Next
		}
	}
	done()
	c.print(total, func() { fmt.Printf("%s %d of %d.\n", past, total.Done, summary.Total) })
	if err != nil {
		return fmt.Errorf("stopped early; run it again for the rest: %w", err)
	}
	if total.Unreadable > 0 {
		return fmt.Errorf("%d stay failed, as their messages cannot be read: see `sluice failed show`, then upgrade or discard", total.Unreadable)
	}
	return nil
}

type failedReplay struct {
	resolution `embed:""`
}

func (failedReplay) Help() string {
	return `Examples:

	sluice failed replay --sale runner-2 --dry-run
	sluice failed replay --error "fraud check" --since=-2h
	sluice failed replay --all`
}

func (c *failedReplay) Run(ctx context.Context) error { return c.resolve(ctx, "replay", "Replayed") }

type failedDiscard struct {
	resolution `embed:""`
}

func (failedDiscard) Help() string {
	return `Examples:

	sluice failed discard --sale runner-2 --error "fraud check" --dry-run
	sluice failed discard 01940d7e-8a51-7c3e-9f10-5b2a6c4d8e01`
}

func (c *failedDiscard) Run(ctx context.Context) error { return c.resolve(ctx, "discard", "Discarded") }
