package service

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/sluice/sluice/internal/queue"
)

// Stores say where the three stores are.
type Stores struct {
	DatabaseURL string       `name:"database-url" placeholder:"URL" help:"Postgres, as postgres://user:password@host:5432/database. TLS is verified unless sslmode says otherwise; sslrootcert, sslcert and sslkey name PEM files."`
	RedisURL    string       `name:"redis-url" placeholder:"URL" help:"Redis, as redis://:password@host:6379. Add ?master_name=NAME for Sentinel or ?cluster=true for Cluster. rediss:// is verified TLS; sslrootcert, sslcert and sslkey name PEM files."`
	Kafka       queue.Config `embed:""`
	Prefix      string       `default:"sluice" help:"Start of every Redis key, topic and group."`
}

// Config is the settings that all services have.
type Config struct {
	Stores    `embed:""`
	OpsListen string `name:"ops-listen" default:"127.0.0.1:0" help:"Address of /healthz, /readyz and /metrics. Port 0 takes a free one, which is logged."`
	LogLevel  string `name:"log-level" default:"${log_level=info}" enum:"debug,info,warn,error" help:"Least level to log: ${enum}."`
	LogFormat string `name:"log-format" default:"${log_format=json}" enum:"json,text" help:"How to log: ${enum}."`
}

// Secret is the setting of the services that sign or verify what shoppers hold.
type Secret struct {
	Secret string `name:"secret" help:"Signs challenges, tokens and tickets. In a comma-separated list, the first signs and all verify."`
}

// Logger writes to standard error as the settings say.
func (c *Config) Logger() *slog.Logger {
	var level slog.Level
	_ = level.UnmarshalText([]byte(c.LogLevel)) // kong has checked it
	options := &slog.HandlerOptions{Level: level}
	if c.LogFormat == "text" {
		return slog.New(slog.NewTextHandler(os.Stderr, options))
	}
	return slog.New(slog.NewJSONHandler(os.Stderr, options))
}

// version is set by the linker in a release.
var version string

// Version is the release, or else what Go knows of the build.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}

// Environment gives each setting its variables, SLUICE_X and SLUICE_X_FILE.
var Environment = []kong.Option{kong.DefaultEnvars("SLUICE"), kong.Resolvers(kong.ResolverFunc(fromFile))}

// Main reads flags and SLUICE_ variables into command, and runs it with a context that SIGTERM or SIGINT ends.
func Main(name, description string, command any, options ...kong.Option) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal kills
	parsed := kong.Parse(command, append(slices.Concat(options, Environment),
		kong.Name(name), kong.Description(description),
		kong.Vars{"version": fmt.Sprintf("%s %s", name, Version())},
		kong.BindTo(ctx, (*context.Context)(nil)),
	)...)
	parsed.FatalIfErrorf(parsed.Run())
}
