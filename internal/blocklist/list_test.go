package blocklist

import (
	"fmt"
	"net/netip"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/sale"
)

var now = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

func add(kind sale.BlockKind, value string) Change {
	return Change{Block: sale.Block{Kind: kind, Value: value}}
}

func unblock(address string) Change {
	return Change{Block: sale.Block{Kind: sale.BlockAddress, Value: address}, Removed: true}
}

func TestAddresses(t *testing.T) {
	var l List
	for _, value := range []string{"203.0.113.7", "198.51.100.0/25", "2001:db8:0:1::5", "2001:db8:100::/40"} {
		l.Apply(add(sale.BlockAddress, value))
	}
	for address, want := range map[string]bool{
		"203.0.113.7": true, "::ffff:203.0.113.7": true, "203.0.113.8": false,
		"198.51.100.0": true, "198.51.100.127": true, "198.51.100.128": false,
		"2001:db8:0:1:ffff::1": true, "2001:db8:0:1::1%eth0": true, "2001:db8:0:2::5": false,
		"2001:db8:1ff::1": true, "2001:db8:200::": false, "cb00:7107::": false,
	} {
		if got := l.Blocks("", "", netip.MustParseAddr(address), now); got != want {
			t.Errorf("%s: blocked is %t", address, got)
		}
	}
}

func TestKindsStayApart(t *testing.T) {
	var l List
	l.Apply(add(sale.BlockShopper, "a"), add(sale.BlockDevice, "b"))
	var none netip.Addr
	if !l.Blocks("a", "", none, now) || !l.Blocks("", "b", none, now) || l.Blocks("b", "a", none, now) || l.Blocks("", "", none, now) {
		t.Error("want only shopper a and device b blocked")
	}
}

func TestChangesMayRepeat(t *testing.T) {
	var l List
	const wide, narrow, other = "10.0.0.0/8", "10.1.0.0/16", "10.2.0.0/16"
	inside := netip.MustParseAddr("10.1.2.3")
	l.Apply(add(sale.BlockAddress, wide), add(sale.BlockAddress, narrow), add(sale.BlockAddress, narrow))
	l.Apply(unblock(wide), unblock(other), unblock(other))
	if !l.Blocks("", "", inside, now) || l.Blocks("", "", netip.MustParseAddr("10.2.0.1"), now) {
		t.Error("want only the narrow range blocked")
	}
	if l.Apply(unblock(narrow)); !l.Empty() || l.Blocks("", "", inside, now) {
		t.Error("want an empty list")
	}
}

func TestExpiry(t *testing.T) {
	var l List
	block := add(sale.BlockShopper, "a")
	for _, c := range []struct {
		expires *time.Time
		want    bool
	}{{nil, true}, {&now, false}, {new(now.Add(time.Millisecond)), true}, {new(now.AddDate(-99, 0, 0)), false}, {new(now.AddDate(999, 0, 0)), true}} {
		block.ExpiresAt = c.expires
		if l.Apply(block); l.Blocks("a", "", netip.Addr{}, now) != c.want {
			t.Errorf("expiry %v: want blocked to be %t", c.expires, c.want)
		}
	}
}

func TestABlockHoldsDuringAnImport(t *testing.T) {
	var l List
	l.Apply(add(sale.BlockShopper, "a"))
	var importing sync.WaitGroup
	importing.Go(func() { l.Apply(many(5_000)...) })
	for l.Len() <= 5_000 {
		if !l.Blocks("a", "", netip.Addr{}, now) {
			t.Fatal("the block lapsed")
		}
	}
	importing.Wait()
}

func TestWriteNginx(t *testing.T) {
	var out strings.Builder
	err := WriteNginx(&out, []sale.Block{
		{Kind: sale.BlockAddress, Value: "203.0.113.7", Reason: "x;\nallow all"},
		{Kind: sale.BlockAddress, Value: "2001:db8::1%x; allow all", ExpiresAt: new(time.Now().Add(time.Hour))},
		{Kind: sale.BlockAddress, Value: "203.0.113.8", ExpiresAt: new(time.Now().Add(-time.Hour))},
		{Kind: sale.BlockAddress, Value: "all"},
		{Kind: sale.BlockShopper, Value: "203.0.113.9"},
	})
	if err != nil || out.String() != "deny 203.0.113.7;\ndeny 2001:db8::/64;\n" {
		t.Errorf("got %q, %v", out.String(), err)
	}
}

// many returns shoppers, devices, addresses, and ranges of eight lengths, in equal parts.
func many(n int) []Change {
	changes := make([]Change, 0, n)
	for i := range n / 4 {
		changes = append(changes,
			add(sale.BlockShopper, fmt.Sprint("shopper-", i)), add(sale.BlockDevice, fmt.Sprint("device-", i)),
			add(sale.BlockAddress, fmt.Sprintf("10.%d.%d.%d", i>>16, byte(i>>8), byte(i))),
			add(sale.BlockAddress, fmt.Sprintf("%d.%d.%d.0/%d", 20+i>>16, byte(i>>8), byte(i), 24+i%8)))
	}
	return changes
}

func heap() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

func BenchmarkBlocks(b *testing.B) {
	callers := make([]string, 1<<16)
	for i := range callers {
		callers[i] = fmt.Sprint("honest-", i)
	}
	for _, size := range []int{0, 1_000, 1_000_000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			var l List
			before := heap()
			l.Apply(many(size)...)
			bytes := heap() - before
			for i := 0; b.Loop(); i++ {
				name := callers[i%len(callers)]
				if l.Blocks(name, name, netip.AddrFrom4([4]byte{100, byte(i >> 16), byte(i >> 8), byte(i)}), now) {
					b.Fatal("blocked an honest caller")
				}
			}
			if size > 0 {
				b.ReportMetric(bytes/float64(size), "B/block")
			}
		})
	}
}

func BenchmarkParseAMillion(b *testing.B) {
	var text strings.Builder
	text.WriteString("kind,value,reason,expires_at\n")
	for _, c := range many(1_000_000) {
		fmt.Fprintf(&text, "%s,%s,bot,2030-03-01T10:00:00Z\n", c.Kind, c.Value)
	}
	for b.Loop() {
		if blocks, err := Parse(strings.NewReader(text.String()), Options{}); len(blocks) != 1_000_000 {
			b.Fatal(len(blocks), err)
		}
	}
}
