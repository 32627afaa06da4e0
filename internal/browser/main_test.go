//go:build browser

// Package browser tests the shopper's page and the console in headless Chromium, against real programs.
package browser

import (
	"context"
	"os"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/sluice/sluice/internal/storetest"
)

// plainHost leads to loopback, but a browser does not count it as a secure context.
const plainHost = "shop.test"

var stopChromium = func() {}

func TestMain(m *testing.M) { storetest.Main(suite{m}) }

type suite struct{ *testing.M }

func (s suite) Run() int {
	defer func() { stopChromium() }()
	return s.M.Run()
}

// chromium starts the one browser that all tests share: the program in CHROMIUM, or else the one on PATH.
var chromium = sync.OnceValues(func() (context.Context, error) {
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.DisableGPU,
		chromedp.WSURLReadTimeout(stepTimeout), // it starts from a cold disk, beside several fleets
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("host-resolver-rules", "MAP "+plainHost+" 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
	)
	if path := os.Getenv("CHROMIUM"); path != "" {
		options = append(options, chromedp.ExecPath(path))
	}
	allocator, stop := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, _ := chromedp.NewContext(allocator)
	stopChromium = func() {
		_ = chromedp.Cancel(ctx)
		stop()
	}
	return ctx, chromedp.Do(ctx)
})
