package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"

	"github.com/sluice/sluice/internal/admin"
	"github.com/sluice/sluice/internal/dev"
	"github.com/sluice/sluice/internal/seal"
	"github.com/sluice/sluice/internal/service"
)

type devCommand struct {
	Settings dev.Config `embed:""`
}

func (devCommand) Help() string { return example("sluice dev --data-dir .sluice") }

func (c *devCommand) Run(ctx context.Context) error { return dev.Run(ctx, &c.Settings, os.Stdout) }

type adminCommand struct {
	Listen         string `default:"127.0.0.1:8081" help:"Address for operators and the shop's back end."`
	service.Config `embed:""`
	service.Secret `embed:""`
	Tokens         admin.Tokens `embed:""`
}

func (adminCommand) Help() string { return example("sluice admin --listen 127.0.0.1:8081") }

func (c *adminCommand) Run(ctx context.Context) error {
	keys, err := seal.ParseKeys(c.Secret.Secret)
	if err != nil {
		return err
	}
	if err := c.Tokens.Check(); err != nil {
		return err
	}
	return service.Run(ctx, "admin", &c.Config, func(_ context.Context, p *service.Process) error {
		_, err := p.ServeOperators(c.Listen, admin.Start(p, keys, &c.Tokens))
		return err
	})
}

type migrateCommand struct {
	service.Stores `embed:""`
	Partitions     int `help:"Partitions of each topic, and so the most consumers that can have work. New topics get 12. It can only grow."`
}

func (migrateCommand) Help() string { return example("sluice migrate --partitions 24") }

func (c *migrateCommand) Run(ctx context.Context) error {
	applied, err := c.Migrate(ctx, c.Partitions, slog.New(slog.NewTextHandler(os.Stderr, nil)))
	if err == nil {
		fmt.Printf("The schema and the topics are up to date. Migrations applied: %d.\n", applied)
	}
	return err
}
