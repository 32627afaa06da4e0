// Package local starts Postgres, Redis and Kafka on this machine, for `sluice dev` and for tests. They listen on
// loopback, keep their files in one folder, and end when the process that started them does.
package local

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"syscall"

	"golang.org/x/sync/errgroup"
)

// Addresses say where the three stores are.
type Addresses struct {
	DatabaseURL  string
	RedisURL     string
	KafkaBrokers []string
}

// Stores are the stores that Start started, and the addresses of all three.
type Stores struct {
	Addresses
	Postgres, Redis *Process // nil for a store that was given
	SuperuserURL    string   // empty if Postgres was given

	kafka    *Kafka
	lock     *os.File
	failed   chan error
	closed   chan struct{}
	once     sync.Once
	closeErr error
}

// Start starts each store that given leaves empty. Data, passwords and, where still free, ports are those of the
// last start in dir. The context bounds only the start: the stores run until Close.
func Start(ctx context.Context, dir string, given Addresses) (*Stores, error) {
	lock, err := lockDir(dir)
	if err != nil {
		return nil, err
	}
	s := &Stores{Addresses: given, lock: lock, failed: make(chan error, 2), closed: make(chan struct{})}
	group, ctx := errgroup.WithContext(ctx)
	if given.DatabaseURL == "" {
		group.Go(func() error { return s.startPostgres(ctx, filepath.Join(dir, "postgres")) })
	}
	if given.RedisURL == "" {
		group.Go(func() error { return s.startRedis(ctx, filepath.Join(dir, "redis")) })
	}
	if len(given.KafkaBrokers) == 0 {
		group.Go(func() error { return s.startKafka(filepath.Join(dir, "kafka")) })
	}
	if err := group.Wait(); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *Stores) startPostgres(ctx context.Context, dir string) error {
	server, err := StartPostgres(ctx, dir)
	if err != nil {
		return err
	}
	s.Postgres, s.DatabaseURL, s.SuperuserURL = server.Process, server.URL, server.SuperuserURL
	go s.watch(server.Process)
	return nil
}

func (s *Stores) startRedis(ctx context.Context, dir string) error {
	server, err := StartRedis(ctx, dir, RedisOptions{})
	if err != nil {
		return err
	}
	s.Redis, s.RedisURL = server.Process, server.URL
	go s.watch(server.Process)
	return nil
}

func (s *Stores) startKafka(dir string) error {
	broker, err := StartKafka(dir, nil)
	if err != nil {
		return err
	}
	s.kafka, s.KafkaBrokers = broker, []string{broker.Addr}
	return nil
}

func (s *Stores) watch(p *Process) {
	select {
	case err := <-p.Failed():
		s.failed <- err
	case <-s.closed:
	}
}

// Failed delivers an error when Postgres or Redis ends by itself.
func (s *Stores) Failed() <-chan error { return s.failed }

// Close stops the stores and frees the folder. It is safe to repeat.
func (s *Stores) Close() error {
	s.once.Do(func() {
		close(s.closed)
		if s.kafka != nil {
			s.kafka.Close()
		}
		for _, p := range []*Process{s.Redis, s.Postgres} {
			if p != nil {
				s.closeErr = errors.Join(s.closeErr, p.Stop())
			}
		}
		// Closing alone would leave the lock with any child that is between fork and exec.
		s.closeErr = errors.Join(s.closeErr, syscall.Flock(int(s.lock.Fd()), syscall.LOCK_UN), s.lock.Close())
	})
	return s.closeErr
}

func lockDir(dir string) (*os.File, error) {
	dir, err := makeDir(dir)
	if err != nil {
		return nil, err
	}
	lock, err := os.OpenFile(filepath.Clean(filepath.Join(dir, "lock")), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	locked, err := tryLock(lock)
	if locked {
		return lock, nil
	}
	if err == nil {
		err = fmt.Errorf("%s is in use by another Sluice: stop that one, or choose another folder", dir)
	}
	return nil, errors.Join(err, lock.Close())
}
