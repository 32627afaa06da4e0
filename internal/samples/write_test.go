package samples

import (
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/api"
	"github.com/sluice/sluice/internal/fleettest"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/storetest"
)

var (
	write   = flag.Bool("write", false, "write this version's samples")
	replace = flag.Bool("replace", false, "write them even if their folder exists")
	suffix  = flag.String("suffix", "", "end of the folder's name, for a change that raised neither number in it")
)

func TestWriteSamples(t *testing.T) {
	if !*write {
		t.Skip("`make samples` runs this")
	}
	folder := currentFolder() + *suffix
	if _, err := os.Stat(folder); err == nil && !*replace {
		t.Fatalf("%s exists. Add ARGS=-suffix=-NAME to keep it, or ARGS=-replace if it was never released.", folder)
	}
	stores, kafka := storetest.New(t), storetest.LinkedKafka(t)
	stores.KafkaBrokers = []string{kafka.Addr}
	s := &scene{Fleet: fleettest.New(t, stores)}
	services := s.StartAll("consumer", "notifier", "admin", "ingest")
	s.finishedOrders()
	s.crowdAtTheDoor()
	must(t, services[0].Kill())
	s.unfinishedOrders(kafka)
	for _, service := range services[1:] {
		must(t, service.Kill())
	}
	kafka.Cut() // which loses what it held
	kafka.Heal()

	s.Admin, s.Ingest = nil, nil
	s.StartAll("admin", "ingest")
	var answers []answer
	for _, q := range s.questions {
		answers = append(answers, ask(s.Fleet, q))
	}
	answered, err := json.MarshalIndent(answers, "", " ")
	must(t, err)
	files := map[string]string{
		"database.sql": dumpDatabase(s.Fleet), "redis.txt": dumpRedis(s.Fleet), "answers.json": string(answered) + "\n",
		"intents.jsonl": dumpTopic(s.Fleet, sale.Intents), "events.jsonl": dumpTopic(s.Fleet, sale.Events),
	}
	leavesNothingOut(t, files["database.sql"], files["redis.txt"])
	must(t, os.MkdirAll(folder, 0o755))
	for name, content := range files {
		must(t, os.WriteFile(filepath.Join(folder, name), []byte(content), 0o644))
	}
}

// leavesNothingOut expects a row in every table, and every key that a script names.
func leavesNothingOut(t *testing.T, database, redis string) {
	for _, table := range regexp.MustCompile(`CREATE (?:UNLOGGED )?TABLE (\S+)`).FindAllStringSubmatch(database, -1) {
		if !strings.Contains(database, "INSERT INTO "+table[1]+" ") {
			t.Fatalf("the scene leaves the table %s empty", table[1])
		}
	}
	keys := []string{`:tally"`, ":{limit:"}
	scripts, _ := filepath.Glob("../gate/lua/*.lua")
	for _, script := range scripts {
		source, _ := os.ReadFile(script)
		for _, key := range regexp.MustCompile(`local ([A-Z]+) = KEYS\[`).FindAllStringSubmatch(string(source), -1) {
			keys = append(keys, ":"+strings.ToLower(key[1])+`"`)
		}
	}
	for _, key := range keys {
		if !strings.Contains(redis, key) {
			t.Fatalf("the scene leaves no key with %s", key)
		}
	}
}

// scene plays sales that leave something of every kind in the stores. Nothing in them may run out as years pass.
type scene struct {
	*fleettest.Fleet
	questions []question
}

func (s *scene) askAdmin(paths ...string) {
	for _, path := range paths {
		s.questions = append(s.questions, question{Path: path})
	}
}

func (s *scene) member(name string) *fleettest.Shopper {
	return s.Shopper("drop", name, "device", name+"'s phone", "tier", "gold")
}

func (s *scene) buy(name string, until sale.Status) string {
	ticket := s.member(name).Buy(2, "red").Ticket
	s.Await(ticket.Ticket, until)
	s.questions = append(s.questions, question{"/v1/tickets/" + ticket.Ticket, name})
	return ticket.OrderID.String()
}

func (s *scene) finishedOrders() {
	s.Sale("brief", `{"stock": 1, "pay_within": "1s"}`)
	s.Await(s.Shopper("brief", "late").MustBuy().Ticket, sale.Expired)
	s.Rules(`{"expiry_paused": true, "drain_rate": 500, "low_priority": ["widget"]}`)
	s.Sale("drop", `{
		"title": "Läufer 跑鞋", "variants": {"red": 40, "blue": 5}, "price": 12900, "currency": "EUR", "ends_at": "2999-01-01T00:00:00Z",
		"per_shopper": 2, "per_device": 4, "per_ip": 100, "requires": {"tier": "gold"}, "pay_within": "1h", "color": "#112233",
		"login_url": "https://shop.example/login", "checkout_url": "https://shop.example/pay", "logo_url": "https://shop.example/logo.svg"}`)
	shop := s.Endpoint(`"attempts": 1, "types": ["order.paid"]`, func(*fleettest.Post, http.Header) int { return http.StatusBadRequest })

	s.MustRun("orders", "pay", s.buy("ann", sale.Confirmed), "--payment-ref", "pi_1")
	s.MustRun("orders", "cancel", s.buy("bob", sale.Confirmed))
	s.buy("购物者", sale.Confirmed)
	s.buy("gone", sale.Confirmed)
	s.Must(http.MethodDelete, "/v1/shoppers/gone", "", nil)
	shop.AwaitStatus("gave up", func(status sale.WebhookStatus) bool { return status.GaveUp == 1 })

	s.DB().MustExec(`ALTER TABLE orders ADD CONSTRAINT no_suspects CHECK (shopper_id NOT LIKE 'suspect%')`)
	s.Must(http.MethodPost, "/v1/failed/discard", `{"ids": ["`+s.buy("suspect-1", sale.Failed)+`"]}`, nil)
	s.buy("suspect-2", sale.Failed)
	s.DB().MustExec(`ALTER TABLE orders DROP CONSTRAINT no_suspects`)
	loadTopic(s.Fleet, sale.Intents, stray)
	loadTopic(s.Fleet, sale.Events, stray)
	storetest.Eventually(s.T, "the stray messages are noted", func() bool {
		status := s.Status()
		return status.Failed == 2 && len(status.Alarms) > 0
	})
	s.askAdmin("/v1/rules", "/v1/sales/brief", "/v1/sales/drop", "/v1/sales/drop/funnel", "/v1/orders?sale=brief", "/v1/orders?sale=drop",
		"/v1/failed", "/v1/changes", "/v1/webhooks", "/v1/webhooks/"+shop.ID+"/failed")
	s.questions = append(s.questions, question{"/v1/sales/drop/me", "ann"})
}

func (s *scene) crowdAtTheDoor() {
	s.MustRun("limit", "add", "me", "--route", "me", "--key", "shopper", "--scope", "fleet", "--rate", "100", "--per", "24h")
	s.Must(http.MethodPost, "/v1/blocks", `{"kind": "shopper", "value": "mallory", "reason": "resells", "expires_at": "2999-01-01T00:00:00Z"}`, nil)
	s.member("idle").Token()

	s.Sale("guarded", `{"stock": 1, "captcha": "pow"}`)
	var challenge struct{ ID string }
	guesser := s.Shopper("guarded", "guesser")
	must(s.T, json.Unmarshal(fleettest.Insist(func() fleettest.Reply { return guesser.Do(http.MethodPost, "/captcha", "{}") }).Body, &challenge))
	guesser.Do(http.MethodPost, "/tokens", `{"captcha_id": "`+challenge.ID+`", "captcha_answer": "wrong"}`)

	// The first has a turn, the second is called, and the third waits. A pause then stops the line's clock.
	s.Sale("fair", `{"stock": 1, "admission": "fair"}`)
	storetest.Eventually(s.T, "the first has a turn", func() bool { return s.Shopper("fair", "first").AskToken().Token != "" })
	for _, name := range []string{"second", "third"} {
		fleettest.Insist(s.Shopper("fair", name).AskToken)
		s.questions = append(s.questions, question{"/v1/sales/fair/me", name})
	}
	s.Must(http.MethodPatch, api.SalePath("fair"), `{"stock": 2}`, nil)
	storetest.Eventually(s.T, "the second is called", func() bool { return strings.Contains(dumpRedis(s.Fleet), `:called"`) })
	s.Must(http.MethodPatch, api.SalePath("fair"), `{"paused": true}`, nil)
	s.askAdmin("/v1/blocks", "/v1/sales/guarded", "/v1/sales/fair")
}

// unfinishedOrders leaves an intent in Kafka, a claim that never got there, and an event in the outbox.
func (s *scene) unfinishedOrders(kafka *storetest.Link) {
	var written string
	must(s.T, s.DB().Get(&written, `SELECT id FROM orders WHERE shopper_id = '购物者'`))
	s.buy("waiting", sale.Queued)
	unheard := s.member("unheard")
	token := unheard.Token()
	storetest.Eventually(s.T, "the batch is noted", func() bool { return !strings.Contains(dumpRedis(s.Fleet), `:unsent"`) })
	kafka.Freeze()
	s.questions = append(s.questions, question{"/v1/tickets/" + unheard.Order(token, 1, "blue").Ticket.Ticket, unheard.Name})
	s.Must(http.MethodPost, api.OrderPath(written)+"/extend", fmt.Sprintf(`{"pay_by": %q}`, time.Now().Add(2*time.Hour).Format(time.RFC3339)), nil)
}
