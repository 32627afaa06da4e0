package gate

import (
	"context"
	"fmt"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/seal"
)

// maxNewCallers keeps a flood of made-up callers from filling the Redis that holds the claims.
const maxNewCallers = 250_000

var limitScript = redis.NewScript(source("limit"))

// FleetLimits counts requests for all the processes that share a Redis.
type FleetLimits struct {
	gate   *Gate
	secret *seal.Key
	script *redis.Script
	room   int
}

// FleetLimits hashes callers with the secret that signs, so a rotation starts their counts afresh once.
func (g *Gate) FleetLimits(secrets seal.Keys) *FleetLimits {
	return &FleetLimits{gate: g, secret: secrets[0], script: limitScript, room: maxNewCallers}
}

// Take asks for one turn for each caller, in order. It returns how far off each turn is, having booked
// those within the limit's Wait. The wait is negative for a caller whom there is no room to count.
func (f *FleetLimits) Take(ctx context.Context, limit sale.Limit, callers []string) ([]time.Duration, error) {
	per := limit.Per.Std().Microseconds()
	// One hash tag keeps a batch on one node of a Cluster. A limit that counts in a new way gets new keys.
	base := fmt.Sprintf("%s:{limit:%s}:%s:%s:%d:%d:%d:", f.gate.prefix, limit.Name, limit.Key, limit.Algorithm, limit.Rate, per, limit.Burst)
	keys := append(make([]string, 0, 1+len(callers)), base+"new")
	for _, caller := range callers {
		keys = append(keys, base+seal.Pseudonym(f.secret, "limit", caller))
	}
	var micros []int64
	err := f.gate.call(ctx, func(ctx context.Context) (err error) {
		micros, err = f.script.Run(ctx, f.gate.client, keys,
			string(limit.Algorithm), limit.Rate, per, limit.Burst, limit.Wait.Std().Microseconds(), f.room).Int64Slice()
		return err
	})
	if err != nil {
		return nil, err
	}
	waits := make([]time.Duration, len(micros))
	for i, wait := range micros {
		waits[i] = time.Duration(wait) * time.Microsecond
	}
	return waits, nil
}
