package sale

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/goccy/go-json" // several times faster than encoding/json
	"github.com/google/uuid"
)

// Format is the version of the JSON on Kafka. Adding a field does not raise it.
const Format = 1

// ErrNewerFormat marks a message that only a later Sluice can read.
var ErrNewerFormat = errors.New("written in a newer format: upgrade Sluice")

type intentMessage struct {
	Format int `json:"format"`
	Intent
}

type eventMessage struct {
	Format int `json:"format"`
	Order
}

// Message is the intent as it goes on the intents topic.
func (i *Intent) Message() []byte { return mustMarshal(intentMessage{Format, *i}) }

// Event is the order as it goes on the events topic.
func (o *Order) Event() []byte { return mustMarshal(eventMessage{Format, *o}) }

// JSON is the ticket as shoppers get it.
func (t *Ticket) JSON() []byte { return mustMarshal(*t) }

// JSON is the place as its shopper gets it.
func (w *Waiting) JSON() []byte { return mustMarshal(*w) }

// ParseIntent reads a message of the intents topic.
func ParseIntent(message []byte) (Intent, error) {
	var m intentMessage
	err := json.UnmarshalOf(message, &m)
	return m.Intent, cmp.Or(checkFormat(message, m.Format, err), m.check())
}

// ParseEvent reads a message of the events topic.
func ParseEvent(message []byte) (Order, error) {
	var m eventMessage
	err := json.UnmarshalOf(message, &m)
	return m.Order, cmp.Or(checkFormat(message, m.Format, err), m.check(),
		OneOf("status", m.Status, Queued, Confirmed, Paid, Cancelled, Expired, Rejected, Failed),
		Between("version", m.Version, 1, 1<<30),
		CheckText("reason", m.Reason, MaxNameBytes))
}

// checkFormat puts the format before the decoding error, which a newer format would explain.
func checkFormat(message []byte, format int, decoding error) error {
	if decoding != nil {
		var head struct{ Format int }
		if format = 0; json.Unmarshal(message, &head) == nil {
			format = head.Format
		}
	}
	switch {
	case format > Format:
		return fmt.Errorf("format %d: %w", format, ErrNewerFormat)
	case decoding != nil:
		return fmt.Errorf("not a Sluice message: %w", decoding)
	case format < 1:
		return errors.New("not a Sluice message: it has no format")
	}
	return nil
}

// check keeps what someone else put on a topic from upsetting a store.
func (i *Intent) check() error {
	return cmp.Or(
		need(i.OrderID != uuid.Nil, "order_id", "is missing"),
		need(len(i.Ticket) == TicketLength, "ticket", "has the wrong length"),
		need(i.Shopper != "", "shopper_id", "is missing"),
		need(i.Sale != "", "sale", "is missing"),
		Between("quantity", i.Quantity, 1, MaxQuantity),
		Between("unit_price", i.UnitPrice, 0, MaxPrice),
		CheckTime("accepted_at", i.AcceptedAt),
		CheckText("ticket", i.Ticket, TicketLength),
		CheckText("sale", i.Sale, MaxNameBytes),
		CheckText("variant", i.Variant, maxVariantName),
		CheckText("currency", i.Currency, 3),
		CheckText("shopper_id", i.Shopper, MaxNameBytes),
		CheckText("device_hash", i.Device, MaxNameBytes),
		CheckText("address_hash", i.Address, MaxNameBytes),
	)
}

func mustMarshal[T any](v T) []byte {
	message, err := json.MarshalOf(v)
	if err != nil {
		panic(err) // only a time past the year 9999 could, and those are refused on the way in
	}
	return message
}
