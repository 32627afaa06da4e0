package blocklist

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/sale"
)

const addHeader = "add a header such as kind,value,reason,expires_at"

// otherHeadings head columns of people, but a shop's logins may be named by any or none of them.
var otherHeadings = strings.Fields("email emails emailaddress name username login member memberid sub")

func likeHeading(cell string) bool {
	return roleOf(cell) == reasonRole || slices.Contains(otherHeadings, fold(cell))
}

// bareEntries reads a row of a file without a header. A kind, an address and an expiry are known by
// their looks; of the other cells, the first is the value and the next the reason. Top is true above the first block.
func bareEntries(r row, kind sale.BlockKind, top bool) ([]entry, error) {
	ids := kind == sale.BlockShopper || kind == sale.BlockDevice
	switch {
	case ids && r.hashed:
		return nil, errHashed(r)
	case !ids && (r.hashed || top && r.isTitle()):
		return nil, nil
	}
	var e entry
	cells := slices.DeleteFunc(slices.Clone(r.cells), func(cell string) bool { return cell == "" })
	// pick takes the first matching cell out of the row, but leaves one for the value.
	pick := func(match func(string) bool) string {
		i := slices.IndexFunc(cells, match)
		if i < 0 || len(cells) == 1 {
			return ""
		}
		cell := cells[i]
		cells = slices.Delete(cells, i, i+1)
		return cell
	}
	e.kind = pick(func(cell string) bool { return kindWords[fold(cell)] != "" && (kind == "" || cell == r.cells[0]) })
	e.expires = pick(func(cell string) bool { return likeDate(cell) || never(cell) })
	if !ids && e.kind == "" || kindWords[fold(e.kind)] == sale.BlockAddress {
		e.value = pick(likeAddress)
	}
	if e.value == "" {
		e.value, cells = cells[0], cells[1:]
	}
	if value, remark, ok := strings.Cut(e.value, " #"); ok {
		e.value, cells = trim(value), []string{strings.Join(append([]string{remark}, cells...), ", ")}
	} else if len(cells) > 1 || len(cells) == 1 && likeAddress(cells[0]) && !strings.Contains(cells[0], " ") {
		return nil, errors.New("it has several values: put each on a line of its own, or " + addHeader)
	}
	e.reason = strings.Join(cells, "")
	switch whole := strings.Join(r.cells, ","); {
	case mangled.MatchString(whole):
		return nil, errMangled(whole) // its comma was taken for a separator
	case ids && top && slices.ContainsFunc(r.cells, likeHeading):
		return nil, fmt.Errorf("%.60q looks like a header, but names no column to block: call that column %s", whole, kind)
	case roleOf(e.value) != "" && roleOf(e.value) != unclearRole:
		return nil, fmt.Errorf("%.60q looks like a header: remove the rows above it, or %s", e.value, addHeader)
	case ids && e.kind == "" && (&sale.Block{Kind: sale.BlockAddress, Value: e.value}).Range().IsValid():
		return nil, fmt.Errorf("%.60q is an address in a list of %ss: import addresses apart, or %s", e.value, kind, addHeader)
	case !likeAddress(e.value) && strings.ContainsAny(e.value, " \t;,"):
		return nil, fmt.Errorf("%.60q looks like a title or several values: put # and a space before a title, or %s", e.value, addHeader)
	}
	return []entry{e}, nil
}
