package sale

import (
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
)

func sampleOrder(shopper string) Order {
	at := time.Date(2027, 3, 1, 10, 0, 0, 123e6, time.UTC)
	return Order{
		Intent: Intent{
			OrderID: uuid.MustParse("0195a7c2-7b1e-7c3a-9f10-3d2c1b0a9e8f"), Ticket: strings.Repeat("A", TicketLength),
			Sale: "drop", SaleUID: 1 << 51, Variant: "42", Quantity: 2, UnitPrice: 12900, Currency: "EUR",
			Buyer: Buyer{Shopper: shopper, Address: "hash"}, AcceptedAt: at,
		},
		Status: Confirmed, Version: 2, Change: "confirmed", ChangedAt: at, PayBy: &at,
	}
}

// Shops read the topics with their own JSON parsers, so encoding/json is the judge of what was written.
func FuzzAnyShopperSurvivesAMessage(f *testing.F) {
	for _, shopper := range []string{"ann", `"\`, "<&>\u2028", "购物者 🛒", "a\tb", "\xff"} {
		f.Add(shopper)
	}
	f.Fuzz(func(t *testing.T, shopper string) {
		if shopper == "" || CheckText("", shopper, MaxNameBytes) != nil {
			t.Skip("the door refuses such a name")
		}
		order := sampleOrder(shopper)
		var plain eventMessage
		if err := json.Unmarshal(order.Event(), &plain); err != nil || !reflect.DeepEqual(plain, eventMessage{Format, order}) {
			t.Fatalf("encoding/json reads %s as %+v, %v", order.Event(), plain, err)
		}
		if got, err := ParseEvent(order.Event()); err != nil || !reflect.DeepEqual(got, order) {
			t.Fatalf("the event came back as %+v, %v", got, err)
		}
		if got, err := ParseIntent(order.Message()); err != nil || got != order.Intent {
			t.Fatalf("the intent came back as %+v, %v", got, err)
		}
	})
}

func FuzzWhatParsesCanBeStored(f *testing.F) {
	order := sampleOrder("ann")
	for _, message := range [][]byte{order.Message(), order.Event(), nil, []byte(`{"format":1}`), []byte(`{"format":1,"sale":"\u`)} {
		f.Add(message)
	}
	f.Fuzz(func(t *testing.T, message []byte) {
		_, _ = ParseEvent(message)
		intent, err := ParseIntent(message)
		if err != nil {
			return
		}
		if again, err := ParseIntent(intent.Message()); err != nil || again.Buyer != intent.Buyer || strings.ContainsAny(intent.Shopper+intent.Variant, "\t\x00") {
			t.Fatalf("%q parsed to %+v, and then to %+v, %v", message, intent, again, err)
		}
	})
}

func TestANewerFormatIsToldFromNonsense(t *testing.T) {
	for message, newer := range map[string]bool{
		`{"format":2}`:                    true,
		`{"format":2,"quantity":{"a":1}}`: true,
		`{"quantity":{"a":1},"format":2}`: true,
		`{"format":1,"quantity":{"a":1}}`: false,
		`{"format":2`:                     false,
		`{}`:                              false,
	} {
		if _, err := ParseIntent([]byte(message)); err == nil || errors.Is(err, ErrNewerFormat) != newer {
			t.Errorf("%s: %v", message, err)
		}
	}
}
