// Package blocklist keeps the blocks in memory for the door, reads them from operators' files, and writes them for nginx.
package blocklist

import (
	"hash/maphash"
	"math"
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sluice/sluice/internal/sale"
)

// changesPerLock keeps a large import from holding requests up for more than a moment at a time.
const changesPerLock = 128

// Change adds a block, or replaces the one of the same kind and value, or removes it.
type Change struct {
	sale.Block
	Removed bool `db:"removed"`
}

// List answers whether a caller is blocked. The zero value is an empty list.
type List struct {
	size atomic.Int64

	mu sync.RWMutex
	// expiries holds Unix seconds, and no pointers for the garbage collector to follow.
	expiries map[digest]uint32
	// lengths counts the ranges of each prefix length, for IPv4 and IPv6. An address is looked up once for each length in use.
	lengths [2][sale.HomeBits + 1]int32
}

// digest is a 64-bit hash under a seed that no caller knows. Its halves let an entry take 12 bytes instead of 16.
// With a million blocks, one look-up in 18 million million matches by chance.
type digest [2]uint32

var shopperSeed, deviceSeed, rangeSeed = maphash.MakeSeed(), maphash.MakeSeed(), maphash.MakeSeed()

func split(hash uint64) digest { return digest{uint32(hash), uint32(hash >> 32)} }

func nameDigest(seed maphash.Seed, name string) digest { return split(maphash.String(seed, name)) }

func rangeDigest(addresses netip.Prefix) digest {
	return split(maphash.Comparable(rangeSeed, addresses))
}

func family(address netip.Addr) int { return address.BitLen() / 128 }

// Apply makes the changes in order. An expired block stops counting at once, but takes room until it is removed.
func (l *List) Apply(changes ...Change) {
	for some := range slices.Chunk(changes, changesPerLock) {
		l.mu.Lock()
		for i := range some {
			l.apply(&some[i])
		}
		if len(l.expiries) == 0 {
			l.expiries = nil // a map never shrinks
		}
		l.size.Store(int64(len(l.expiries)))
		l.mu.Unlock()
	}
}

func (l *List) apply(c *Change) {
	var key digest
	addresses := c.Range()
	switch {
	case c.Kind == sale.BlockShopper:
		key = nameDigest(shopperSeed, c.Value)
	case c.Kind == sale.BlockDevice:
		key = nameDigest(deviceSeed, c.Value)
	case addresses.IsValid():
		key = rangeDigest(addresses)
	default:
		return
	}
	if l.expiries == nil {
		l.expiries = map[digest]uint32{}
	}
	before := len(l.expiries)
	if c.Removed {
		delete(l.expiries, key)
	} else {
		l.expiries[key] = expiry(c.ExpiresAt)
	}
	if addresses.IsValid() {
		l.lengths[family(addresses.Addr())][addresses.Bits()] += int32(len(l.expiries) - before)
	}
}

// expiry rounds up to a whole second, so that no block ends early.
func expiry(at *time.Time) uint32 {
	if at == nil {
		return math.MaxUint32
	}
	return uint32(min(max(0, at.Add(time.Second-1).Unix()), math.MaxUint32))
}

// Len returns the number of blocks, expired ones too.
func (l *List) Len() int { return int(l.size.Load()) }

// Empty reports whether there is nothing to look up.
func (l *List) Empty() bool { return l.Len() == 0 }

// Blocks reports whether the shopper, the device or the address is blocked. Any of them may be left empty.
func (l *List) Blocks(shopper, device string, address netip.Addr, now time.Time) bool {
	if l.Empty() {
		return false
	}
	l.mu.RLock()
	defer l.mu.RUnlock()
	live := func(key digest) bool { return int64(l.expiries[key]) > now.Unix() }
	if shopper != "" && live(nameDigest(shopperSeed, shopper)) || device != "" && live(nameDigest(deviceSeed, device)) {
		return true
	}
	if address = address.Unmap(); !address.IsValid() {
		return false
	}
	for bits, ranges := range &l.lengths[family(address)] {
		if ranges > 0 && live(rangeDigest(netip.PrefixFrom(address, bits).Masked())) {
			return true
		}
	}
	return false
}
