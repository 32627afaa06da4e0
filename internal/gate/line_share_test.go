package gate

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/sale"
)

const (
	shareScripts, sharePeople = 200, 800
	shareStock, shareSales    = 100, 5
)

// The table in docs/fair-line.md is what this test logs.
func TestScriptsWinOnlyTheirShare(t *testing.T) {
	t.Parallel()
	g, won := lineGate(t), map[sale.Admission]float64{}
	const units, share = shareStock * shareSales, float64(shareScripts) / (shareScripts + sharePeople)
	for _, admission := range []sale.Admission{sale.Fair, sale.FirstCome} {
		for seed := range uint64(shareSales) {
			won[admission] += float64(unitsOfScripts(t, g, admission, seed))
		}
		t.Logf("%s: scripts are %.0f%% of the crowd and won %.0f of %d units", admission, 100*share, won[admission], units)
	}
	expected, margin := share*units, 3*math.Sqrt(units*share*(1-share))
	if math.Abs(won[sale.Fair]-expected) > margin {
		t.Errorf("scripts won %.0f units of the fair sales, want %.0f ± %.0f", won[sale.Fair], expected, margin)
	}
	if won[sale.FirstCome] <= expected+margin {
		t.Errorf("scripts won only %.0f units without the line, so this crowd shows nothing", won[sale.FirstCome])
	}
}

// unitsOfScripts plays one sale in steps of 100 ms. Scripts join first and act in every step, people in every tenth.
// Each shopper's act is to ask for a token, or to order with the one they have.
func unitsOfScripts(t *testing.T, g *Gate, admission sale.Admission, seed uint64) (won int) {
	r := newLineRig(t, g, fmt.Sprint(admission, seed), func(terms *sale.Terms) {
		terms.Admission, terms.Stock, terms.StartsAt = admission, shareStock, time.Now().Add(time.Hour)
	})
	crowd := append(lineCrowd("script", shareScripts), lineCrowd("person", sharePeople)...)
	if admission == sale.Fair {
		r.ask(crowd...)
	}
	r.StartsAt = r.Now

	random, phase := rand.New(rand.NewPCG(seed, 0)), map[string]int{}
	for _, person := range crowd[shareScripts:] {
		phase[person] = random.IntN(10)
	}
	tokens, bought := map[string]*Ask{}, map[string]bool{}
	for step := 0; len(bought) < shareStock; step++ {
		if step == 100 {
			t.Fatalf("%s sold only %d units", r.ID, len(bought))
		}
		var asking []string
		for _, i := range random.Perm(len(crowd)) {
			shopper, script := crowd[i], strings.HasPrefix(crowd[i], "script")
			switch {
			case bought[shopper] || !script && step%10 != phase[shopper]:
			case tokens[shopper] == nil:
				asking = append(asking, shopper)
			case r.order(tokens[shopper], 1, "") == "":
				if bought[shopper] = true; script {
					won++
				}
			}
		}
		for _, a := range r.ask(asking...) {
			if a.hasToken() {
				tokens[a.Shopper] = a
			}
		}
		r.pass(100 * time.Millisecond)
	}
	return won
}
