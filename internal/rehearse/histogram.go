package rehearse

import (
	"math"
	"time"
)

// histogram keeps times from a microsecond to hours, to within 2%, in constant memory.
type histogram struct {
	buckets [1200]int
	count   int
	longest time.Duration
}

const bucketGrowth = 1.02

func (h *histogram) add(d time.Duration) {
	bucket := math.Ceil(math.Log(float64(max(1, d.Microseconds()))) / math.Log(bucketGrowth))
	h.buckets[min(int(bucket), len(h.buckets)-1)]++
	h.count, h.longest = h.count+1, max(h.longest, d)
}

// quantile is in milliseconds.
func (h *histogram) quantile(q float64) float64 {
	seen := 0
	for i, n := range h.buckets {
		if seen += n; float64(seen) >= q*float64(h.count) {
			return min(math.Round(math.Pow(bucketGrowth, float64(i))), float64(h.longest.Microseconds())) / 1000
		}
	}
	return 0
}
