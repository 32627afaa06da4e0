package local

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
)

// Debian and Homebrew keep Postgres off the PATH. scripts/install-stores.sh looks in the same places.
var postgresPatterns = []string{
	"/usr/lib/postgresql/*/bin/initdb",
	"/opt/homebrew/opt/postgresql*/bin/initdb",
	"/usr/local/opt/postgresql*/bin/initdb",
	"/home/linuxbrew/.linuxbrew/opt/postgresql*/bin/initdb",
}

// postgresBin finds a folder that really holds both initdb and postgres, so that they are of one version: the one
// on the PATH, or else the newest.
func postgresBin() (string, error) {
	var candidates []string
	if path, err := exec.LookPath("initdb"); err == nil {
		candidates = append(candidates, path)
	}
	for _, pattern := range postgresPatterns {
		matches, _ := filepath.Glob(pattern) // It fails only on a malformed pattern.
		slices.Reverse(matches)
		candidates = append(candidates, matches...)
	}
	for _, candidate := range candidates {
		initdb, err := filepath.EvalSymlinks(candidate)
		if err != nil {
			continue
		}
		bin := filepath.Dir(initdb)
		if _, err := exec.LookPath(filepath.Join(bin, "postgres")); err == nil {
			return bin, nil
		}
	}
	return "", notInstalled("Postgres", "postgresql", "postgresql@17")
}

func redisProgram() (string, error) {
	for _, name := range []string{"redis-server", "valkey-server"} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", notInstalled("Redis", "redis-server", "redis")
}

func notInstalled(store, aptPackage, brewFormula string) error {
	command := "sudo apt-get install " + aptPackage
	if runtime.GOOS == "darwin" {
		command = "brew install " + brewFormula
	}
	return fmt.Errorf("%s is not installed; install it with: %s", store, command)
}
