package blocklist

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/sluice/sluice/internal/sale"
)

// The most that one file may hold.
const (
	MaxFileBytes = 128 << 20
	MaxBlocks    = 2_000_000
)

// Options settle what a file leaves open. Errors name them as the flags --kind, --zone and --date-order.
type Options struct {
	// Kind is that of values which the file gives no kind. Addresses need none.
	// Of a file with columns for several kinds, it picks one.
	Kind sale.BlockKind
	// Reason and ExpiresAt fill empty cells.
	Reason    string
	ExpiresAt *time.Time
	// Zone is that of times which name none. A date alone means the start of that day.
	Zone      *time.Location
	DateOrder DateOrder
}

// entry is one block as the file spells it.
type entry struct{ kind, value, reason, expires string }

// Parse reads a plain list or a CSV file. It returns every block, checked, canonical and once each,
// or none and an error that names the first bad line. Of two blocks of one value, the longer stays.
func Parse(r io.Reader, options Options) ([]sale.Block, error) {
	var text strings.Builder
	if _, err := io.Copy(&text, io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), MaxFileBytes+1)); err != nil {
		return nil, err
	}
	if text.Len() > MaxFileBytes {
		return nil, fmt.Errorf("the file is larger than %d MiB: import it in parts", MaxFileBytes>>20)
	}
	sheet, err := openSheet(text.String(), options.Kind)
	if err != nil {
		return nil, err
	}
	p := parser{Options: options, seen: map[[2]string]int{}}
	for row, err := range sheet.rows() {
		if err == nil {
			err = p.addRow(sheet, row)
		}
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", row.line, err)
		}
	}
	if len(p.blocks) == 0 {
		return nil, errors.New("the file holds no blocks")
	}
	return p.blocks, nil
}

type parser struct {
	Options
	blocks []sale.Block
	// seen holds each block's place, by its kind and value.
	seen map[[2]string]int
}

func (p *parser) addRow(s *sheet, r row) error {
	var entries []entry
	var err error
	if s.header != nil {
		entries, err = s.header.entries(r)
	} else {
		entries, err = bareEntries(r, p.Kind, len(p.blocks) == 0)
	}
	for _, e := range entries {
		err = cmp.Or(err, p.add(e))
	}
	return err
}

func (p *parser) add(e entry) error {
	b, err := p.block(e)
	if err != nil {
		return err
	}
	key := [2]string{string(b.Kind), b.Value}
	switch i, repeated := p.seen[key]; {
	case !repeated && len(p.blocks) == MaxBlocks:
		return fmt.Errorf("the file holds more than %d blocks: import it in parts", MaxBlocks)
	case !repeated:
		p.seen[key], p.blocks = len(p.blocks), append(p.blocks, b)
	case expiry(b.ExpiresAt) > expiry(p.blocks[i].ExpiresAt):
		p.blocks[i] = b
	}
	return nil
}

// mangled matches what spreadsheets make of an id: 1.23E+11, 1,234,567, 123.0, #N/A, or text behind = or '.
var mangled = regexp.MustCompile(`(?i)^(\d+([.,]\d+)?E\+\d+$|\d[.,]\d+E\d+$|\d{1,3}(,\d{3})+$|\d+[.,]0+$|#(N/A|NAME\?|[A-Z/0]+!)$|[='])`)

func (p *parser) block(e entry) (b sale.Block, err error) {
	b = sale.Block{Kind: p.Kind, Value: e.value, ExpiresAt: p.ExpiresAt}
	b.Reason = cmp.Or(strings.Join(strings.Fields(e.reason), " "), p.Reason)
	switch {
	case e.kind != "":
		b.Kind = cmp.Or(kindWords[fold(e.kind)], sale.BlockKind(e.kind))
	case b.Kind == "" && likeAddress(e.value):
		b.Kind = sale.BlockAddress
	case b.Kind == "" && e.value != "":
		return b, fmt.Errorf("%.60q is no address: say what it is with --kind shopper or --kind device, or in a kind column", e.value)
	}
	if b.Kind != sale.BlockAddress && mangled.MatchString(e.value) {
		return b, errMangled(e.value)
	}
	if e.expires != "" {
		if b.ExpiresAt, err = p.parseExpiry(e.expires); err != nil {
			return b, fmt.Errorf("the expiry %.60q %w", e.expires, err)
		}
	}
	return b.Canonical(), b.Check()
}

func errMangled(value string) error {
	return fmt.Errorf("%.60q is an id that a spreadsheet has changed: format the column as text and fill it again", value)
}
