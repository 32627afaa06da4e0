//go:build bench

package bench

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/fleettest"
	"github.com/sluice/sluice/internal/local"
)

// BenchmarkAtRest measures what a fleet costs with no shopper in sight, and how soon each service is ready.
func BenchmarkAtRest(b *testing.B) {
	for _, s := range []setting{plain, manySales, farStores} {
		b.Run(s.name, func(b *testing.B) {
			at := s.start(b)
			const idle = 3 * time.Second
			before := at.cpuSeconds()
			time.Sleep(idle) // the measure is what happens in this time
			for name, used := range at.cpuSeconds() {
				report(b, "%cpu-"+name, 100*(used-before[name])/idle.Seconds())
			}
			for _, kind := range kinds {
				var times []float64
				for range rounds {
					var started *fleettest.Service
					times = append(times, millis(func() { started = at.Start(kind) }))
					_ = started.Kill()
				}
				report(b, "ms-to-start-"+kind, median(times))
			}
		})
	}
}

// cpuSeconds is the CPU time that Redis, and all the services together, have used.
func (at *site) cpuSeconds() map[string]float64 {
	used := map[string]float64{"redis": redisCPU(at.b, at.Fleet)}
	for _, s := range at.services {
		used["services"] += s.Metric("process_cpu_seconds_total")
	}
	return used
}

// BenchmarkDev times `sluice dev` in a new folder, which it must make the stores in, and then again.
func BenchmarkDev(b *testing.B) {
	dir := filepath.Join(b.TempDir(), "data")
	command := local.Command{
		Name: "dev", Path: fleettest.Binary(b, "sluice"), Log: filepath.Join(b.TempDir(), "dev.log"), Ready: "Ctrl-C",
		Args: []string{"dev", "--data-dir", dir, "--listen", "127.0.0.1:0", "--admin-listen", "127.0.0.1:0"},
	}
	for _, unit := range []string{"ms-first", "ms-again"} {
		var dev *local.Process
		report(b, unit, millis(func() { dev = must(local.StartProcess(b.Context(), command)) }))
		if err := dev.Stop(); err != nil {
			b.Fatal(err)
		}
	}
}
