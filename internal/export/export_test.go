package export

import (
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"testing"

	"github.com/sluice/sluice/internal/sale"
)

func TestACellNeverBecomesAFormula(t *testing.T) {
	for given, want := range map[string]string{
		"ann-1@shop.example": "ann-1@shop.example",
		`a, "b"`:             `a, "b"`,
		"Zoë":                "Zoë",
		"=1+1":               "'=1+1",
		"+49 30":             "'+49 30",
		"-2":                 "'-2",
		"@SUM(A1)":           "'@SUM(A1)",
		" =1":                "' =1",
		"\u00a0=1":           "'\u00a0=1",
		`"=1`:                `'"=1`,
		"＝1":                 "'＝1",
		"a;=1;+2":            "a;'=1;'+2",
		";=1":                ";'=1",
		"a\t=1":              "a\t'=1",
	} {
		var out bytes.Buffer
		order := sale.Order{Intent: sale.Intent{Variant: given, Buyer: sale.Buyer{Shopper: given}}, PaymentRef: given}
		if err := rows(&out)([]sale.Order{order}); err != nil {
			t.Fatal(err)
		}
		table, err := csv.NewReader(&out).ReadAll()
		if err != nil {
			t.Fatal(err)
		}
		for i, name := range table[0] {
			if got := table[1][i]; (name == "variant" || name == "shopper_id" || name == "payment_ref") && got != want {
				t.Errorf("%s %q became %q, want %q", name, given, got, want)
			}
		}
	}
}

func TestAFailedWriteIsReported(t *testing.T) {
	for name, format := range Formats {
		reader, writer := io.Pipe()
		reader.Close()
		if err := format.Start(writer)(make([]sale.Order, 1)); !errors.Is(err, io.ErrClosedPipe) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
