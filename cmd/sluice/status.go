package main

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/jedib0t/go-pretty/v6/table"

	"github.com/sluice/sluice/internal/api"
	"github.com/sluice/sluice/internal/retry"
)

const clearScreen = "\x1b[H\x1b[2J"

type statusCommand struct {
	remote `embed:""`
	Watch  bool `short:"w" env:"-" help:"Show it again each second, until Ctrl-C."`
}

func (c *statusCommand) Run(ctx context.Context) error {
	for {
		err := call(ctx, &c.remote, http.MethodGet, "/v1/status", nil, func(s *api.Status) {
			if c.Watch {
				fmt.Print(clearScreen)
			}
			printStatus(s)
		})
		if !c.Watch {
			return err
		}
		if err != nil && ctx.Err() == nil {
			fmt.Printf("%s: no status: %v\n", time.Now().UTC().Format(time.RFC3339), err)
		}
		if retry.Sleep(ctx, time.Second) != nil {
			return nil //nolint:nilerr // Ctrl-C is how watching ends
		}
	}
}

func printStatus(s *api.Status) {
	limit := fmt.Sprintf("cap %d/s", s.DrainRate)
	if s.DrainPaused {
		limit = "paused"
	} else if s.DrainRate == 0 {
		limit = "uncapped"
	}
	printTable(nil,
		table.Row{"time", s.Now},
		table.Row{"backlog", fmt.Sprintf("%d of %d, oldest %.1f s", s.Backlog, s.MaxBacklog, s.OldestSeconds)},
		table.Row{"arriving", fmt.Sprintf("%.0f/s", s.ArrivalRate)},
		table.Row{"draining", fmt.Sprintf("%.0f/s (%s)", s.DrainedRate, limit)},
		table.Row{"events waiting", fmt.Sprint(s.EventsBacklog)},
		table.Row{"failed orders", fmt.Sprint(s.Failed)},
		table.Row{"mode", string(s.Mode)},
		table.Row{"breakers", fmt.Sprintf("kafka %s, postgres %s, redis %s", s.Breakers["kafka"], s.Breakers["postgres"], s.Breakers["redis"])},
		table.Row{"repair", s.Repair.Leader},
	)
	var consumers, processes []table.Row
	for _, c := range s.Consumers {
		consumers = append(consumers, table.Row{c.Name, strings.Trim(fmt.Sprint(c.Partitions), "[]"), c.Lag})
	}
	for _, p := range s.Processes {
		processes = append(processes, table.Row{p.Name, p.Version, p.StartedAt})
	}
	fmt.Println()
	printTable(table.Row{"consumer", "partitions", "lag"}, consumers...)
	fmt.Println()
	printTable(table.Row{"process", "version", "started"}, processes...)
	printWebhookStatus(s.Webhooks)
	for _, problem := range s.Problems {
		fmt.Printf("\n! %s\n", printable(problem))
	}
	for _, alarm := range s.Alarms {
		fmt.Printf("\n! %s: %s\n", alarm.At.UTC().Format(time.RFC3339), printable(alarm.Message))
	}
}
