// Package batch lets requests that wait at the same time share one round trip to a store.
// There is no timer: a lone request leaves at once, and a batch is whoever came while the last one was away.
package batch

import "sync"

// Batcher gathers items by key and hands them to one function.
type Batcher[K comparable, T any] struct {
	size, workers int
	run           func(K, []T)

	mu      sync.Mutex
	lanes   map[K]*lane[T]
	waiting int
}

type lane[T any] struct {
	groups  []*group[T]
	workers int
}

type group[T any] struct {
	items []T
	done  chan struct{}
}

// New makes a Batcher that calls run with up to size items, at most workers times at once for each key.
func New[K comparable, T any](size, workers int, run func(K, []T)) *Batcher[K, T] {
	return &Batcher[K, T]{size: size, workers: workers, run: run, lanes: map[K]*lane[T]{}}
}

// Do returns true once run has handled item, or false at once if room items are waiting already.
func (b *Batcher[K, T]) Do(key K, item T, room int) bool {
	done := b.add(key, item, room)
	if done != nil {
		<-done
	}
	return done != nil
}

// Go is Do without the wait.
func (b *Batcher[K, T]) Go(key K, item T, room int) bool { return b.add(key, item, room) != nil }

func (b *Batcher[K, T]) add(key K, item T, room int) <-chan struct{} {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.waiting >= room {
		return nil
	}
	b.waiting++
	l := b.lanes[key]
	if l == nil {
		l = new(lane[T])
		b.lanes[key] = l
	}
	if n := len(l.groups); n == 0 || len(l.groups[n-1].items) == b.size {
		l.groups = append(l.groups, &group[T]{done: make(chan struct{})})
	}
	g := l.groups[len(l.groups)-1]
	g.items = append(g.items, item)
	if l.workers < b.workers {
		l.workers++
		go b.work(key, l)
	}
	return g.done
}

func (b *Batcher[K, T]) work(key K, l *lane[T]) {
	for g := b.next(key, l, 0); g != nil; g = b.next(key, l, len(g.items)) {
		b.run(key, g.items)
		close(g.done)
	}
}

// next counts off the items just finished and takes the lane's oldest group, or retires the worker.
func (b *Batcher[K, T]) next(key K, l *lane[T], finished int) *group[T] {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.waiting -= finished
	if len(l.groups) == 0 {
		if l.workers--; l.workers == 0 {
			delete(b.lanes, key)
		}
		return nil
	}
	g := l.groups[0]
	l.groups[0], l.groups = nil, l.groups[1:]
	return g
}
