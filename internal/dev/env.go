package dev

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// The env file's values are unquoted, so they may hold nothing that a shell would act on.
const shellSpecial = " \t\n\"'`$&|;<>()\\"

func (cfg *Config) envPath() string { return filepath.Join(cfg.DataDir, "env") }

func (cfg *Config) sourceCommand() string {
	path := cfg.envPath()
	if strings.ContainsAny(path, shellSpecial) {
		path = quote(path)
	}
	return "set -a; . " + path + "; set +a"
}

// forgetLastRun drops settings that only repeat the last run's env file. In a shell that has sourced
// it, the local stores would otherwise count as given, and not be started.
func (cfg *Config) forgetLastRun() {
	mine, _ := readPairs(filepath.Join(cfg.DataDir, "local"))
	if cfg.DatabaseURL == mine["SLUICE_DATABASE_URL"] {
		cfg.DatabaseURL = ""
	}
	if cfg.RedisURL == mine["SLUICE_REDIS_URL"] {
		cfg.RedisURL = ""
	}
	if strings.Join(cfg.Kafka.Brokers, ",") == mine["SLUICE_KAFKA_BROKERS"] {
		cfg.Kafka.Brokers = nil
	}
	cfg.given = cfg.storePairs()
}

func (cfg *Config) storePairs() []string {
	return []string{
		"SLUICE_DATABASE_URL=" + cfg.DatabaseURL,
		"SLUICE_REDIS_URL=" + cfg.RedisURL,
		"SLUICE_KAFKA_BROKERS=" + strings.Join(cfg.Kafka.Brokers, ","),
	}
}

// remember notes which stores are local, and removes the env file, whose presence says that this run is ready.
func (cfg *Config) remember() error {
	var local []string
	for i, pair := range cfg.storePairs() {
		if pair != cfg.given[i] {
			local = append(local, pair)
		}
	}
	if err := os.Remove(cfg.envPath()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return writePairs(filepath.Join(cfg.DataDir, "local"), local)
}

// fillSecrets makes the secrets on the first run, and keeps them.
func (cfg *Config) fillSecrets() error {
	path := filepath.Join(cfg.DataDir, "secrets")
	kept, err := readPairs(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	var pairs []string
	for _, secret := range cfg.secrets() {
		made := cmp.Or(kept[secret.name], rand.Text()+rand.Text())
		*secret.value, pairs = cmp.Or(*secret.value, made), append(pairs, secret.name+"="+made)
	}
	return writePairs(path, pairs)
}

type secret struct {
	name  string
	value *string
}

func (cfg *Config) secrets() []secret {
	return []secret{
		{"SLUICE_SECRET", &cfg.Secret.Secret},
		{"SLUICE_JWT_SECRET", &cfg.Logins.JWTSecret},
		{"SLUICE_ADMIN_TOKEN", &cfg.Tokens.Admin},
		{"SLUICE_SHOP_TOKEN", &cfg.Tokens.Shop},
		{"SLUICE_VIEWER_TOKEN", &cfg.Tokens.Viewer},
	}
}

func (cfg *Config) writeEnv(adminURL string, more ...string) error {
	pairs := cfg.storePairs()
	for _, secret := range cfg.secrets() {
		pairs = append(pairs, secret.name+"="+*secret.value)
	}
	pairs = append(append(pairs, "SLUICE_PREFIX="+cfg.Prefix, "SLUICE_ADMIN_URL="+adminURL), more...)
	for i, pair := range pairs {
		// Only a value that was given can need quotes, and a shell must not run it.
		if name, value, _ := strings.Cut(pair, "="); strings.ContainsAny(value, shellSpecial) {
			pairs[i] = name + "=" + quote(value)
		}
	}
	return writePairs(cfg.envPath(), pairs)
}

func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

func readPairs(path string) (map[string]string, error) {
	text, err := os.ReadFile(path)
	pairs := map[string]string{}
	for line := range strings.Lines(string(text)) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		pairs[name] = value
	}
	return pairs, err
}

// writePairs replaces the file in one step, so that a reader never sees half of it.
func writePairs(path string, pairs []string) error {
	if err := os.WriteFile(path+".new", []byte(strings.Join(pairs, "\n")+"\n"), 0o600); err != nil {
		return fmt.Errorf("--data-dir: %w", err)
	}
	return os.Rename(path+".new", path)
}
