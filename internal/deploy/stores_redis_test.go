//go:build deploy

package deploy

import (
	"io/fs"
	"maps"
	"net/http"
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

func TestManagedRedis(t *testing.T) {
	t.Parallel()
	ours, theirs := storetest.NewAuthority(t), storetest.NewAuthority(t)
	for kind, start := range map[string]func(storetest.RedisAccess, testing.TB) storetest.ManagedRedis{
		"Standalone": storetest.RedisAccess.Standalone, "Sentinel": storetest.RedisAccess.Sentinel, "Cluster": storetest.RedisAccess.Cluster,
	} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			stores := storetest.New(t)
			access := storetest.RedisAccess{
				Authority: ours, Password: storePassword,
				Rules:         strings.ReplaceAll(documented(t, `ACL SETUSER sluice on >PASSWORD (.*)`), "sluice:", stores.Prefix+":"),
				SentinelRules: documented(t, "`(.*)` \\| The sentinels'"),
			}
			if row := map[string]string{"Cluster": "Cluster", "Sentinel": "A URL with a database"}[kind]; row != "" {
				access.Rules += " " + documented(t, "`(.*)` \\| "+row)
			}
			redis := start(access, t)
			if kind == "Sentinel" {
				redis.URL = strings.Replace(redis.URL, "?", "/1?", 1)
			}
			f := fleettest.New(t, stores, "SLUICE_REDIS_URL="+redis.URL)
			sellsThrough(f)
			usesTheRestOfRedis(f)
			for _, node := range redis.Nodes {
				denials, err := node.Client.ACLLog(t.Context(), 100).Result()
				if err != nil {
					t.Fatal(err)
				}
				for _, denial := range denials {
					if denial.Object != "client|setinfo" { // go-redis offers its name, and does without
						t.Errorf("the documented user lacks the %s %s", denial.Reason, denial.Object)
					}
				}
			}

			with := func(pairs ...string) string { return "SLUICE_REDIS_URL=" + urlWith(redis.URL, pairs...) }
			stopsWith(f, "check its user and password", with("password", storePassword+"-not"))
			stopsWith(f, "not trusted; give its CA as sslrootcert", with("sslrootcert", ""))
			stopsWith(f, "not trusted; give its CA as sslrootcert", with("sslrootcert", theirs.CA))
			stopsWith(f, "is for another host", strings.Replace(with(), "127.0.0.1", "localhost", 1))
			stopsWith(f, "check sslcert and sslkey", with("sslcert", "", "sslkey", ""))
			stopsWith(f, "check sslcert and sslkey", with("sslcert", theirs.Cert, "sslkey", theirs.Key))
			stopsWith(f, "sslkey: cannot read the file", with("sslkey", ours.Key+".gone"))
			stopsWith(f, "must start with rediss://", strings.Replace(with(), "rediss:", "redis:", 1))
			f.Launch("consumer", "rediss:// for a port with TLS", strings.Replace(with("sslrootcert", "", "sslcert", "", "sslkey", ""), "rediss:", "redis:", 1))
			for _, node := range redis.Nodes[:1+strings.Count(kind, "Cluster")] {
				if err := node.Client.ACLSetUser(t.Context(), "sluice", "resetchannels").Err(); err != nil {
					t.Fatal(err)
				}
			}
			stopsWith(f, "needs the keys and channels "+stores.Prefix+":*")
		})
	}
}

// A sale does not reach every line of every script, so the rights are also held against the sources.
func TestTheRedisUserHasJustTheCommandsInUse(t *testing.T) {
	t.Parallel()
	gate := os.DirFS(filepath.Join(fleettest.Root(), "internal", "gate"))
	scripts, _ := fs.Glob(gate, "lua/*.lua")
	sources, _ := fs.Glob(gate, "*.go")
	used := map[string]bool{"+evalsha": true} // by redis.Script
	for _, name := range slices.Concat(scripts, sources) {
		text, _ := fs.ReadFile(gate, name)
		for _, call := range regexp.MustCompile(`(?:\bcall\('|\b(?:client|pipe|node)\.)([A-Z]\w+)`).FindAllStringSubmatch(string(text), -1) {
			if !strings.HasSuffix(name, "_test.go") && !slices.Contains([]string{"Close", "Pipeline", "Exec"}, call[1]) {
				used["+"+strings.ToLower(call[1])] = true
			}
		}
	}
	granted := slices.Sorted(slices.Values(strings.Fields(documented(t, `ACL SETUSER sluice [^+]*(.*)`))))
	if needed := slices.Sorted(maps.Keys(used)); !slices.Equal(granted, needed) {
		t.Errorf("docs/stores.md grants\n%s\nbut the gate uses\n%s", granted, needed)
	}
}

// usesTheRestOfRedis adds to a plain sale the fair line, a fleet's limit, repair, erasure and deletion.
func usesTheRestOfRedis(f *fleettest.Fleet) {
	f.MustRun("limit", "add", "all", "--route", "me", "--key", "address", "--scope", "fleet", "--rate", "1", "--per", "24h")
	f.Sale("fair", `{"stock": 1, "admission": "fair", "test": true}`)
	f.AwaitRules()
	ann := f.Shopper("fair", "ann")
	var token string
	storetest.Eventually(f.T, "it is Ann's turn", func() bool {
		token = ann.AskToken().Token
		return token != ""
	})
	fleettest.Insist(f.Shopper("fair", "bob").AskToken)
	f.Await(fleettest.Insist(func() fleettest.Reply { return ann.Order(token, 1, "") }).Ticket.Ticket, sale.Confirmed)
	storetest.Eventually(f.T, "the limit holds", func() bool { return ann.Do(http.MethodGet, "/me", "").Code == sale.RateLimited })
	f.MustRun("repair", "drop")
	f.Must(http.MethodGet, "/v1/sales/drop/funnel", "", nil)
	f.Must(http.MethodDelete, "/v1/shoppers/ann", "", nil)
	f.Must(http.MethodDelete, "/v1/sales/fair", "", nil)
}
