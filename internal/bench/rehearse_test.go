//go:build bench

package bench

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/sluice/sluice/internal/fleettest"
	"github.com/sluice/sluice/internal/rehearse"
)

// BenchmarkRehearse plays the default crowd, and one of ten times the size, at the same rate of arrivals.
func BenchmarkRehearse(b *testing.B) {
	f := fleettest.Start(b)
	for _, times := range []int{1, 10} {
		shoppers := 2000 * times
		b.Run(fmt.Sprint(shoppers), func(b *testing.B) {
			command := f.Command("sluice", "rehearse", "--json", "--url", f.Ingest.URL,
				"--shoppers", fmt.Sprint(shoppers), "--stock", fmt.Sprint(shoppers/10), "--over", fmt.Sprint(times, "s"))
			var out []byte
			report(b, "s", millis(func() { out = must(command.Output()) })/1000)
			var found rehearse.Report
			if err := json.Unmarshal(out, &found); err != nil || !found.OK || !found.SoldOut {
				b.Fatalf("the rehearsal did not sell out and keep every promise: %v\n%s", err, out)
			}
			used := command.ProcessState.UserTime() + command.ProcessState.SystemTime()
			report(b, "µs-cpu/request", float64(used.Microseconds())/float64(found.Requests))
			report(b, "requests", float64(found.Requests))
		})
	}
}
