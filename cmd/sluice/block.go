package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"time"

	"github.com/jedib0t/go-pretty/v6/table"

	"github.com/sluice/sluice/internal/api"
	"github.com/sluice/sluice/internal/sale"
)

type blockCommands struct {
	Add    blockAdd    `cmd:"" help:"Block a shopper, a device, an address or a range."`
	Remove blockRemove `cmd:"" help:"Lift a block."`
	List   blockList   `cmd:"" help:"List the blocks in force."`
	Import blockImport `cmd:"" help:"Add all the blocks of a list or a CSV file, or none if a line is bad."`
	Export blockExport `cmd:"" help:"Print the blocked addresses as a deny file for nginx."`
}

type oneBlock struct {
	remote `embed:""`
	Kind   sale.BlockKind `arg:"" enum:"shopper,device,address" help:"shopper, device or address."`
	Value  string         `arg:"" help:"The login's sub, the device, or an address or CIDR range."`
}

type blockTerms struct {
	Reason    string  `env:"-" help:"A note for operators. Shoppers never see it."`
	ExpiresAt *moment `env:"-" placeholder:"TIME" help:"With a zone, or such as +24h. By default a block stays until it is removed."`
}

type blockAdd struct {
	oneBlock   `embed:""`
	blockTerms `embed:""`
}

func (blockAdd) Help() string {
	return `Examples:

	sluice block add shopper 48211 --reason "resold the last drop"
	sluice block add address 203.0.113.0/24 --expires-at +24h`
}

func (c *blockAdd) Run(ctx context.Context) error {
	block := sale.Block{Kind: c.Kind, Value: c.Value, Reason: c.Reason, ExpiresAt: c.ExpiresAt.orNil()}
	return call(ctx, &c.remote, http.MethodPost, "/v1/blocks", block, func(b *sale.Block) { printBlocks(*b) })
}

type blockRemove struct {
	oneBlock `embed:""`
}

func (blockRemove) Help() string { return example("sluice block remove address 203.0.113.0/24") }

func (c *blockRemove) Run(ctx context.Context) error {
	query := url.Values{"kind": {string(c.Kind)}, "value": {c.Value}}
	return c.remove(ctx, "/v1/blocks?"+query.Encode(), c.Value)
}

type blockList struct {
	remote `embed:""`
	Kind   string `env:"-" help:"Only this kind: shopper, device or address."`
	Value  string `env:"-" help:"Only values that start like this."`
	After  string `env:"-" placeholder:"KIND:VALUE" help:"Go on after this block."`
	Limit  int    `env:"-" default:"100" help:"The most to list."`
}

func (c *blockList) Run(ctx context.Context) error {
	query := url.Values{"kind": {c.Kind}, "value": {c.Value}, "after": {c.After}, "limit": {strconv.Itoa(c.Limit)}}
	return call(ctx, &c.remote, http.MethodGet, "/v1/blocks?"+query.Encode(), nil, func(page *api.Blocks) {
		printBlocks(page.Blocks...)
		if page.Next != "" {
			fmt.Printf("%d of %d. For more, give this to --after: %s\n", len(page.Blocks), page.Total, page.Next)
		}
	})
}

type blockImport struct {
	remote     `embed:""`
	File       *os.File `arg:"" help:"The file, or - for standard input."`
	Kind       string   `env:"-" help:"The kind of the values for which the file names none: shopper, device or address."`
	Zone       string   `env:"-" help:"The zone of the times that name none, such as UTC or Europe/Berlin."`
	DateOrder  string   `env:"-" help:"How to read 01/02/2030: dmy or mdy."`
	blockTerms `embed:""`
	DryRun     bool `env:"-" help:"Check the file and show how it is read, but block nobody."`
}

func (blockImport) Help() string {
	return `A file has one value a line, or the columns kind, value, reason and expires_at. --reason and --expires-at fill its empty cells.

Examples:

	sluice block import proxies.txt --expires-at +72h
	sluice block import resellers.csv --kind shopper --zone Europe/Berlin --date-order dmy --dry-run`
}

func (c *blockImport) Run(ctx context.Context) error {
	if info, err := c.File.Stat(); err == nil && info.IsDir() {
		return fmt.Errorf("%s is a folder: name a file", c.File.Name())
	}
	query := url.Values{"kind": {c.Kind}, "zone": {c.Zone}, "date_order": {c.DateOrder}, "reason": {c.Reason}, "dry_run": {strconv.FormatBool(c.DryRun)}}
	if c.ExpiresAt != nil {
		query.Set("expires_at", c.ExpiresAt.Format(time.RFC3339Nano))
	}
	return call(ctx, &c.remote, http.MethodPost, "/v1/blocks/import?"+query.Encode(), c.File, func(done *api.BlockImport) {
		printBlocks(done.First...)
		verb := map[bool]string{false: "Imported", true: "Would import"}[c.DryRun]
		fmt.Printf("%s %d in all, leaving out %d that have expired.\n", verb, done.Imported, done.Expired)
	})
}

type blockExport struct {
	api.Client `embed:"" group:"Connection"`
}

func (blockExport) Help() string {
	return `Example:

	sluice block export > deny.new && mv deny.new /etc/nginx/sluice-deny.conf && nginx -s reload`
}

func (c *blockExport) Run(ctx context.Context) error {
	answer, err := c.Open(ctx, http.MethodGet, "/v1/blocks/nginx", nil)
	if err != nil {
		return err
	}
	defer answer.Close()
	_, err = io.Copy(os.Stdout, answer)
	return err
}

func printBlocks(blocks ...sale.Block) {
	var rows []table.Row
	for _, b := range blocks {
		var expires any = "never"
		if b.ExpiresAt != nil {
			expires = *b.ExpiresAt
		}
		rows = append(rows, table.Row{b.Kind, b.Value, expires, b.Reason})
	}
	printTable(table.Row{"kind", "value", "expires", "reason"}, rows...)
}
