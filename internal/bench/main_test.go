//go:build bench

package bench

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"testing"

	"github.com/sluice/sluice/internal/fleettest"
	"github.com/sluice/sluice/internal/storetest"
)

// Each ratio is the median of this many rounds.
const rounds = 5

func TestMain(m *testing.M) {
	if os.Getenv(floorAddress) != "" {
		serveFloor()
	}
	if os.Getenv(bareClientURL) != "" {
		sendBare()
	}
	storetest.Main(bounded{m})
}

// missed fails the run at its end. Failing the benchmark itself would hide its figures.
var missed []string

type bounded struct{ *testing.M }

func (m bounded) Run() int {
	code := m.M.Run()
	for _, miss := range missed {
		fmt.Println("MISSED:", miss)
		code = 1
	}
	return code
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// atLeast reports a figure, and fails the run if it is below its bound.
func atLeast(b *testing.B, unit string, value, bound float64) {
	b.Helper()
	b.ReportMetric(value, unit)
	if value < bound {
		missed = append(missed, fmt.Sprintf("%s: %s is %.3f, and must be at least %v", b.Name(), unit, value, bound))
	}
}

// atMost reports a figure, and fails the run if it is above its bound.
func atMost(b *testing.B, unit string, value, bound float64) {
	b.Helper()
	b.ReportMetric(value, unit)
	if value > bound {
		missed = append(missed, fmt.Sprintf("%s: %s is %.3f, and must be at most %v", b.Name(), unit, value, bound))
	}
}

// memoryMiB reads VmRSS (now) or VmHWM (the peak) of a process. It needs Linux.
func memoryMiB(b *testing.B, s *fleettest.Service, field string) float64 {
	b.Helper()
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.Pid()))
	if err != nil {
		b.Fatal(err)
	}
	kib, _ := strconv.ParseFloat(string(regexp.MustCompile(field + `:\s*(\d+)`).FindSubmatch(status)[1]), 64)
	return kib / 1024
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
