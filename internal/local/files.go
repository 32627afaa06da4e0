package local

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

const (
	leftoverLimit = 30 * time.Second
	linesInErrors = 20
)

// tryLock takes a lock that lasts until every process that has this open file has closed it or died.
func tryLock(file *os.File) (bool, error) {
	err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return false, nil
	}
	return err == nil, err
}

// claimLog opens and locks a log. A child and all that it forks inherit the lock with their output, so getting it
// proves that nothing is left of an earlier run, not even of one whose parent was killed a moment ago.
func claimLog(ctx context.Context, path string) (*os.File, error) {
	log, err := os.OpenFile(filepath.Clean(path), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, leftoverLimit)
	defer cancel()
	if err := poll(ctx, func() (bool, error) { return tryLock(log) }); err != nil {
		return nil, errors.Join(fmt.Errorf("wait for the process that still writes %s: %w", path, err), log.Close())
	}
	return log, nil
}

// readLog returns a log from an offset on, or else why it could not.
func readLog(path string, offset int64) string {
	log, err := os.Open(filepath.Clean(path))
	if err != nil {
		return err.Error()
	}
	defer log.Close()
	text, err := io.ReadAll(io.NewSectionReader(log, offset, 1<<62))
	if err != nil {
		return err.Error()
	}
	return string(text)
}

func lastLines(text string) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	return strings.Join(lines[max(0, len(lines)-linesInErrors):], "\n")
}

// makeDir makes a private folder, unless it exists, and returns its absolute path.
func makeDir(dir string) (string, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	return filepath.Abs(dir)
}

// keptPassword returns the password in a file, which it makes the first time.
func keptPassword(path string) (string, error) {
	kept, err := os.ReadFile(filepath.Clean(path))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	if password := strings.TrimSpace(string(kept)); password != "" {
		return password, nil
	}
	password := rand.Text()
	return password, os.WriteFile(path, []byte(password+"\n"), 0o600)
}

func emptyDir(dir string) error {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		err = errors.Join(err, os.RemoveAll(filepath.Join(dir, entry.Name())))
	}
	return err
}
