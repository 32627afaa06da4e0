package e2e

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/api"
	"github.com/sluice/sluice/internal/fleettest"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/storetest"
)

// failedCommand runs `sluice failed`, and reads any of its answers.
func failedCommand(t *testing.T, f *fleettest.Fleet, args ...string) (answer struct {
	api.FailedOrders
	sale.FailedSummary
	sale.FailedStep
},
) {
	t.Helper()
	out, err := f.Run(append([]string{"failed"}, append(args, "--json")...)...)
	if err := cmp.Or(err, json.Unmarshal([]byte(out), &answer)); err != nil {
		t.Error(err)
	}
	return answer
}

func TestOperatorsFindReplayAndDiscardFailedOrders(t *testing.T) {
	t.Parallel()
	f := fleettest.Start(t)
	addShopTrigger(f, refuseSuspects+`IF NEW.shopper_id LIKE 'abroad%' THEN PERFORM 1 / 0; END IF;`)
	f.Sale("drop", `{"stock": 20}`)
	f.Sale("other", `{"stock": 5}`)
	// The pause puts good and bad orders in one batch.
	f.Rules(`{"drain_paused": true}`)
	suspects, good := buyAs(f, "drop", "suspect", 3), f.Fill("drop", 10)
	f.Rules(`{"drain_paused": false}`)
	awaitTickets(f, sale.Confirmed, good)
	awaitTickets(f, sale.Failed, suspects)
	between := time.Now().Format(time.RFC3339Nano)
	abroad := append(buyAs(f, "drop", "abroad", 2), buyAs(f, "other", "abroad", 1)...)
	awaitTickets(f, sale.Failed, abroad)

	awaitRemaining(f, "drop", 5)
	equal(t, "failed units", f.Audit("drop").Failed, 5)
	mentions(t, f.MustRun("failed", "list"), "Failed orders: 6.", "fraud check says no", "division by zero", "suspect-2")
	first := suspects[0].OrderID.String()
	mentions(t, f.MustRun("failed", "show", first), "fraud check says no", `"shopper_id":"suspect-0"`)
	for want, filter := range map[int][]string{
		5: {"--sale", "drop"},
		3: {"--error", "FRAUD", "--until", between},
		2: {"--sale", "drop", "--since", between},
		1: {first},
		0: {"--error", "%"},
	} {
		list := failedCommand(t, f, append([]string{"list"}, filter...)...)
		equal(t, fmt.Sprint("listed and counted by ", filter), [2]int{len(list.Failed), list.Total}, [2]int{want, want})
	}
	equal(t, "listed after the first", len(failedCommand(t, f, "list", "--after", first).Failed), 5)

	_, err := f.Run("failed", "discard")
	mentions(t, fmt.Sprint(err), "say which orders")
	mentions(t, f.MustRun("failed", "discard", "--all", "--dry-run"), "Would discard 6.")
	equal(t, "failed after a dry run", f.Status().Failed, 6)

	equal(t, "replayed too early", failedCommand(t, f, "replay", first).Done, 1)
	storetest.Eventually(t, "it has failed again", func() bool {
		return f.Count(`SELECT count(*) FROM unfilled WHERE status = 'failed' AND attempts = 2`) == 1
	})

	addShopTrigger(f, "")
	f.Rules(`{"drain_paused": true}`)
	mentions(t, f.MustRun("failed", "replay", "--error", "fraud"), "Replayed 3 of 3.")
	awaitTickets(f, sale.Queued, suspects)
	equal(t, "replayed a second time", failedCommand(t, f, "replay", "--error", "fraud").Done, 0)
	f.Rules(`{"drain_paused": false}`)
	awaitTickets(f, sale.Confirmed, suspects)

	equal(t, "discarded", failedCommand(t, f, "discard", "--sale", "drop").Done, 2)
	equal(t, "reason", f.Await(abroad[0].Ticket, sale.Rejected).Reason, sale.Discarded)
	equal(t, "the other sale's order", f.Poll(abroad[2].Ticket).Status, sale.Failed)
	f.Shopper("drop", "abroad-0").MustBuy()
	sellsExactly(t, f, "drop", 6)
}

func TestOnlyTheBadOrdersOfABatchFail(t *testing.T) {
	t.Parallel()
	f := fleettest.Start(t)
	addShopTrigger(f, refuseSuspects)
	f.Rules(`{"drain_rate": 0}`)
	s := f.Sale("drop", `{"stock": 700}`)
	// The first and the last, neighbours, a lone one past a long good run, and a run of bad ones.
	messages, bad := make([][]byte, 700), 0
	for i := range messages {
		shopper := fmt.Sprint("good-", i)
		if slices.Contains([]int{0, 5, 6, 8, 400, 699}, i) || i >= 500 && i < 520 {
			shopper, bad = fmt.Sprint("suspect-", i), bad+1
		}
		messages[i] = unclaimedIntent(t, s, shopper).Message()
	}
	publishPastTheDoor(t, f, messages...)
	storetest.Eventually(t, "each has an outcome", func() bool { return f.Count(`SELECT count(*) FROM outcomes`) == len(messages) })
	equal(t, "confirmed", f.Count(`SELECT count(*) FROM orders WHERE shopper_id LIKE 'good%'`), len(messages)-bad)
	equal(t, "failed", f.Count(`SELECT count(*) FROM unfilled WHERE status = 'failed' AND shopper_id LIKE 'suspect%'`), bad)
}

func TestTwoOperatorsResolveEachFailedOrderOnce(t *testing.T) {
	t.Parallel()
	f := fleettest.Start(t)
	const orders = 200
	addShopTrigger(f, `RAISE 'the warehouse is closed';`)
	f.Sale("drop", `{"stock": 201}`)
	tickets := f.Fill("drop", orders)
	awaitTickets(f, sale.Failed, tickets)
	addShopTrigger(f, "")

	// One step is all that an interrupted run leaves behind.
	var interrupted sale.FailedStep
	f.Must(http.MethodPost, "/v1/failed/replay", `{"all": true, "limit": 10}`, &interrupted)
	equal(t, "done in one step", interrupted.Done, 10)

	var done [3]int
	var operators sync.WaitGroup
	operators.Go(func() { done[0] = failedCommand(t, f, "replay", "--all").Done })
	for i, verb := range []string{"replay", "discard"} {
		operators.Go(func() {
			for step := (sale.FailedStep{Done: 1}); step.Done > 0; done[i+1] += step.Done {
				if err := f.Try(http.MethodPost, "/v1/failed/"+verb, `{"all": true, "limit": 3}`, &step); err != nil {
					t.Error(err)
					return
				}
			}
		})
	}
	operators.Wait()
	equal(t, fmt.Sprint("resolved in all of ", done), done[0]+done[1]+done[2], orders-10)
	equal(t, "discarded", f.Count(`SELECT count(*) FROM unfilled WHERE status = 'rejected'`), done[2])
	sellsExactly(t, f, "drop", 1+done[2])
}

func TestKafkaMessagesThatCannotBeWrittenAreKeptRaw(t *testing.T) {
	t.Parallel()
	f := fleettest.Start(t)
	s := f.Sale("drop", `{"stock": 3}`)
	good, future, foreign := unclaimedIntent(t, s, "ann"), unclaimedIntent(t, s, "bob"), unclaimedIntent(t, s, "cat")
	foreign.SaleUID++
	bad := map[string][]byte{
		"invalid character": []byte("\x00\xff\n"),
		"unexpected end":    nil,
		"newer format":      bytes.Replace(future.Message(), []byte(`"format":1`), []byte(`"format":99`), 1),
		"shopper_id":        unclaimedIntent(t, s, "nul\x00").Message(),
		"no such sale":      foreign.Message(),
	}
	for range 2 {
		publishPastTheDoor(t, f, append(slices.Collect(maps.Values(bad)), good.Message())...)
	}
	f.Await(good.Ticket, sale.Confirmed)
	awaitNoBacklog(f)
	for problem, message := range bad {
		list := failedCommand(t, f, "list", "--error", problem)
		equal(t, "failed with "+problem, len(list.Failed), 1)
		equal(t, "its raw message", string(list.Failed[0].Raw), string(message))
	}

	_, err := f.Run("failed", "replay", "--all")
	mentions(t, fmt.Sprint(err), "4 stay failed")
	// An upgrade is a program that can read what is stored.
	f.DB().MustExec(`UPDATE unfilled SET raw = $1 WHERE error LIKE '%newer format%'`, future.Message())
	equal(t, "replayed", failedCommand(t, f, "replay", "--error", "newer format").Done, 1)
	f.Await(future.Ticket, sale.Confirmed)
	storetest.Eventually(t, "the foreign intent has failed again", func() bool { return f.Status().Failed == 4 })
	equal(t, "discarded", failedCommand(t, f, "discard", "--all").Done, 4)
	equal(t, "sold", f.Audit("drop").Sold, 2)
}

func TestAnOrderThatAShopRefusesLateOrSilentlyFails(t *testing.T) {
	t.Parallel()
	f := fleettest.Start(t)
	f.DB().MustExec(`
		CREATE TABLE customers (id text PRIMARY KEY);
		INSERT INTO customers VALUES ('known-0'), ('known-1'), ('skipped-0');
		ALTER TABLE orders ADD FOREIGN KEY (shopper_id) REFERENCES customers DEFERRABLE INITIALLY DEFERRED`)
	addShopTrigger(f, `IF NEW.shopper_id LIKE 'skipped%' THEN RETURN NULL; END IF;
		IF NEW.shopper_id LIKE 'mistyped%' THEN PERFORM FROM missing_table; END IF;
		IF NEW.shopper_id LIKE 'banned%' THEN RAISE insufficient_privilege; END IF;`)
	f.Sale("drop", `{"stock": 6}`)
	f.Rules(`{"drain_paused": true}`)
	good := buyAs(f, "drop", "known", 2)
	bad := slices.Concat(buyAs(f, "drop", "skipped", 1), buyAs(f, "drop", "stranger", 1), buyAs(f, "drop", "mistyped", 1), buyAs(f, "drop", "banned", 1))
	f.Rules(`{"drain_paused": false}`)
	awaitTickets(f, sale.Confirmed, good)
	awaitTickets(f, sale.Failed, bad)
	mentions(t, f.MustRun("failed", "list"), "foreign key", "skipped the row", "missing_table", "insufficient_privilege")
	equal(t, "sold", f.Audit("drop").Sold, 2)
}
