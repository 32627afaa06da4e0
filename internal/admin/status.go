package admin

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/api"
	"github.com/sluice/sluice/internal/ledger"
	"github.com/sluice/sluice/internal/queue"
	"github.com/sluice/sluice/internal/repair"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/web"
	"github.com/sluice/sluice/internal/webhook"
)

const statusTimeout = 2 * time.Second

// getStatus answers with what it can read, since it is needed most when a store is down.
func (s *server) getStatus(w http.ResponseWriter, r *http.Request) error {
	rules := s.Catalog.Rules()
	status := &api.Status{
		Now: time.Now().UTC(), DrainRate: rules.DrainRate, DrainPaused: rules.DrainPaused, MaxBacklog: rules.MaxBacklog,
		Mode: rules.Mode, ForcedSoldOut: rules.Mode == sale.ModeSoldOut, Breakers: s.Breakers(),
		Consumers: []api.Consumer{}, Processes: []sale.Report{}, Alarms: []ledger.Alarm{}, Problems: []string{}, Missing: []string{},
		Repair: api.Repair{Rebuilding: []string{}},
	}
	status.ArrivalRate, status.DrainedRate = s.history.rates()
	for _, ref := range repair.Closed(s.Process) {
		status.Repair.Rebuilding = append(status.Repair.Rebuilding, ref.ID)
	}
	for _, part := range []struct {
		name string
		read func(context.Context, *api.Status) error
	}{{api.QueuePart, s.readQueue}, {api.FleetPart, s.readFleet}, {api.WebhooksPart, s.readWebhooks}} {
		ctx, cancel := context.WithTimeout(r.Context(), statusTimeout)
		if err := part.read(ctx, status); err != nil {
			status.Missing = append(status.Missing, part.name)
			problem(status, "Some figures are missing (%s): %v.", part.name, err)
		}
		cancel()
	}
	diagnose(status)
	status.EmptySeconds, status.Advice = emptySeconds(status), advise(status)
	return web.JSON(w, http.StatusOK, status)
}

func (s *server) readQueue(ctx context.Context, status *api.Status) error {
	spans, err := s.Queue.Spans(ctx, queue.Consumers)
	if err != nil {
		return err
	}
	status.Backlog, status.Partitions = spans.Lag(), len(spans)
	age, err := s.Queue.OldestAge(ctx, sale.Intents, spans)
	if err != nil {
		return err
	}
	status.OldestSeconds = age.Seconds()
	members, err := s.Queue.Members(ctx, queue.Consumers)
	if err != nil {
		return err
	}
	for _, member := range members {
		consumer := api.Consumer{Name: member.Name, Partitions: member.Partitions}
		for _, span := range spans {
			if slices.Contains(member.Partitions, span.Partition) {
				consumer.Lag += span.Lag()
			}
		}
		status.Consumers = append(status.Consumers, consumer)
	}
	slices.SortFunc(status.Consumers, func(a, b api.Consumer) int { return strings.Compare(a.Name, b.Name) })
	if len(members) == 0 {
		problem(status, "No consumer is running, so no order is confirmed.")
	}
	events, err := s.Queue.Spans(ctx, queue.Notifiers)
	status.EventsBacklog = events.Lag()
	return err
}

func (s *server) readFleet(ctx context.Context, status *api.Status) (err error) {
	reports, err := s.Ledger.Reports(ctx)
	if err != nil {
		return err
	}
	status.Processes = reports
	for _, report := range reports {
		for store, state := range report.Breakers {
			if state == "open" {
				status.Breakers[store] = state
			}
		}
	}
	if status.Repair.Leader, err = s.Ledger.Holder(ctx, repair.Job); err != nil {
		return err
	}
	if status.Failed, err = s.Ledger.FailedCount(ctx); err != nil {
		return err
	}
	status.Alarms, err = s.Ledger.Alarms(ctx)
	return err
}

func diagnose(status *api.Status) {
	for _, store := range []string{"kafka", "postgres", "redis"} {
		if status.Breakers[store] == "open" {
			problem(status, "Some process cannot reach %s.", store)
		}
	}
	if n := len(status.Repair.Rebuilding); n > 0 {
		problem(status, "Sales closed until a consumer has rebuilt Redis: %d.", n)
	}
	if status.DrainPaused {
		problem(status, "The drain is paused, so orders wait.")
	}
	if stalled(status) {
		problem(status, "Orders wait, and the drain is not moving.")
	}
	if status.Backlog >= int64(status.MaxBacklog) {
		problem(status, "The backlog is at max_backlog, so new orders are refused.")
	}
	if status.Failed > 0 {
		problem(status, "Failed orders wait to be replayed or discarded: %d.", status.Failed)
	}
	if status.ForcedSoldOut {
		problem(status, `"Sold out" is forced by the mode, whatever the stock.`)
	} else if status.Mode != sale.ModeNormal {
		problem(status, "The mode is %s, so new shoppers are turned away.", status.Mode)
	}
}

func problem(status *api.Status, format string, args ...any) {
	status.Problems = append(status.Problems, fmt.Sprintf(format, args...))
}

func (s *server) readWebhooks(ctx context.Context, status *api.Status) (err error) {
	status.Webhooks, err = webhook.Status(ctx, s.Process)
	for _, w := range status.Webhooks {
		if w.Breaker == "open" {
			problem(status, "Webhook %s is failing, so its events wait: %d.", w.ID, w.Lag)
		}
		if w.GaveUp > 0 {
			problem(status, "Deliveries to webhook %s gave up and wait to be retried: %d.", w.ID, w.GaveUp)
		}
	}
	return err
}
