//go:build deploy

package deploy

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/fleettest"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/storetest"
)

// fleettest fails a test whose processes log a text that starts so.
const storePassword = "a-test-secret-for-a-store"

// documented returns the first group of the pattern in docs/stores.md.
func documented(t *testing.T, pattern string) string {
	t.Helper()
	page, _ := os.ReadFile(filepath.Join(fleettest.Root(), "docs", "stores.md"))
	match := regexp.MustCompile(pattern).FindSubmatch(page)
	if match == nil {
		t.Fatalf("docs/stores.md has no %s", pattern)
	}
	return strings.ReplaceAll(string(match[1]), `\|`, "|")
}

// sellsThrough starts every service, and follows orders from their POST to a stream, a webhook and the audit.
func sellsThrough(f *fleettest.Fleet) {
	f.T.Helper()
	f.StartAll("admin", "ingest", "consumer", "notifier")
	f.Sale("drop", `{"stock": 10}`)
	shop := f.Endpoint(`"rate": 100`, nil)
	tickets := f.Fill("drop", 5)
	for _, ticket := range tickets {
		f.Await(ticket.Ticket, sale.Confirmed)
	}
	if pushed := <-f.Stream(nil, tickets[0].Ticket); pushed.Status != sale.Confirmed {
		f.T.Errorf("the stream says %+v", pushed)
	}
	shop.Await(len(tickets))
	if audit := f.Audit("drop"); audit.Sold != len(tickets) {
		f.T.Errorf("the audit says %+v", audit)
	}
	f.MustRun("orders", "cancel", tickets[0].OrderID.String())
	f.Await(tickets[0].Ticket, sale.Cancelled)
	commandsSay(f, [][2]string{
		{"orders list --sale drop", "cancelled"}, {"repair drop", "agree"}, {"status", "consumer"}, {"migrate", "up to date"},
	})
}

// commandsSay runs each command of the CLI until it prints the text beside it.
func commandsSay(f *fleettest.Fleet, steps [][2]string) {
	f.T.Helper()
	for _, step := range steps {
		storetest.Eventually(f.T, "sluice "+step[0]+" says "+step[1], func() bool {
			out, err := f.Run(strings.Fields(step[0])...)
			return err == nil && strings.Contains(out, step[1])
		})
	}
}

// stopsWith expects a consumer with these settings to stop by itself, saying why and keeping its secrets.
func stopsWith(f *fleettest.Fleet, cause string, env ...string) {
	f.T.Helper()
	fleettest.Stops(f.T, f.Command("consumer"), cause, env...)
}

// urlWith sets pairs of a name and a value in a URL's query, where "" removes one. The name "password" is the login's.
func urlWith(address string, pairs ...string) string {
	u, _ := url.Parse(address)
	query := u.Query()
	for pair := range slices.Chunk(pairs, 2) {
		if pair[0] == "password" {
			u.User = url.UserPassword(u.User.Username(), pair[1])
		} else if query.Set(pair[0], pair[1]); pair[1] == "" {
			query.Del(pair[0])
		}
	}
	u.RawQuery = query.Encode()
	return u.String()
}

// secretsToFiles moves every secret setting into a file, saved in one of the ways that editors save.
func secretsToFiles(t *testing.T, f *fleettest.Fleet) {
	t.Helper()
	secret, savings := regexp.MustCompile(`^SLUICE_(DATABASE_URL|REDIS_URL|\w*(SECRET|TOKEN|PASSWORD))$`), []string{"%s", "%s\n", "%s\r\n", "\ufeff%s\r\n\r\n"}
	for i, setting := range f.Env {
		if name, value, _ := strings.Cut(setting, "="); secret.MatchString(name) {
			f.Env[i] = name + "_FILE=" + savedAs(t, fmt.Sprintf(savings[i%len(savings)], value))
		}
	}
}

// savedOnWindows joins files into one that anybody may read, each with a byte order mark and CRLF.
func savedOnWindows(t *testing.T, paths ...string) string {
	t.Helper()
	var joined string
	for _, path := range paths {
		content, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		joined += "\ufeff" + strings.ReplaceAll(string(content), "\n", "\r\n")
	}
	return savedAs(t, joined)
}

func savedAs(t *testing.T, content string) (path string) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}
