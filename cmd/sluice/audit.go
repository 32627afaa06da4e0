package main

import (
	"context"
	"fmt"
	"net/http"

	"github.com/jedib0t/go-pretty/v6/table"

	"github.com/sluice/sluice/internal/api"
	"github.com/sluice/sluice/internal/sale"
)

type auditCommand struct {
	oneSale `embed:""`
}

func (auditCommand) Help() string { return example("sluice audit runner-2") }

func (c *auditCommand) Run(ctx context.Context) error {
	return c.audit(ctx, http.MethodGet, "/audit", "run `sluice repair "+c.Sale+"`")
}

type repairCommand struct {
	oneSale `embed:""`
}

func (repairCommand) Help() string { return example("sluice repair runner-2") }

func (c *repairCommand) Run(ctx context.Context) error {
	return c.audit(ctx, http.MethodPost, "/repair", "repair could not mend these; try again once the sale's backlog has drained")
}

func (c *oneSale) audit(ctx context.Context, method, path, advice string) error {
	var audit sale.Audit
	if err := c.Do(ctx, method, api.SalePath(c.Sale)+path, nil, &audit); err != nil {
		return err
	}
	c.print(audit, func() {
		printTable(table.Row{"stock", "sold", "queued", "failed", "available"}, table.Row{audit.Stock, audit.Sold, audit.Queued, audit.Failed, audit.Available})
		for _, problem := range audit.Problems {
			fmt.Println("!", printable(problem))
		}
		if audit.OK {
			fmt.Println("Postgres, Kafka and Redis agree.")
		}
	})
	if !audit.OK {
		return fmt.Errorf("the stores differ: %s", advice)
	}
	return nil
}
