package blocklist

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/sluice/sluice/internal/sale"
)

// role is what a column holds: one of these, or the values of one kind of block.
type role string

const (
	kindRole    role = "kind"
	valueRole   role = "value"
	reasonRole  role = "reason"
	expiresRole role = "expiry"
	// unclearRole is the expiry of something, which may be the block or a card.
	unclearRole role = "unclear"
	// idRole holds the values unless another column does, in which case it numbers the rows.
	idRole role = "id"
)

var kindRoles = []role{role(sale.BlockShopper), role(sale.BlockDevice), role(sale.BlockAddress)}

// kindWords name a kind, in a cell or at the head of a column.
var kindWords = byWord(map[sale.BlockKind]string{
	sale.BlockShopper: "shopper shoppers shopperid user users userid customer customers customerid account accounts accountid",
	sale.BlockDevice:  "device devices deviceid",
	sale.BlockAddress: "address addresses ip ips ipaddress ipaddresses ipv4 ipv6 cidr range iprange network subnet",
})

var roleWords = byWord(map[role]string{
	kindRole:    "kind type",
	valueRole:   "value values entry",
	idRole:      "id ids identifier",
	reasonRole:  "reason reasons note notes comment comments description why",
	expiresRole: "end ends endsat enddate validto",
})

func byWord[T comparable](lists map[T]string) map[string]T {
	meanings := map[string]T{}
	for meaning, words := range lists {
		for word := range strings.FieldsSeq(words) {
			meanings[word] = meaning
		}
	}
	return meanings
}

// fold makes "IP address", "ip_address" and "ipAddress" one word.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || r == '_' || r == '-' {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}

// Any name for the expiry counts, since to overlook that column would make its blocks last for ever.
var expiryName = regexp.MustCompile(`^(ban|block)?(expir|until)|until$`)

func roleOf(heading string) role {
	name, _, remarked := strings.Cut(fold(heading), "(") // as in "End date (UTC)"
	switch kind := kindWords[name]; {
	case expiryName.MatchString(name):
		return expiresRole
	case strings.Contains(name, "expir"):
		return unclearRole
	case remarked && kind != "" && kind != sale.BlockAddress:
		return "" // "User (added by)" is nobody to block
	default:
		return cmp.Or(role(kind), roleWords[name])
	}
}

// header knows which column holds what. Columns of other names are ignored.
type header struct {
	row
	columns map[role]int
	// values are the columns that each make a block.
	values []role
}

// findHeader returns nil if the top rows have none.
func findHeader(top []row, kind sale.BlockKind) (*header, error) {
	for i, r := range top {
		if r.hasAddress() || hasKindColumn(top[i:]) {
			break
		}
		if i+1 < len(top) && knownNames(top[i+1]) > knownNames(r) {
			continue // a heading over the columns' own names
		}
		h := &header{row: r, columns: map[role]int{}}
		var repeated role
		for column, name := range r.cells {
			if role := roleOf(name); h.has(role) && role != reasonRole && role != unclearRole {
				repeated = role
			} else if role != "" && !h.has(role) {
				h.columns[role] = column
			}
		}
		// In "Entry,Customer" the entry may be a row number, and in "Value,User" the user may be who added it.
		if h.has(valueRole) && !h.has(kindRole) && slices.ContainsFunc(kindRoles, h.has) {
			repeated = valueRole
		}
		h.pickValues(kind)
		// One known name below other rows could be an id in a list, unless those rows are plainly titles.
		sure := len(h.columns) > 1 || !slices.ContainsFunc(top[:i], func(r row) bool { return !r.isTitle() })
		switch {
		case len(h.values) == 0 || !sure:
		case repeated != "":
			return nil, fmt.Errorf("line %d: two columns hold the %s: remove or rename one", r.line, repeated)
		case h.has(unclearRole) && !h.has(expiresRole):
			return nil, fmt.Errorf("line %d: if %.60q is when a block ends, call it expires_at, and else remove it", r.line, r.cells[h.column(unclearRole)])
		default:
			return h, nil
		}
	}
	return nil, nil
}

func knownNames(r row) (n int) {
	for _, name := range r.cells {
		if roleOf(name) != "" {
			n++
		}
	}
	return n
}

// hasKindColumn tells rows such as "shopper,alice" from a header such as "shopper,country".
func hasKindColumn(rows []row) bool {
	for column, cell := range rows[0].cells {
		if len(rows[0].cells) > 1 && kindWords[fold(cell)] != "" {
			if len(rows) == 1 {
				return knownNames(rows[0]) == 1
			}
			if kindWords[fold(rows[1].cell(column))] != "" {
				return true
			}
		}
	}
	return false
}

func (h *header) pickValues(kind sale.BlockKind) {
	for _, choice := range [][]role{{valueRole}, {role(kind)}, kindRoles, {idRole}} {
		for _, role := range slices.Sorted(maps.Keys(h.columns)) {
			if slices.Contains(choice, role) {
				h.values = append(h.values, role)
			}
		}
		if len(h.values) > 0 {
			return
		}
	}
}

func (h *header) has(r role) bool { return h.column(r) >= 0 }

func (h *header) column(r role) int {
	if column, ok := h.columns[r]; ok {
		return column
	}
	return -1
}

func (h *header) entries(r row) (entries []entry, err error) {
	switch first := roleOf(h.cells[0]); {
	case r.line <= h.line || slices.Equal(r.cells, h.cells):
		return nil, nil
	case r.hashed && (first == kindRole || first == role(sale.BlockAddress)):
		return nil, nil
	case r.hashed && slices.Contains(h.values, first):
		return nil, errHashed(r)
	case len(r.cells) > len(h.cells):
		return nil, fmt.Errorf("it has %d cells but the header has %d: put a cell that holds the separator in quotes", len(r.cells), len(h.cells))
	}
	for _, role := range h.values {
		e := entry{string(role), r.cell(h.column(role)), r.cell(h.column(reasonRole)), r.cell(h.column(expiresRole))}
		if role == valueRole || role == idRole {
			e.kind = r.cell(h.column(kindRole))
		}
		if e.value != "" {
			entries = append(entries, e)
		}
	}
	if len(entries) == 0 {
		return nil, errors.New("value is missing")
	}
	return entries, nil
}
