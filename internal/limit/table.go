package limit

import (
	"sync"
	"time"
)

// A table grows with the keys that are in use, to at most shards × maxSets × ways = 131,072 keys in 4 MiB.
const (
	shards  = 64
	maxSets = 256
	ways    = 8
)

// table holds one rule's usage by the hash of the key, with no pointers for the garbage collector to follow.
// When it is full it forgets whoever has used least. So a flood of new keys pushes out only
// its own kind, and since keys never share a count, nobody is refused for another's requests.
type table struct {
	meter  meter
	shards [shards]shard
}

type shard struct {
	mu   sync.Mutex
	sets []set
}

// set is the few places where a given hash may lie.
type set struct {
	hashes [ways]uint64
	usages [ways]usage
}

// take returns how far off the key's next turn is, and books that turn unless it is past patience.
func (t *table) take(hash uint64, nowMicros int64, patience time.Duration) time.Duration {
	s := &t.shards[hash%shards]
	s.mu.Lock()
	defer s.mu.Unlock()
	u := s.find(hash, &t.meter, nowMicros)
	booked, micros := t.meter.book(*u, nowMicros)
	wait := time.Duration(micros) * time.Microsecond
	if wait <= patience {
		*u = booked
	}
	u.refused = wait > patience
	return wait
}

func (s *shard) find(hash uint64, m *meter, now int64) *usage {
	if s.sets == nil {
		s.sets = make([]set, 1)
	}
	for {
		set := s.setOf(hash)
		for i := range ways {
			if set.hashes[i] == hash {
				return &set.usages[i]
			}
		}
		if i, weight := set.lightest(m, now); weight == 0 || len(s.sets) == maxSets {
			set.hashes[i], set.usages[i] = hash, usage{}
			return &set.usages[i]
		}
		s.grow()
	}
}

func (s *shard) setOf(hash uint64) *set { return &s.sets[hash/shards&uint64(len(s.sets)-1)] }

// grow splits each set in two, so every key can keep its way.
func (s *shard) grow() {
	old := s.sets
	s.sets = make([]set, 2*len(old))
	for i := range old {
		for way, hash := range old[i].hashes {
			if u := old[i].usages[way]; u != (usage{}) {
				set := s.setOf(hash)
				set.hashes[way], set.usages[way] = hash, u
			}
		}
	}
}

func (s *set) lightest(m *meter, now int64) (way int, least float64) {
	least = m.weight(s.usages[0], now)
	for i := 1; i < ways && least > 0; i++ {
		if weight := m.weight(s.usages[i], now); weight < least {
			way, least = i, weight
		}
	}
	return way, least
}
