// Ingest is the shoppers' API. It checks captcha, gate and token, claims stock, and publishes order intents to Kafka.
package main

import (
	"context"

	"github.com/alecthomas/kong"

	"github.com/sluice/sluice/internal/identity"
	"github.com/sluice/sluice/internal/ingest"
	"github.com/sluice/sluice/internal/seal"
	"github.com/sluice/sluice/internal/service"
	"github.com/sluice/sluice/internal/web"
)

type command struct {
	Listen         string `default:":8080" help:"Address for shoppers."`
	service.Config `embed:""`
	service.Secret `embed:""`
	CORS           web.CORS         `embed:""`
	Logins         identity.Config  `embed:""`
	Version        kong.VersionFlag `env:"-" help:"Print the version."`
}

func (c *command) Run(ctx context.Context) error {
	keys, err := seal.ParseKeys(c.Secret.Secret)
	if err != nil {
		return err
	}
	logins, err := identity.New(ctx, c.Logins, keys, c.Logger())
	if err != nil {
		return err
	}
	return service.Run(ctx, "ingest", &c.Config, func(ctx context.Context, p *service.Process) error {
		routes, err := ingest.Start(ctx, p, keys, logins)
		if err == nil {
			_, err = p.ServeShoppers(c.Listen, c.CORS.Wrap(routes))
		}
		return err
	})
}

func main() { service.Main("ingest", "Sluice's API for shoppers.", &command{}) }
