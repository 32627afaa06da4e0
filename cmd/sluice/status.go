package main

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"slices"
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

func (statusCommand) Help() string {
	return `Examples:

	sluice status --watch
	sluice status --json | jq .backlog`
}

func (c *statusCommand) Run(ctx context.Context) error {
	for {
		err := call(ctx, &c.remote, http.MethodGet, "/v1/status", nil, func(s *api.Status) {
			if c.Watch && isTerminal(os.Stdout) {
				fmt.Print(clearScreen)
			}
			printStatus(s)
		})
		if !c.Watch {
			return err
		}
		if err != nil && ctx.Err() == nil {
			fmt.Fprintf(os.Stderr, "%s: no status: %v\n", utc(time.Now()), err)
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
	empty := "not shrinking"
	if s.EmptySeconds != nil {
		empty = fmt.Sprintf("%.0f s", *s.EmptySeconds)
	}
	// A figure that could not be read is 0, which would look like good news.
	figure := func(part, format string, args ...any) string {
		if slices.Contains(s.Missing, part) {
			return "unknown"
		}
		return fmt.Sprintf(format, args...)
	}
	printTable(nil,
		table.Row{"time", s.Now},
		table.Row{"backlog", figure(api.QueuePart, "%d of %d, oldest %.1f s", s.Backlog, s.MaxBacklog, s.OldestSeconds)},
		table.Row{"arriving", figure(api.QueuePart, "%.0f/s", s.ArrivalRate)},
		table.Row{"draining", figure(api.QueuePart, "%.0f/s (%s)", s.DrainedRate, limit)},
		table.Row{"time to empty", figure(api.QueuePart, "%s", empty)},
		table.Row{"events waiting", figure(api.QueuePart, "%d", s.EventsBacklog)},
		table.Row{"failed orders", figure(api.FleetPart, "%d", s.Failed)},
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
	if s.Advice != "" {
		fmt.Printf("\n%s\n", s.Advice)
	}
	for _, problem := range s.Problems {
		fmt.Printf("\n! %s\n", printable(problem))
	}
	for _, alarm := range s.Alarms {
		fmt.Printf("\n! %s: %s\n", utc(alarm.At), printable(alarm.Message))
	}
}
