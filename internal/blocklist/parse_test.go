package blocklist

import (
	"encoding/csv"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/sluice/sluice/internal/sale"
)

func cells(b sale.Block) []string {
	expires := ""
	if b.ExpiresAt != nil {
		expires = b.ExpiresAt.Format(time.RFC3339Nano)
	}
	return []string{string(b.Kind), b.Value, b.Reason, expires}
}

func show(blocks []sale.Block) string {
	var lines []string
	for _, b := range blocks {
		lines = append(lines, strings.TrimSpace(strings.Join(cells(b), " ")))
	}
	return strings.Join(lines, "; ")
}

const (
	clean    = "kind,value,reason,expires_at\nshopper,alice,bot,2030-03-01T10:00:00Z\naddress,203.0.113.0/24,,\n"
	cleanOut = "shopper alice bot 2030-03-01T10:00:00Z; address 203.0.113.0/24"
)

var (
	shoppers = Options{Kind: sale.BlockShopper}
	utf16, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(clean, ",", "\t"))
)

type file struct {
	text    string
	options Options
	want    string
}

var goodFiles = map[string]file{
	"clean":             {text: clean, want: cleanOut},
	"BOM and CRLF":      {text: "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"), want: cleanOut},
	"CR":                {text: strings.ReplaceAll(clean, "\n", "\r"), want: cleanOut},
	"semicolons":        {text: "sep=;\n" + strings.ReplaceAll(clean, ",", ";"), want: cleanOut},
	"bars":              {text: strings.ReplaceAll(clean, ",", " | "), want: cleanOut},
	"UTF-16 with tabs":  {text: utf16, want: cleanOut},
	"title, empty rows": {text: "Blocklist,,,\nExported,today\n,,,\n\n" + clean + ",,,\n", want: cleanOut},
	"comments":          {text: "# a \"quote\n" + clean + "#shopper,bob\n", want: cleanOut},
	"two-row header":    {text: "Entry,,,\n" + clean, want: cleanOut},
	"two files joined":  {text: clean + "\ufeff" + clean, want: cleanOut},
	"no header":         {text: strings.SplitN(clean, "\n", 2)[1], want: cleanOut},
	"other names": {
		text: "ID,Expires At,Note,Added by,VALUE,Type\n1,2030-03-01 11:00+01,bot,me,alice,User\n2,,,me,203.0.113.9/24,IP\n", want: cleanOut,
	},
	"one row, no header":   {text: "shopper,alice", want: "shopper alice"},
	"kind in the header":   {text: "Our worst customers\nShopper,Country\nalice,DE\n", want: "shopper alice"},
	"a column a kind":      {text: "user_id,ip\nalice,203.0.113.7\nbob,\n", want: "address 203.0.113.7; shopper alice; shopper bob"},
	"one column picked":    {"user_id,ip\nalice,203.0.113.7\n", shoppers, "shopper alice"},
	"reason of two lines":  {text: "ip,reason\n203.0.113.7,\"one,\ntwo\"\n", want: "address 203.0.113.7 one, two"},
	"addresses":            {text: "Bad networks in March\n#old\n203.0.113.7 # bot\n2001:DB8::1\n", want: "address 203.0.113.7 bot; address 2001:db8::/64"},
	"address in any place": {text: "bot;never;203.0.113.7\n", want: "address 203.0.113.7 bot"},
	"ids":                  {"auth0|12\n 007\u00a0\n\"#1001\"\n12e45\n", shoppers, "shopper auth0|12; shopper 007; shopper #1001; shopper 12e45"},
	"the longer block":     {text: "ip,until\n::ffff:203.0.113.7,2030-01-01T00:00Z\n203.0.113.7/32,\n203.0.113.7,2031-01-01T00:00Z", want: "address 203.0.113.7"},
	"numbered rows":        {"#,,\n#,Customer ID\n1,48211\n", shoppers, "shopper 48211"},
	"numbered, with tabs":  {text: "#\tIP\n1\t203.0.113.7\n", want: "address 203.0.113.7"},
	"remarks in names":     {text: "IP (v4),Blocked until (UTC)\n203.0.113.7,2030-01-01T00:00Z", want: "address 203.0.113.7  2030-01-01T00:00:00Z"},
	"a ban's expiry":       {text: "IP,Ban expires\n203.0.113.7,2030-01-01T00:00Z", want: "address 203.0.113.7  2030-01-01T00:00:00Z"},
	"who added it":         {text: "IP,User (added by)\n203.0.113.7,ann", want: "address 203.0.113.7"},
	"a card's expiry too":  {text: "Customer,Card expiry,Until\n48211,01/27,never", want: "shopper 48211"},
	"an id like a heading": {"ann\ncard.expiry\n", shoppers, "shopper ann; shopper card.expiry"},
	"psql":                 {text: " customer_id | reason\n-------------+--------\n 48211       | bot\n(1 row)\n", want: "shopper 48211 bot"},
	"Markdown":             {text: "| Customer | Note |\n| :-- | --- |\n| 48211 | bot |\n", want: "shopper 48211 bot"},
	"fence and total":      {text: "```csv\nCustomer,Note\n48211,bot\nTotal: 1,\n```\n", want: "shopper 48211 bot"},
	"defaults": {
		"value,reason,expires\nd1\nd2,own,never\n",
		Options{Kind: sale.BlockDevice, Reason: "farm", ExpiresAt: new(time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC))},
		"device d1 farm 2030-01-01T00:00:00Z; device d2 own",
	},
}

var badFiles = map[string]file{
	"empty":             {text: "\n# nothing\n", want: "holds no blocks"},
	"header alone":      {text: "shopper,reason\n", want: "holds no blocks"},
	"bad address":       {text: "# list\n\n203.0.113.7\n203.0.113.256\n", want: `line 4: value "203.0.113.256" is not an address`},
	"bad first row":     {text: "203.0.113.7 bot\n203.0.113.8\n", want: "line 1: value"},
	"everyone":          {text: "0.0.0.0/0", want: "line 1: value would block every address"},
	"no kind":           {text: "alice\n203.0.113.7\n", want: `line 1: "alice" is no address: say what it is with --kind`},
	"bad kind":          {text: clean + "robot,r2\n", want: "line 4: kind must be one of"},
	"no value":          {text: clean + "shopper,,bot\n", want: "line 4: value is missing"},
	"extra cell":        {text: "shopper,reason\nalice,one, two\n", want: "line 2: it has 3 cells"},
	"open quote":        {text: "shopper,reason\nalice,\"one\nbob,two\n", want: "line 2: extraneous or missing"},
	"two expiries":      {text: "ip,expires,until\n", want: "line 1: two columns hold the expiry"},
	"Latin-1":           {text: "shopper\nj\xfcrgen\n", want: "line 2: it is not UTF-8"},
	"long line":         {text: strings.Repeat(",", maxLineBytes+1), want: "line 1: it is longer"},
	"values in a line":  {text: "203.0.113.7,203.0.113.8", want: "line 1: it has several values"},
	"ids in a line":     {"alice,bob,carol", shoppers, "line 1: it has several values"},
	"title or id":       {"John Smith\nalice\n", shoppers, "line 1: \"John Smith\" looks like a title"},
	"header or id":      {"alice\nuser\nbob\n", shoppers, "line 2: \"user\" looks like a header"},
	"address or id":     {"alice\n203.0.113.7\n", shoppers, "line 2: \"203.0.113.7\" is an address in a list of shoppers"},
	"comment or id":     {"alice\n#1001\n", shoppers, "line 2: \"#1001\" could be an id or a comment"},
	"exponent":          {text: "shopper\n1.23E+11\n", want: "line 2: \"1.23E+11\" is an id that a spreadsheet has changed"},
	"German exponent":   {"7\n1,23E+11\n", shoppers, "line 2: \"1,23E+11\" is an id that a spreadsheet has changed"},
	"failed formula":    {text: "shopper\n#N/A\n", want: "line 2: \"#N/A\" is an id that a spreadsheet has changed"},
	"numbered, no name": {"#,Buyer\n1,48211\n", shoppers, "line 1: \"#\" could be an id or a comment"},
	"two values":        {"Entry,Customer ID\n1,48211\n", shoppers, "line 1: two columns hold the value"},
	"unknown header":    {"No,E-mail\n1,ann@shop.example\n", shoppers, "line 1: \"No,E-mail\" looks like a header, but names no column"},
	"only a reason":     {"Buyer,Reason\nann,bot\n", shoppers, "line 1: \"Buyer,Reason\" looks like a header, but names no column"},
	"whose expiry":      {text: "Customer,Membership expires\n48211,2030-01-01T00:00Z", want: `line 1: if "Membership expires" is when a block ends`},
	"no zone":           {text: "203.0.113.7,2030-03-01 10:00", want: `line 1: the expiry "2030-03-01 10:00" names no time zone`},
}

func TestParse(t *testing.T) {
	for name, f := range goodFiles {
		if blocks, err := Parse(strings.NewReader(f.text), f.options); err != nil || show(blocks) != f.want {
			t.Errorf("%s: got %q, %v; want %q", name, show(blocks), err, f.want)
		}
	}
	for name, f := range badFiles {
		if blocks, err := Parse(strings.NewReader(f.text), f.options); blocks != nil || err == nil || !strings.Contains(err.Error(), f.want) {
			t.Errorf("%s: got %q, %v; want the error %q", name, show(blocks), err, f.want)
		}
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestParseStopsAtTheSizeLimit(t *testing.T) {
	if _, err := Parse(endless{}, Options{}); err == nil || !strings.Contains(err.Error(), "larger than 128 MiB") {
		t.Errorf("got %v", err)
	}
}

func TestExpirySpellings(t *testing.T) {
	for _, c := range []struct {
		order DateOrder
		want  string
		texts []string
	}{
		{"", "2030-03-14T13:00:00Z", []string{
			"2030-03-14T13:00:00Z", "2030-03-14t13:00:00.000z", "2030-03-14 08:00:00-0500", "2030-03-14 13:00 UTC", "2030/3/14 14:00",
			"14.03.2030 14:00", "3/14/2030 2:00 PM", "3/14/2030, 2:00:00\u202fpm", "Thu, 14 Mar 2030 13:00:00 GMT", "March 14th, 2030 at 2:00 PM",
		}},
		{"", "2030-03-02T23:00:00Z", []string{"2030-03-03", "03/03/2030", "3-Mar-30", "3 March 2030", "20300303"}},
		{DayFirst, "2030-01-31T23:00:00Z", []string{"01/02/2030", "1.2.30", "2030-02-01"}},
		{MonthFirst, "2030-01-01T23:00:00Z", []string{"01/02/2030", "1/2/30"}},
		{"", "more than one way", []string{"01/02/2030", "14/03/30"}},
		{MonthFirst, "not in the order mdy", []string{"14/03/2030"}},
		{"", "is not a time", []string{"47556", "soon", "2030-02-30", "2030-03-14 25:00", "2030-03-14 10:00 CST", "2030-03-14 10:00+1:"}},
	} {
		options := Options{Zone: time.FixedZone("", 3600), DateOrder: c.order}
		for _, text := range c.texts {
			at, err := options.parseExpiry(text)
			if err != nil && !strings.Contains(err.Error(), c.want) || err == nil && at.Format(time.RFC3339) != c.want {
				t.Errorf("%q: got %v, %v; want %s", text, at, err, c.want)
			}
		}
	}
}

// Whatever Parse accepts is valid, and reads the same when it is written out as clean CSV.
func FuzzParse(f *testing.F) {
	for _, files := range []map[string]file{goodFiles, badFiles} {
		for _, file := range files {
			f.Add(file.text[:min(len(file.text), 500)], file.options.Kind != "")
		}
	}
	f.Fuzz(func(t *testing.T, text string, ids bool) {
		options := Options{Zone: time.UTC}
		if ids {
			options.Kind = sale.BlockShopper
		}
		blocks, err := Parse(strings.NewReader(text), options)
		if err != nil {
			return
		}
		rows := [][]string{{"kind", "value", "reason", "expires_at"}}
		for _, b := range blocks {
			if err := b.Check(); err != nil || b != b.Canonical() {
				t.Fatalf("accepted %+v: %v", b, err)
			}
			rows = append(rows, cells(b))
		}
		var written strings.Builder
		if err := csv.NewWriter(&written).WriteAll(rows); err != nil {
			t.Fatal(err)
		}
		again, err := Parse(strings.NewReader(written.String()), Options{})
		if err != nil || !slices.EqualFunc(blocks, again, func(a, b sale.Block) bool { return slices.Equal(cells(a), cells(b)) }) {
			t.Fatalf("%q became %q, %v", show(blocks), show(again), err)
		}
	})
}
