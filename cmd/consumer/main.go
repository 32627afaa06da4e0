// Consumer drains order intents from Kafka into Postgres. Any number share the work and the drain rate.
package main

import (
	"context"

	"github.com/alecthomas/kong"

	"github.com/sluice/sluice/internal/consumer"
	"github.com/sluice/sluice/internal/service"
)

type command struct {
	service.Config `embed:""`
	Version        kong.VersionFlag `env:"-" help:"Print the version."`
}

func (c *command) Run(ctx context.Context) error {
	return service.Run(ctx, "consumer", &c.Config, consumer.Start)
}

func main() { service.Main("consumer", "Drains Sluice's queue into Postgres.", &command{}) }
