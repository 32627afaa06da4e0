package seal

import (
	"math"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/sale"
)

// These were signed with oldKey, for sale 7 and the shopper ann. Shoppers hold tickets across upgrades, so they must keep opening.
const (
	knownTicket = "AAAAAAAAAAcBotlUjlp6X53Vq8RmNz6N4dTkBFIwLQJqvhOU"
	knownToken  = knownTicket + "AaLZVI5aVHdnAEKp44SXUDBX"
)

// misspellings returns text with each byte changed in every way, and cut, padded and broken into lines.
func misspellings(text string) []string {
	cut := text[:len(text)-4]
	all := []string{"", cut, cut + "\n\n\n\n", text + "=", text + "\n", text + "AAAA"}
	for i := range text {
		for b := range 256 {
			if byte(b) != text[i] {
				all = append(all, text[:i]+string([]byte{byte(b)})+text[i+1:])
			}
		}
	}
	return all
}

func TestATicketNamesItsSaleAndANewOrder(t *testing.T) {
	keys := Keys{oldKey}
	for _, uid := range []int64{0, 7, -1, math.MaxInt64} {
		text := keys.NewTicket(uid)
		ticket, ok := keys.OpenTicket(text)
		if !ok || len(text) != sale.TicketLength || ticket.SaleUID != uid || ticket.OrderID.Version() != 7 || ticket != ReadTicket(text) {
			t.Errorf("sale %d: %s opens as %+v, %t", uid, text, ticket, ok)
		}
		if ReadTicket(keys.NewTicket(uid)).OrderID == ticket.OrderID {
			t.Error("two tickets name one order")
		}
	}
}

func TestATokenIsForOneShopperInOneSale(t *testing.T) {
	keys := Keys{oldKey}
	want := Token{Ticket: keys.NewTicket(7), ExpiresAt: time.UnixMilli(1_000_000_000_123)} // long past: a retry must still find its order
	text := keys.SignToken(want, "ann")
	if got, ok := keys.OpenToken(text, 7, "ann"); !ok || got != want {
		t.Errorf("got %+v, %t; want %+v", got, ok, want)
	}
	if _, ok := keys.OpenToken(text, 7, "bob"); ok {
		t.Error("it opens for another shopper")
	}
	if _, ok := keys.OpenToken(text, 8, "ann"); ok {
		t.Error("it opens in another sale")
	}
	if _, ok := keys.OpenToken(keys.NewTicket(7)+text[sale.TicketLength:], 7, "ann"); ok {
		t.Error("it opens with another ticket")
	}
}

func TestTicketsAndTokensOpenWhileTheirSecretIsListed(t *testing.T) {
	for name, c := range map[string]struct {
		keys Keys
		want bool
	}{"before": {Keys{oldKey}, true}, "during": {Keys{newKey, oldKey}, true}, "after": {Keys{newKey}, false}} {
		_, ticket := c.keys.OpenTicket(knownTicket)
		_, token := c.keys.OpenToken(knownToken, 7, "ann")
		if ticket != c.want || token != c.want {
			t.Errorf("%s rotation: ticket %t, token %t", name, ticket, token)
		}
	}
}

func TestTicketsAndTokensHaveOneSpelling(t *testing.T) {
	keys := Keys{oldKey}
	for _, text := range misspellings(knownTicket) {
		if _, ok := keys.OpenTicket(text); ok {
			t.Errorf("the ticket %q opens", text)
		}
	}
	for _, text := range misspellings(knownToken) {
		if _, ok := keys.OpenToken(text, 7, "ann"); ok {
			t.Errorf("the token %q opens", text)
		}
	}
}

func FuzzOpenTicket(f *testing.F) {
	f.Add(knownTicket)
	f.Add(knownToken)
	f.Fuzz(func(t *testing.T, text string) {
		ticket, ok := Keys{newKey, oldKey}.OpenTicket(text)
		if ok != (text == knownTicket) || !ok && ticket != (Ticket{}) {
			t.Errorf("got %+v, %t", ticket, ok)
		}
	})
}

func FuzzOpenToken(f *testing.F) {
	f.Add(knownToken, int64(7), "ann")
	f.Add(knownTicket, int64(0), "")
	f.Fuzz(func(t *testing.T, text string, saleUID int64, shopper string) {
		token, ok := Keys{newKey, oldKey}.OpenToken(text, saleUID, shopper)
		if ok != (text == knownToken && saleUID == 7 && shopper == "ann") || !ok && token != (Token{}) {
			t.Errorf("got %+v, %t", token, ok)
		}
	})
}
