package limit

import (
	"math"

	"github.com/sluice/sluice/internal/sale"
)

// meter is a rule's arithmetic, with times in microseconds. The gate's limit.lua does the same sums in Redis.
type meter struct {
	bucket, sliding bool
	rate, burst     float64
	per             int64
}

func newMeter(l *sale.Limit) meter {
	return meter{
		bucket: l.Algorithm == sale.TokenBucket, sliding: l.Algorithm == sale.SlidingWindow,
		rate: float64(l.Rate), burst: float64(l.Burst), per: l.Per.Std().Microseconds(),
	}
}

// usage is what one key has used. The zero value is a key that was never seen.
type usage struct {
	// at is when a bucket was last drawn on, or the start of the newest window in which a turn is booked.
	at int64
	// used counts a window's requests, or a bucket's missing tokens times per, which keeps it a whole number.
	used float64
	// before counts the requests of the previous window, if the window slides.
	before uint32
	// refused is true if the key's last request was.
	refused bool
}

// age returns u as it stands now.
func (m *meter) age(u usage, now int64) usage {
	switch passed := now - u.at; {
	case m.bucket && passed > 0:
		u.at, u.used = now, max(0, u.used-float64(passed)*m.rate)
	case m.bucket:
	case passed >= 2*m.per:
		u = usage{at: now - now%m.per}
	case passed >= m.per:
		u = m.nextWindow(u)
	}
	return u
}

func (m *meter) nextWindow(u usage) usage {
	next := usage{at: u.at + m.per, refused: u.refused}
	if m.sliding {
		next.before = uint32(u.used)
	}
	return next
}

// book returns the usage with one more request in it, and how long that request must wait.
func (m *meter) book(u usage, now int64) (booked usage, wait int64) {
	u, per := m.age(u, now), float64(m.per)
	if m.bucket {
		u.used += per
		return u, int64(math.Ceil(max(0, u.used-m.burst*per) / m.rate))
	}
	if u.used >= m.rate {
		u = m.nextWindow(u)
	}
	turn := u.at
	if excess := float64(u.before) + u.used - m.rate; excess >= 0 {
		turn += int64(excess*per/float64(u.before)) + 1 // by then enough of the previous window has slid out
	}
	u.used++
	return u, max(0, turn-now)
}

// weight says how much would be lost by forgetting u: nothing if it is 0, and most if the key is being refused.
func (m *meter) weight(u usage, now int64) float64 {
	u = m.age(u, now)
	requests := u.used + float64(u.before)
	if m.bucket {
		requests /= float64(m.per)
	}
	if requests > 0 && u.refused {
		requests += m.rate + m.burst
	}
	return requests
}
