// Package dev runs all of Sluice in one process, on stores of its own, for trying it out and for building against it.
package dev

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"time"

	"github.com/sluice/sluice/internal/admin"
	"github.com/sluice/sluice/internal/api"
	"github.com/sluice/sluice/internal/consumer"
	"github.com/sluice/sluice/internal/identity"
	"github.com/sluice/sluice/internal/ingest"
	"github.com/sluice/sluice/internal/local"
	"github.com/sluice/sluice/internal/notifier"
	"github.com/sluice/sluice/internal/repair"
	"github.com/sluice/sluice/internal/retry"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/seal"
	"github.com/sluice/sluice/internal/service"
	"github.com/sluice/sluice/internal/web"
)

const demoSale = "demo"

// Config is the settings of `sluice dev`. A store or a secret that is given replaces the local one.
type Config struct {
	DataDir     string `name:"data-dir" default:".sluice" help:"Folder for the stores' files, the secrets and the env file."`
	Listen      string `default:"127.0.0.1:8080" help:"Address for shoppers."`
	AdminListen string `name:"admin-listen" default:"127.0.0.1:8081" help:"Address for operators."`
	StoresOnly  bool   `name:"stores-only" help:"Start only the stores, on free ports, migrated and with topics made."`

	service.Config `embed:"" set:"log_level=warn" set:"log_format=text"` //nolint:staticcheck // kong takes one set tag for each variable
	service.Secret `embed:""`
	CORS           web.CORS        `embed:""`
	Logins         identity.Config `embed:""`
	Tokens         admin.Tokens    `embed:""`

	given []string
}

// Run runs until ctx ends or a store dies. It tells out what to do next.
func Run(ctx context.Context, cfg *Config, out io.Writer) error {
	cfg.forgetLastRun()
	stores, err := local.Start(ctx, cfg.DataDir, local.Addresses{DatabaseURL: cfg.DatabaseURL, RedisURL: cfg.RedisURL, KafkaBrokers: cfg.Kafka.Brokers})
	if err != nil {
		return err
	}
	defer stores.Close()
	cfg.DatabaseURL, cfg.RedisURL, cfg.Kafka.Brokers = stores.DatabaseURL, stores.RedisURL, stores.KafkaBrokers
	if err := errors.Join(cfg.remember(), cfg.fillSecrets()); err != nil {
		return err
	}
	if _, err := cfg.Migrate(ctx, 0, cfg.Logger()); err != nil {
		return err
	}

	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go func() {
		select {
		case err := <-stores.Failed():
			stop(err)
		case <-running.Done():
		}
	}()
	if cfg.StoresOnly {
		if err = cfg.writeEnv("http://" + cfg.AdminListen); err == nil {
			fmt.Fprintf(out, "The stores are up. To use them:\n\n  %s\n\nCtrl-C stops them.\n", cfg.sourceCommand())
			<-running.Done()
		}
	} else {
		err = service.Run(running, "dev", &cfg.Config, func(ctx context.Context, p *service.Process) error { return cfg.start(ctx, p, out) })
	}
	if err == nil && ctx.Err() == nil {
		err = context.Cause(running)
	}
	return errors.Join(err, stores.Close())
}

func (cfg *Config) start(ctx context.Context, p *service.Process, out io.Writer) error {
	keys, err := seal.ParseKeys(cfg.Secret.Secret)
	if err != nil {
		return err
	}
	cfg.Logins.Guests = true
	logins, err := identity.New(ctx, cfg.Logins, keys, p.Log)
	if err != nil {
		return err
	}
	shoppers, err := ingest.Start(ctx, p, keys, logins)
	if err != nil {
		return err
	}
	shoppers.Handle(notifier.StreamPath, notifier.Start(p, keys))
	if err := errors.Join(cfg.Tokens.Check(), consumer.Start(ctx, p)); err != nil {
		return err
	}
	shoppersAt, err := p.ServeShoppers(cfg.Listen, cfg.CORS.Wrap(shoppers))
	if err != nil {
		return err
	}
	operatorsAt, err := p.ServeOperators(cfg.AdminListen, admin.Start(p, keys, &cfg.Tokens))
	if err != nil {
		return fmt.Errorf("--admin-listen: %w", err)
	}

	client := &api.Client{URL: "http://" + operatorsAt, Token: cfg.Tokens.Admin, Operator: "dev"}
	if err := openDemo(ctx, p, client); err != nil {
		return err
	}
	if err := cfg.writeEnv(client.URL, "SLUICE_URL=http://"+shoppersAt); err != nil {
		return err
	}
	fmt.Fprintf(out, greeting, shoppersAt, demoSale, operatorsAt, cfg.envPath(), cfg.sourceCommand(), os.Args[0])
	return nil
}

const greeting = `Sluice is up, and the demo sale is open.

  Shoppers   http://%s/s/%s
  Operators  http://%s  (the token is SLUICE_ADMIN_TOKEN in %s)

Next, in another terminal, play a crowd:

  %s
  %s rehearse

Ctrl-C stops everything.
`

// openDemo makes the demo sale the first time, and waits for Redis, which keeps nothing between runs, to be rebuilt.
func openDemo(ctx context.Context, p *service.Process, client *api.Client) error {
	err := client.Do(ctx, http.MethodGet, api.SalePath(demoSale), nil, nil)
	if sale.CodeOf(err) == sale.NotFound {
		terms := sale.DefaultTerms()
		terms.Title, terms.Stock, terms.Price, terms.Currency, terms.StartsAt = "Runner 2", 1000, 12900, "EUR", time.Now().Truncate(time.Second)
		terms.Captcha = sale.CaptchaNone // so that curl can buy
		err = client.Do(ctx, http.MethodPut, api.SalePath(demoSale), terms, nil)
	}
	for err == nil && len(repair.Closed(p)) > 0 {
		select {
		case <-p.Stopping:
			return context.Canceled
		default:
			err = retry.Sleep(ctx, 20*time.Millisecond)
		}
	}
	return err
}
