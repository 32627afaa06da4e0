package sale

import (
	"cmp"
	"net/netip"
	"strings"
	"time"
)

// Block turns one shopper, device, address or range of addresses away at the door.
type Block struct {
	Kind   BlockKind `json:"kind" db:"kind"`
	Value  string    `json:"value" db:"value"`
	Reason string    `json:"reason" db:"reason"`
	// ExpiresAt is nil for a block that stays until it is removed.
	ExpiresAt *time.Time `json:"expires_at" db:"expires_at"`
}

// BlockKind says what a block's value names.
type BlockKind string

// The kinds of block. An address is a single one or a CIDR range.
const (
	BlockShopper BlockKind = "shopper"
	BlockDevice  BlockKind = "device"
	BlockAddress BlockKind = "address"
)

// HomeBits is the length of the IPv6 prefix that counts as one address, since a home gets a whole /64.
const HomeBits = 64

// Check returns a refusal that names the first bad field.
func (b *Block) Check() error {
	return cmp.Or(
		OneOf("kind", b.Kind, BlockShopper, BlockDevice, BlockAddress),
		need(b.Value != "", "value", "is missing"),
		CheckText("value", b.Value, MaxNameBytes),
		b.checkRange(),
		CheckText("reason", b.Reason, maxTitleBytes),
		need(b.ExpiresAt == nil || b.ExpiresAt.Year() >= 2000 && b.ExpiresAt.UTC().Year() <= 9999,
			"expires_at", "must be in the years 2000 to 9999"),
	)
}

func (b *Block) checkRange() error {
	if b.Kind != BlockAddress {
		return nil
	}
	addresses := b.Range()
	if !addresses.IsValid() {
		return Invalid("value", "%q is not an address or a range such as 203.0.113.7, 203.0.113.0/24 or 2001:db8::/48", b.Value)
	}
	return need(addresses.Bits() > 0, "value", "would block every address")
}

// Canonical returns the block in the one spelling under which it is stored and removed.
func (b *Block) Canonical() Block {
	canonical := *b
	if addresses := b.Range(); addresses.IsSingleIP() {
		canonical.Value = addresses.Addr().String()
	} else if addresses.IsValid() {
		canonical.Value = addresses.String()
	}
	return canonical
}

// Range returns the addresses that the block covers, which for IPv6 is at least a /64.
// It is not valid if the block is of another kind, or its value is no address.
func (b *Block) Range() netip.Prefix {
	if b.Kind != BlockAddress {
		return netip.Prefix{}
	}
	var given netip.Prefix
	if text := strings.TrimSpace(b.Value); strings.Contains(text, "/") {
		given, _ = netip.ParsePrefix(text)
	} else if address, err := netip.ParseAddr(text); err == nil {
		given = netip.PrefixFrom(address, address.BitLen())
	}
	address, bits := given.Addr(), given.Bits()
	if address.Is4In6() {
		address, bits = address.Unmap(), bits-96
	}
	return netip.PrefixFrom(address, min(bits, HomeBits)).Masked()
}
