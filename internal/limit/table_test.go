package limit

import (
	"hash/maphash"
	"math/rand/v2"
	"testing"
	"time"
	"unsafe"

	"github.com/sluice/sluice/internal/limit/limittest"
	"github.com/sluice/sluice/internal/sale"
)

func TestAlgorithmsMatchTheModel(t *testing.T) {
	seed := maphash.MakeSeed()
	limittest.Check(t, func(limit sale.Limit) limittest.Take {
		table := &table{meter: newMeter(&limit)}
		return func(now time.Time, keys []string) (waits []time.Duration) {
			for _, key := range keys {
				waits = append(waits, table.take(maphash.String(seed, key), now.UnixMicro(), limit.Wait.Std()))
			}
			return waits
		}
	})
}

const someTime = 1_900_000_000_000_000

// The flood falls on one shard, which stands for 64 times as many keys in all.
func TestAFloodOfKeysRefusesNobodyAndFreesNobody(t *testing.T) {
	for _, text := range []string{`"rate":1`, `"rate":5`, `"rate":1,"algorithm":"fixed_window"`, `"rate":5,"algorithm":"sliding_window"`} {
		limit := parse(t, `"route":"all","per":"1h",`+text)
		table, random := &table{meter: newMeter(&limit)}, rand.New(rand.NewPCG(1, 2))
		const heavy = 12345 * shards
		for table.take(heavy, someTime, 0) == 0 {
			continue
		}
		const flood = 5_000_000 / shards
		for i := range int64(flood) {
			if table.take(random.Uint64()*shards, someTime+i, 0) != 0 {
				t.Fatalf("%s: new key %d was refused", text, i)
			}
		}
		if table.take(heavy, someTime+flood, 0) == 0 {
			t.Errorf("%s: the flood gave the heavy hitter a new allowance", text)
		}
		if bytes := shards * len(table.shards[0].sets) * int(unsafe.Sizeof(set{})); bytes > 4<<20 {
			t.Errorf("%s: the table takes %d bytes", text, bytes)
		}
	}
}

func TestGrowingForgetsNobody(t *testing.T) {
	limit := parse(t, `"route":"all","rate":1,"per":"1h"`)
	table := &table{meter: newMeter(&limit)}
	for _, wantRefused := range []bool{false, true} {
		random := rand.New(rand.NewPCG(1, 2))
		for i := range 10_000 {
			if refused := table.take(random.Uint64(), someTime, 0) > 0; refused != wantRefused {
				t.Fatalf("key %d: refused is %t", i, refused)
			}
		}
	}
}

func TestIdleKeysTakeNoRoom(t *testing.T) {
	limit := parse(t, `"route":"all","rate":20`)
	table := &table{meter: newMeter(&limit)}
	for i := range int64(10_000) {
		table.take(uint64(i)*shards, someTime+i*10_000, 0)
	}
	if sets := len(table.shards[0].sets); sets != 1 {
		t.Errorf("five keys at a time took %d sets", sets)
	}
}
