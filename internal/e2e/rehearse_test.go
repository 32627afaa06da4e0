package e2e

import (
	"bytes"
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/fleettest"
	"github.com/sluice/sluice/internal/rehearse"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/storetest"
)

func TestRehearse(t *testing.T) {
	t.Parallel()
	f := fleettest.Start(t)
	f.Env = append(f.Env, "SLUICE_URL="+f.Ingest.URL)
	salesLeft := func() int { return f.Count(`SELECT count(*) FROM sales WHERE NOT deleted`) }
	run := func(t *testing.T, flags string) (report rehearse.Report, err error) {
		t.Helper()
		out, err := f.Run(strings.Fields("rehearse --json " + flags)...)
		if json.Unmarshal([]byte(out), &report) != nil {
			t.Fatalf("no report: %v\n%s", err, out)
		}
		equal(t, "sales left", salesLeft(), 0)
		return report, err
	}

	for _, flags := range []string{
		"--shoppers 150 --stock 40 --payers 100",
		"--shoppers 100 --stock 20 --admission fair --arrivals ramp --over 500ms",
		"--shoppers 12 --stock 3 --captcha pow --arrivals steady --over 200ms --payers 0 --pay-within 1s",
	} {
		t.Run(flags, func(t *testing.T) {
			report, err := run(t, flags)
			if err != nil || !report.OK || !report.SoldOut || len(report.Promises) != 7 || report.Scalped > 10 {
				t.Fatalf("%v\n%+v", err, report)
			}
			equal(t, "left a line", report.Endings["left_line"] > 0, strings.Contains(flags, "fair"))
			if strings.Contains(flags, "--pay-within") {
				equal(t, "expired", report.Stored[sale.Expired], report.Accepted)
			} else {
				equal(t, "accepted and sold", [2]int{report.Accepted, report.Sold}, [2]int{report.Stock, report.Stock})
				equal(t, "some paid", report.Stored[sale.Paid] > 0, true)
				equal(t, "payments in the log of changes", f.Count(`SELECT count(*) FROM changes WHERE action = 'order.paid'`), 0)
			}
		})
	}

	t.Run("says when it held the crowd back", func(t *testing.T) {
		report, _ := run(t, "--shoppers 100 --stock 100 --captcha none --over 1ms --connections 1")
		equal(t, "the sign", report.Bottleneck && strings.Contains(strings.Join(report.BottleneckSigns, ""), "--connections"), true)
	})

	t.Run("names a wrong address", func(t *testing.T) {
		if _, err := f.Run("rehearse", "--shoppers", "1", "--url", f.Ingest.Ops); err == nil || !strings.Contains(err.Error(), "--url does not offer") {
			t.Fatalf("got %v", err)
		}
		equal(t, "sales left", salesLeft(), 0)
	})

	t.Run("removes its sale on Ctrl-C", func(t *testing.T) {
		var stderr bytes.Buffer
		cmd := f.Command("sluice", "rehearse", "--shoppers", "1000", "--arrivals", "steady", "--over", "5m")
		cmd.Stderr = &stderr
		equal(t, "start", cmd.Start(), nil)
		storetest.Eventually(t, "the sale exists", func() bool { return salesLeft() == 1 })
		equal(t, "signal", cmd.Process.Signal(os.Interrupt), nil)
		equal(t, "failed, and said why", cmd.Wait() != nil && strings.Contains(stderr.String(), "interrupted"), true)
		equal(t, "sales left", salesLeft(), 0)
	})

	t.Run("fails when accepted orders do", func(t *testing.T) {
		f.DB().MustExec(`ALTER TABLE orders ADD CHECK (shopper_id NOT LIKE '%-3') NOT VALID`)
		report, err := run(t, "--shoppers 10 --stock 10 --captcha none --scalpers 0 --closed-tabs 0")
		equal(t, "the exit", err != nil && strings.Contains(err.Error(), "a promise was broken"), true)
		for _, v := range report.Promises {
			equal(t, v.Promise+": "+v.Detail, v.Kept, v.Promise != "Accepted means yours")
		}
	})
}
