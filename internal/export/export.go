// Package export writes orders as files: CSV for spreadsheets, and JSON Lines for programs.
package export

import (
	"encoding/csv"
	"encoding/json"
	"io"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/sale"
)

// Format is a kind of file.
type Format struct {
	ContentType string
	// Start returns a function that adds orders. Nothing reaches the writer before its first call, and nothing is held back after any.
	Start func(io.Writer) func([]sale.Order) error
}

// Formats are the kinds of file, by name.
var Formats = map[string]Format{
	"csv":   {"text/csv; charset=utf-8", rows},
	"jsonl": {"application/jsonl", lines},
}

func lines(out io.Writer) func([]sale.Order) error {
	encoder := json.NewEncoder(out)
	return func(orders []sale.Order) error {
		for i := range orders {
			if err := encoder.Encode(&orders[i]); err != nil {
				return err
			}
		}
		return nil
	}
}

// rows leaves the writer's errors to Error, since they stick.
func rows(out io.Writer) func([]sale.Order) error {
	w := csv.NewWriter(out)
	_ = w.Write([]string{
		"order_id", "sale", "variant", "shopper_id", "quantity", "unit_price", "currency",
		"status", "reason", "accepted_at", "changed_at", "pay_by", "payment_ref",
	})
	return func(orders []sale.Order) error {
		for i := range orders {
			o := &orders[i]
			_ = w.Write([]string{
				o.OrderID.String(), text(o.Sale), text(o.Variant), text(o.Shopper), strconv.Itoa(o.Quantity), strconv.FormatInt(o.UnitPrice, 10), text(o.Currency),
				string(o.Status), text(o.Reason), moment(&o.AcceptedAt), moment(&o.ChangedAt), moment(o.PayBy), text(o.PaymentRef),
			})
		}
		w.Flush()
		return w.Error()
	}
}

func moment(t *time.Time) string {
	if t == nil {
		return ""
	}
	return t.UTC().Format(time.RFC3339)
}

// Many spreadsheets split at semicolons, tabs or line ends whatever the quotes say, so a cell can start after any of them.
const cellBreaks = ";\t\r\n"

var formula = regexp.MustCompile(`(^|[` + cellBreaks + `])([\s\pZ"]*[-=+@－＝＋＠])`)

// text puts an apostrophe before whatever a spreadsheet would take for a formula.
func text(cell string) string {
	if cell == "" || cell[0] >= '0' && cell[0] <= 'z' && cell[0] != '=' && cell[0] != '@' && !strings.ContainsAny(cell, cellBreaks) {
		return cell
	}
	return formula.ReplaceAllString(cell, "$1'$2")
}
