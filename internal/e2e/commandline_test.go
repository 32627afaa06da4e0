package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/api"
	"github.com/sluice/sluice/internal/fleettest"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/storetest"
)

func TestTheCommandLineServesAnOperator(t *testing.T) {
	t.Parallel()
	f := fleettest.Start(t)
	f.Sale("runner-2", `{"stock": 3}`)
	f.Sale("boots", `{"stock": 1}`)

	t.Run("a time needs a zone", func(t *testing.T) {
		for _, given := range []string{"2099-03-01T10:00", "2099-03-01 10:00:00", "2099-03-01", "10:00", "10m"} {
			if _, err := f.Run("sale", "update", "boots", "--ends-at", given); err == nil || !strings.Contains(err.Error(), "with a zone") {
				t.Errorf("%q: got %v, want a refusal that asks for a zone", given, err)
			}
		}
		shown := f.MustRun("sale", "update", "boots", "--ends-at", "2099-03-01 11:00+01:00")
		equal(t, "the end is shown in UTC in "+shown, strings.Contains(shown, "2099-03-01T10:00:00Z"), true)
	})

	t.Run("creating a sale never replaces one", func(t *testing.T) {
		mentions(t, f.MustRun("sale", "create", "hats", "--stock", "7", "--title", "Red hats"), "Red hats")
		_, err := f.Run("sale", "create", "hats", "--stock", "9")
		mentions(t, fmt.Sprint(err), "exists already")
		mentions(t, f.MustRun("sale", "show", "hats", "--json"), `"stock": 7`)
	})

	t.Run("the funnel counts orders and refusals", func(t *testing.T) {
		f.Fill("runner-2", 3)
		f.AwaitDrained("runner-2")
		var funnel api.Funnel
		awaitCode(t, sale.SoldOut, f.Shopper("runner-2", "late").AskToken)
		storetest.Eventually(t, "the funnel shows the refusal", func() bool {
			return json.Unmarshal([]byte(f.MustRun("sale", "funnel", "runner-2", "--json")), &funnel) == nil && funnel.Refusals[sale.SoldOut] > 0
		})
		equal(t, "confirmed", funnel.Orders[sale.Confirmed], 3)
		equal(t, "the table", strings.Contains(strings.Join(strings.Fields(f.MustRun("sale", "funnel", "runner-2")), " "), "accepted 3 confirmed 3 paid 0"), true)
	})

	t.Run("status --watch follows a change, and ends well on Ctrl-C", func(t *testing.T) {
		watch := f.Command("sluice", "status", "--watch")
		out, _ := watch.StdoutPipe()
		equal(t, "the start's error", watch.Start(), nil)
		defer time.AfterFunc(time.Minute, func() { _ = watch.Process.Kill() }).Stop()
		lines := bufio.NewScanner(out)
		await := func(text string) {
			for lines.Scan() && !strings.Contains(lines.Text(), text) {
				equal(t, "an escape code went into a pipe", strings.Contains(lines.Text(), "\x1b"), false)
			}
			equal(t, "it showed "+text, strings.Contains(lines.Text(), text), true)
		}
		await("cap 1000/s")
		f.Rules(`{"drain_rate": 77}`)
		await("cap 77/s")
		equal(t, "the signal's error", watch.Process.Signal(os.Interrupt), nil)
		equal(t, "the exit's error", watch.Wait(), nil)
	})

	t.Run("completion takes the token from its file", func(t *testing.T) {
		file := filepath.Join(t.TempDir(), "token")
		succeeds(t, os.WriteFile(file, []byte(fleettest.AdminToken+"\n"), 0o600))
		storetest.Eventually(t, "the sale is offered", func() bool {
			cmd := f.Command("sluice")
			cmd.Env = append(cmd.Env, "COMP_LINE=sluice sale pause run", "SLUICE_ADMIN_TOKEN=", "SLUICE_ADMIN_TOKEN_FILE="+file)
			out, err := cmd.Output()
			return err == nil && string(out) == "runner-2\n"
		})
	})

	t.Run("completion offers commands, flags, sales and rules", func(t *testing.T) {
		for line, want := range map[string]string{
			"sluice re":                   "rehearse repair",
			"sluice failed replay --dr":   "--dry-run",
			"sluice sale pause run":       "runner-2",
			"sluice failed list --sale b": "boots",
			"sluice rules set drain_":     "drain_paused= drain_rate=",
		} {
			// Completion gives up on a slow admin API, so it may take more than one try.
			storetest.Eventually(t, line+" completes to "+want, func() bool {
				cmd := f.Command("sluice")
				cmd.Env = append(cmd.Env, "COMP_LINE="+line)
				out, err := cmd.Output()
				return err == nil && strings.Join(slices.Sorted(strings.FieldsSeq(string(out))), " ") == want
			})
		}
		bash := exec.CommandContext(t.Context(), "bash", "-c", `eval "$(sluice completion bash)" && complete -p sluice`)
		bash.Env = append(os.Environ(), "PATH="+filepath.Dir(fleettest.Binary(t, "sluice"))+":"+os.Getenv("PATH"))
		out, err := bash.CombinedOutput()
		equal(t, "bash took the script: "+string(out), err == nil && strings.Contains(string(out), "-C"), true)
	})
}
