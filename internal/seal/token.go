package seal

import (
	"encoding/base64"
	"encoding/binary"
	"time"

	"github.com/google/uuid"

	"github.com/sluice/sluice/internal/sale"
)

// A ticket is base64url(sale UID, order id, MAC). A token is its ticket followed by
// base64url(expiry, MAC), where the MAC also covers the shopper.
const (
	uidBytes    = 8
	ticketBody  = uidBytes + len(uuid.UUID{})
	macBytes    = 12
	expiryBytes = 6
	stubLength  = (expiryBytes + macBytes) / 3 * 4
)

var encoding = base64.RawURLEncoding

// Ticket is what a ticket names.
type Ticket struct {
	SaleUID int64
	OrderID uuid.UUID
}

// Token is the right to try for one order until it expires. It fixes the order's id and
// ticket, which makes it the idempotency key.
type Token struct {
	Ticket    string
	ExpiresAt time.Time
}

// NewTicket draws an order id and signs it.
func (keys Keys) NewTicket(saleUID int64) string {
	id := uuid.Must(uuid.NewV7())
	raw := make([]byte, 0, ticketBody+macBytes)
	raw = append(binary.BigEndian.AppendUint64(raw, uint64(saleUID)), id[:]...)
	sum := keys.Sum("ticket", string(raw))
	return encoding.EncodeToString(append(raw, sum[:macBytes]...))
}

// OpenTicket checks a ticket's signature.
func (keys Keys) OpenTicket(ticket string) (Ticket, bool) {
	var raw [ticketBody + macBytes]byte
	if !decode(raw[:], ticket) || keys.Signer(raw[ticketBody:], "ticket", string(raw[:ticketBody])) == nil {
		return Ticket{}, false
	}
	return ReadTicket(ticket), true
}

// ReadTicket reads a ticket that comes from a trusted place.
func ReadTicket(ticket string) Ticket {
	var raw [ticketBody + macBytes]byte
	decode(raw[:], ticket)
	return Ticket{SaleUID: int64(binary.BigEndian.Uint64(raw[:])), OrderID: uuid.UUID(raw[uidBytes:ticketBody])}
}

// SignToken binds a token to its shopper.
func (keys Keys) SignToken(token Token, shopper string) string {
	expiry := binary.BigEndian.AppendUint64(make([]byte, 0, 8+macBytes), uint64(token.ExpiresAt.UnixMilli()))[8-expiryBytes:]
	sum := keys.Sum("token", token.Ticket, string(expiry), shopper)
	return token.Ticket + encoding.EncodeToString(append(expiry, sum[:macBytes]...))
}

// OpenToken checks that the token was signed for this sale and shopper. It may have expired.
func (keys Keys) OpenToken(text string, saleUID int64, shopper string) (Token, bool) {
	if len(text) != sale.TicketLength+stubLength {
		return Token{}, false
	}
	ticket := text[:sale.TicketLength]
	var raw [8 + macBytes]byte
	stub := raw[8-expiryBytes:]
	if !decode(stub, text[sale.TicketLength:]) ||
		keys.Signer(stub[expiryBytes:], "token", ticket, string(stub[:expiryBytes]), shopper) == nil ||
		ReadTicket(ticket).SaleUID != saleUID {
		return Token{}, false
	}
	return Token{Ticket: ticket, ExpiresAt: time.UnixMilli(int64(binary.BigEndian.Uint64(raw[:])))}, true
}

// Pseudonym hides a device or an address behind a sale's salt.
func Pseudonym(salt *Key, kind, value string) string {
	sum := salt.Sum(kind, value)
	return encoding.EncodeToString(sum[:macBytes])
}

// decode fills dst exactly, or reports that text is something else.
func decode(dst []byte, text string) bool {
	if len(text) != encoding.EncodedLen(len(dst)) {
		return false
	}
	n, err := encoding.Decode(dst, []byte(text))
	return err == nil && n == len(dst)
}
