package identity

import (
	"crypto/sha256"
	"encoding/binary"
	"sync/atomic"
	"time"
)

const (
	cacheSlots   = 1 << 15 // about 5 MB when full
	cacheSeconds = 45      // with refreshEvery, how long a login outlives the removal of its key
)

// cache remembers verified logins by their SHA-256, since each shopper presents one three times or more.
// A login has one slot and evicts what was there, so the cache needs neither lock nor sweep.
type cache [cacheSlots]atomic.Pointer[cached]

type cached struct {
	sum   [sha256.Size]byte
	login Login
	until int64
}

func (c *cache) get(sum [sha256.Size]byte, now time.Time) (Login, bool) {
	if entry := c.slot(sum).Load(); entry != nil && entry.sum == sum && now.Unix() < entry.until {
		return entry.login, true
	}
	return Login{}, false
}

func (c *cache) put(sum [sha256.Size]byte, login Login, expires float64, now time.Time) {
	c.slot(sum).Store(&cached{sum: sum, login: login, until: int64(min(expires, float64(now.Unix()+cacheSeconds)))})
}

func (c *cache) slot(sum [sha256.Size]byte) *atomic.Pointer[cached] {
	return &c[binary.BigEndian.Uint32(sum[:])%cacheSlots]
}
