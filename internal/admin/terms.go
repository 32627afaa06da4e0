package admin

import (
	"cmp"
	"time"

	"github.com/sluice/sluice/internal/api"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/web"
)

// A sale counts as opened this long before its start, since ingests hear of a change a moment late.
const openingMargin = time.Second

// saleBody is a PUT or a PATCH. Its own fields hide those of the sale, to tell what was sent from what was left out.
type saleBody struct {
	api.Sale
	Stock    *int               `json:"stock"`
	Variants map[string]*int    `json:"variants"`
	StartsAt *time.Time         `json:"starts_at"`
	Requires *map[string]string `json:"requires"`
}

// edit gives next the terms in body, which either replace the old ones or are laid over them. old is nil for a new sale.
func edit(old, next *sale.Sale, body []byte, replace bool) error {
	now := time.Now()
	var sent saleBody
	if sent.Terms = next.Terms; replace {
		sent.Terms = sale.DefaultTerms()
		sent.Terms.StartsAt = cmp.Or(next.StartsAt, now.Truncate(time.Second))
	} else if sent.EndsAt != nil {
		sent.EndsAt = new(*sent.EndsAt) // the decoder would write through to the old sale
	}
	if err := web.Parse(body, &sent); err != nil {
		return err
	}
	if replace && sent.Stock == nil && len(sent.Variants) == 0 {
		return sale.Invalid("stock", "is required, or variants in its place")
	}
	next.Terms = sent.terms()
	if err := cmp.Or(next.Check(), checkTimes(next, now, sent.StartsAt != nil)); err != nil || old == nil {
		return err
	}
	next.Opened = old.Opened || now.Add(openingMargin).After(old.StartsAt)
	return checkChange(old, next)
}

func (b *saleBody) terms() sale.Terms {
	t := b.Terms
	for name, stock := range b.Variants {
		if t.Variants == nil {
			t.Variants = sale.Units{}
		}
		if delete(t.Variants, name); stock != nil {
			t.Variants[name] = *stock
		}
	}
	if b.Stock != nil {
		t.Stock = *b.Stock
	} else if len(b.Variants) > 0 {
		t.Stock = t.Variants.Total()
	}
	if b.Requires != nil {
		t.Requires = *b.Requires
	}
	if b.StartsAt != nil {
		t.StartsAt = *b.StartsAt
	}
	if t.StartsAt = t.StartsAt.UTC(); t.EndsAt != nil {
		t.EndsAt = new(t.EndsAt.UTC())
	}
	return t
}

// checkTimes lets an end in the past stand alone, since that is how a sale is called off before its start.
func checkTimes(s *sale.Sale, now time.Time, startSent bool) error {
	if err := sale.CheckTime("starts_at", s.StartsAt); err != nil || s.EndsAt == nil {
		return err
	}
	if !s.EndsAt.After(s.StartsAt) && (startSent || s.EndsAt.After(now)) {
		return sale.Invalid("ends_at", "must be after starts_at")
	}
	return sale.CheckTime("ends_at", *s.EndsAt)
}

// checkChange keeps an order that the gate accepted from being rejected under newer terms.
func checkChange(old, next *sale.Sale) error {
	if old.Archived {
		return sale.Refusef(sale.Conflict, "sale %q is archived", old.ID)
	}
	if !next.Opened {
		return nil
	}
	if old.Admission != next.Admission {
		return sale.Refusef(sale.Conflict, "admission cannot change once the sale has opened: it is %s", old.Admission)
	}
	if old.Test != next.Test {
		return sale.Refusef(sale.Conflict, "test cannot change once the sale has opened")
	}
	return cmp.Or(
		onlyLoosen("per_shopper", old.PerShopper, next.PerShopper),
		onlyLoosen("per_device", old.PerDevice, next.PerDevice),
		onlyLoosen("per_ip", old.PerIP, next.PerIP),
	)
}

func onlyLoosen(limit string, was, is int) error {
	if is != 0 && (was == 0 || is < was) {
		return sale.Refusef(sale.Conflict, "%s can only loosen once the sale has opened: it is %d, and 0 is no limit", limit, was)
	}
	return nil
}
