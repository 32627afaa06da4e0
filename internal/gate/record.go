package gate

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/seal"
)

// Record is an order as Redis holds it. There it is these fields between tabs, which none of them can contain:
//
//	head: format (1), version, status, seq, batch
//	body: quantity, variant, shopper, device, address, unit price, currency, accepted at, pay by, reason
//
// Times are in Unix milliseconds. The order's id is in its ticket, which is the record's key.
type Record struct {
	sale.Order
	// Seq is the order's number among those that entered the sale's queue.
	Seq int
}

const recordFields = 15

func encodeBody(o *sale.Order) []byte {
	b := strconv.AppendInt(make([]byte, 0, 96), int64(o.Quantity), 10)
	for _, field := range [...]string{o.Variant, o.Shopper, o.Device, o.Address} {
		b = append(append(b, '\t'), field...)
	}
	b = strconv.AppendInt(append(b, '\t'), o.UnitPrice, 10)
	b = append(append(b, '\t'), o.Currency...)
	b = strconv.AppendInt(append(b, '\t'), o.AcceptedAt.UnixMilli(), 10)
	b = append(b, '\t')
	if o.PayBy != nil {
		b = strconv.AppendInt(b, o.PayBy.UnixMilli(), 10)
	}
	return append(append(b, '\t'), o.Reason...)
}

func decodeRecord(ref sale.Ref, ticket, stored string) (Record, error) {
	var f [recordFields]string
	rest, more := stored, true
	for i := range f {
		if !more || i == 1 && f[0] != "1" {
			return Record{}, fmt.Errorf("a record of sale %s is damaged or of a newer format", ref.ID)
		}
		f[i], rest, more = strings.Cut(rest, "\t")
	}
	r := Record{Seq: int(integer(f[3])), Order: sale.Order{
		Version: int(integer(f[1])), Status: sale.Status(f[2]), Reason: f[14],
		Intent: sale.Intent{
			OrderID: seal.ReadTicket(ticket).OrderID, Ticket: ticket, Sale: ref.ID, SaleUID: ref.UID,
			Quantity: int(integer(f[5])), Variant: f[6],
			Buyer:     sale.Buyer{Shopper: f[7], Device: f[8], Address: f[9]},
			UnitPrice: integer(f[10]), Currency: f[11], AcceptedAt: time.UnixMilli(integer(f[12])).UTC(),
		},
	}}
	if f[13] != "" {
		r.PayBy = new(time.UnixMilli(integer(f[13])).UTC())
	}
	return r, nil
}

func integer(field string) int64 {
	n, _ := strconv.ParseInt(field, 10, 64)
	return n
}
