package local

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
)

// Redis is a running Redis or Valkey server. It saves nothing to disk, since Sluice rebuilds what it holds.
type Redis struct {
	*Process
	Addr string
	URL  string
}

// RedisOptions make a server part of a larger whole. The zero value is a server that stands alone.
type RedisOptions struct {
	Password string // generated and kept in the folder if empty
	Config   string // further lines of redis.conf
	Sentinel bool
}

// StartRedis starts the server whose files are in dir.
func StartRedis(ctx context.Context, dir string, options RedisOptions) (*Redis, error) {
	program, err := redisProgram()
	if err != nil {
		return nil, err
	}
	if dir, err = makeDir(dir); err != nil {
		return nil, err
	}
	if options.Password == "" {
		if options.Password, err = keptPassword(filepath.Join(dir, "password")); err != nil {
			return nil, err
		}
	}
	config := filepath.Join(dir, "redis.conf")
	command := Command{
		Name: "Redis", Path: program, Args: []string{config}, Log: filepath.Join(dir, "log"),
		Ready: "Ready to accept connections", dir: dir,
	}
	if options.Sentinel {
		command.Name, command.Args, command.Ready = "Sentinel", []string{config, "--sentinel"}, "+monitor"
	}

	server := &Redis{}
	err = onKeptPort(dir, func(port int) (err error) {
		if err := os.WriteFile(config, []byte(options.file(port)), 0o600); err != nil {
			return err
		}
		server.Addr = Loopback(port)
		server.URL = (&url.URL{Scheme: "redis", User: url.UserPassword("", options.Password), Host: server.Addr}).String()
		server.Process, err = StartProcess(ctx, command)
		return err
	})
	if err != nil {
		return nil, err
	}
	return server, nil
}

func (o RedisOptions) file(port int) string {
	text := fmt.Sprintf("bind 127.0.0.1\nport %d\nrequirepass %q\n", port, o.Password)
	if !o.Sentinel {
		text += fmt.Sprintf("masterauth %q\nmaxmemory-policy noeviction\nsave \"\"\n", o.Password)
	}
	return text + o.Config + "\n"
}
