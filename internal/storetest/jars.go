package storetest

import (
	"context"
	"crypto/sha256"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
)

//go:embed pom.xml
var pom []byte

// kafkaJars returns the folder of Apache Kafka's jars, which Maven fills once for each user and pom.
func kafkaJars(ctx context.Context) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	sum := sha256.Sum256(pom)
	dir := filepath.Join(cache, "sluice", fmt.Sprintf("kafka-%x", sum[:6]))
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}

	// Packages are tested in parallel: one fetches, and the others wait.
	lock, err := os.Open(dir)
	if err != nil {
		return "", err
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return "", err
	}
	jars := filepath.Join(dir, "jars")
	if _, err := os.Stat(jars); err == nil {
		return jars, nil
	}

	draft := filepath.Join(dir, "draft")
	if err := errors.Join(os.RemoveAll(draft), os.WriteFile(filepath.Join(dir, "pom.xml"), pom, 0o600)); err != nil {
		return "", err
	}
	maven := exec.CommandContext(ctx, "mvn", "--batch-mode", "--quiet", "dependency:copy-dependencies", "-DoutputDirectory=draft")
	maven.Dir = dir
	if output, err := maven.CombinedOutput(); err != nil {
		return "", fmt.Errorf("fetch Apache Kafka (it needs Maven: apt-get install maven, or brew install maven): %w\n%s", err, output)
	}
	return jars, os.Rename(draft, jars)
}
