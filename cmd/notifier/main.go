// Notifier applies events to Redis and pushes them to shoppers and to the shop.
package main

import (
	"context"

	"github.com/alecthomas/kong"

	"github.com/sluice/sluice/internal/notifier"
	"github.com/sluice/sluice/internal/seal"
	"github.com/sluice/sluice/internal/service"
	"github.com/sluice/sluice/internal/web"
)

type command struct {
	Listen         string `default:":8082" help:"Address of the shoppers' event streams."`
	service.Config `embed:""`
	service.Secret `embed:""`
	CORS           web.CORS         `embed:""`
	Version        kong.VersionFlag `env:"-" help:"Print the version."`
}

func (c *command) Run(ctx context.Context) error {
	keys, err := seal.ParseKeys(c.Secret.Secret)
	if err != nil {
		return err
	}
	return service.Run(ctx, "notifier", &c.Config, func(_ context.Context, p *service.Process) error {
		_, err := p.ServeShoppers(c.Listen, c.CORS.Wrap(notifier.Start(p, keys)))
		return err
	})
}

func main() { service.Main("notifier", "Pushes the results of Sluice's orders.", &command{}) }
