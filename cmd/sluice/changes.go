package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/jedib0t/go-pretty/v6/table"

	"github.com/sluice/sluice/internal/api"
	"github.com/sluice/sluice/internal/ledger"
)

// A table shows this much of a change. JSON shows all.
const changeWidth = 100

type changesCommand struct {
	remote `embed:""`
	Limit  int   `default:"50" env:"-" help:"How many to list."`
	Before int64 `env:"-" placeholder:"ID" help:"Go on before this entry."`
}

func (c *changesCommand) Run(ctx context.Context) error {
	return call(ctx, &c.remote, http.MethodGet, fmt.Sprintf("/v1/changes?limit=%d&before=%d", c.Limit, c.Before), nil, func(log *api.Changes) {
		var rows []table.Row
		for _, change := range log.Changes {
			rows = append(rows, table.Row{change.ID, change.At, change.Who, change.Action, change.Subject, difference(&change)})
		}
		printTable(table.Row{"id", "when", "who", "action", "subject", "change"}, rows...)
	})
}

// difference names the fields that changed, with their old and new values.
func difference(c *ledger.Change) string {
	var before, after map[string]json.RawMessage
	_, _ = json.Unmarshal(c.Before, &before), json.Unmarshal(c.After, &after) // what is no object has no fields
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(after)) {
		if was, known := before[name]; !known {
			parts = append(parts, fmt.Sprintf("%s: %s", name, after[name]))
		} else if !bytes.Equal(was, after[name]) {
			parts = append(parts, fmt.Sprintf("%s: %s → %s", name, was, after[name]))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(before)) {
		if _, kept := after[name]; !kept {
			parts = append(parts, fmt.Sprintf("%s was %s", name, before[name]))
		}
	}
	text := []rune(strings.Join(parts, ", "))
	if len(text) > changeWidth {
		text = append(text[:changeWidth], '…')
	}
	return string(text)
}
