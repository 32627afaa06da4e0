//go:build bench

package bench

import (
	"flag"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/fleettest"
)

var plot = flag.String("plot", "", "the PNG file in which BenchmarkSpike draws its run with gnuplot")

// BenchmarkSpike sends 20,000 orders at once to a drain of 2,000 a second, and counts both by the half second.
func BenchmarkSpike(b *testing.B) {
	f := fleettest.Start(b)
	f.Rules(`{"drain_rate": 2000}`)
	f.Sale("drop", ample)
	b.ReportMetric(load(b, f.Ingest.URL, connections, ordering(openDirect(b, f), 20_000)), "arrivals/s")
	f.AwaitDrained("drop")
	atMost(b, "most-writes/s", float64(f.BusiestSecond("drop")), 2200)
	b.ReportMetric(0, "ns/op")
	if *plot == "" {
		return
	}
	var rows []string
	if err := f.DB().Select(&rows, `
		WITH times AS (
			SELECT extract(epoch FROM accepted_at - min(accepted_at) OVER ()) AS arrived,
			       extract(epoch FROM created_at - min(accepted_at) OVER ()) AS written FROM orders)
		SELECT concat_ws(' ', t, 2 * count(*) FILTER (WHERE floor(2 * arrived) = 2 * t), 2 * count(*) FILTER (WHERE floor(2 * written) = 2 * t))
		FROM times, generate_series(-1, 12, 0.5) AS t GROUP BY t ORDER BY t`); err != nil {
		b.Fatal(err)
	}
	gnuplot := exec.CommandContext(b.Context(), "gnuplot")
	gnuplot.Stdin = strings.NewReader(fmt.Sprintf(plotScript, strings.Join(rows, "\n"), *plot))
	if out, err := gnuplot.CombinedOutput(); err != nil {
		b.Fatalf("gnuplot: %v\n%s", err, out)
	}
}

const plotScript = `$run << END
%s
END
set terminal pngcairo size 900,360 font 'sans,11'
set output %q
set xlabel 'Seconds'; set ylabel 'Orders a second'; set xrange [-1:12]
set border 3; set tics nomirror; set grid ytics; set style fill solid 0.5 noborder
plot $run using 1:2 with fillsteps linecolor '#e69f00' title 'Accepted by ingest', \
     $run using 1:3 with steps linewidth 3 linecolor '#0072b2' title 'Written to Postgres'
`
