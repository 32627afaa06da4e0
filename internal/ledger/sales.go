package ledger

import (
	"context"
	"crypto/rand"
	"database/sql"
	"encoding/binary"
	"encoding/json"
	"errors"
	"maps"

	"github.com/jmoiron/sqlx"
	"github.com/lib/pq"

	"github.com/sluice/sluice/internal/sale"
)

const selectSales = `SELECT uid, revision, id, terms, salt, opened, archived, deleted FROM sales `

type saleRow struct {
	UID, Revision             int64
	ID                        string
	Terms, Salt               []byte
	Opened, Archived, Deleted bool
}

func (r *saleRow) parse() (*sale.Sale, error) {
	s := &sale.Sale{ID: r.ID, UID: r.UID, Revision: r.Revision, Salt: r.Salt, Opened: r.Opened, Archived: r.Archived, Terms: sale.DefaultTerms()}
	return s, json.Unmarshal(r.Terms, &s.Terms)
}

// Sale returns a sale, or the refusal not_found.
func (l *Ledger) Sale(ctx context.Context, id string) (*sale.Sale, error) {
	var row saleRow
	if err := l.get(ctx, &row, selectSales+`WHERE id = $1 AND NOT deleted`, id); err != nil {
		return nil, noSale(err, id)
	}
	return row.parse()
}

// lockSale keeps the drain and other operators off the sale until the transaction ends.
func lockSale(ctx context.Context, tx *sqlx.Tx, id string) (*sale.Sale, error) {
	var row saleRow
	if err := tx.GetContext(ctx, &row, selectSales+`WHERE id = $1 AND NOT deleted FOR NO KEY UPDATE`, id); err != nil {
		return nil, noSale(err, id)
	}
	return row.parse()
}

func noSale(err error, id string) error {
	if errors.Is(err, sql.ErrNoRows) {
		return sale.Refusef(sale.NotFound, "there is no sale %q", id)
	}
	return err
}

// WithSale calls use while nobody can change the sale or write its orders.
func (l *Ledger) WithSale(ctx context.Context, id string, use func(context.Context, *sale.Sale) error) error {
	return l.transact(ctx, func(ctx context.Context, tx *sqlx.Tx) error {
		s, err := lockSale(ctx, tx, id)
		if err != nil {
			return err
		}
		if err := use(ctx, s); err != nil {
			return elsewhere{err}
		}
		return nil
	})
}

// SaveSale stores the sale as edit leaves it. For a sale that does not exist, old is nil and s has no terms yet.
func (l *Ledger) SaveSale(ctx context.Context, who, id string, edit func(ctx context.Context, old, s *sale.Sale) error) (*sale.Sale, error) {
	var s sale.Sale
	err := l.revise(ctx, func(ctx context.Context, tx *sqlx.Tx, revision int64) error {
		old, err := lockSale(ctx, tx, id)
		action := "sale.update"
		switch {
		case sale.CodeOf(err) == sale.NotFound:
			s, action = newSale(id), "sale.create"
		case err != nil:
			return err
		default:
			s = *old
			s.Variants, s.Requires = maps.Clone(old.Variants), maps.Clone(old.Requires)
		}
		s.Revision = revision
		if err := edit(ctx, old, &s); err != nil {
			return elsewhere{err}
		}
		if _, err := tx.ExecContext(ctx, `
			INSERT INTO sales (uid, id, terms, salt, opened, revision) VALUES ($1, $2, $3, $4, $5, $6)
			ON CONFLICT (uid) DO UPDATE SET terms = $3, opened = $5, revision = $6`,
			s.UID, s.ID, asJSON(s.Terms), s.Salt, s.Opened, s.Revision); err != nil {
			return err
		}
		if err := saveStock(ctx, tx, &s); err != nil {
			return err
		}
		return logChange(ctx, tx, who, action, id, old, &s)
	})
	return &s, err
}

func newSale(id string) sale.Sale {
	random := make([]byte, 8+32)
	_, _ = rand.Read(random) // never fails
	// 52 bits, so that JSON readers that use floats keep the UID exact.
	return sale.Sale{ID: id, UID: int64(binary.BigEndian.Uint64(random)>>12) + 1, Salt: random[8:]}
}

func saveStock(ctx context.Context, tx *sqlx.Tx, s *sale.Sale) error {
	_, err := tx.ExecContext(ctx, `
		WITH wanted AS (SELECT key AS variant, value::integer AS units FROM jsonb_each_text($2)),
		     dropped AS (UPDATE stock SET units = 0 WHERE sale_uid = $1 AND units > 0 AND variant NOT IN (SELECT variant FROM wanted))
		INSERT INTO stock (sale_uid, variant, units) SELECT $1, variant, units FROM wanted
		ON CONFLICT (sale_uid, variant) DO UPDATE SET units = excluded.units WHERE stock.units <> excluded.units`,
		s.UID, asJSON(s.Units()))
	if pqErr, ok := errors.AsType[*pq.Error](err); ok && pqErr.Constraint == neverOversold {
		return sale.Refusef(sale.Conflict, "stock cannot go below the units that are sold")
	}
	return err
}

// Resum counts the sale's sold units from its orders again. Only rows deleted by hand make that necessary.
func (l *Ledger) Resum(ctx context.Context, who, id string) error {
	return l.transact(ctx, func(ctx context.Context, tx *sqlx.Tx) error {
		s, err := lockSale(ctx, tx, id)
		if err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, `
			UPDATE stock SET sold = least(units, ordered) FROM (`+selectBooks+`) AS books (its_variant, its_units, its_sold, ordered)
			WHERE sale_uid = $2 AND variant = its_variant AND sold <> ordered`, s.ID, s.UID); err != nil {
			return err
		}
		return logChange(ctx, tx, who, "sale.repair", id, nil, nil)
	})
}

// DeleteSale frees the sale's id, if allow agrees. Sweep then removes its orders.
func (l *Ledger) DeleteSale(ctx context.Context, who, id string, allow func(ctx context.Context, s *sale.Sale, hasOrders bool) error) (ref sale.Ref, err error) {
	err = l.revise(ctx, func(ctx context.Context, tx *sqlx.Tx, revision int64) error {
		s, err := lockSale(ctx, tx, id)
		if err != nil {
			return err
		}
		ref = s.Ref()
		var hasOrders bool
		if err := tx.GetContext(ctx, &hasOrders, `SELECT EXISTS (SELECT FROM outcomes WHERE sale_id = $1 AND sale_uid = $2)`, s.ID, s.UID); err != nil {
			return err
		}
		if err := allow(ctx, s, hasOrders); err != nil {
			return elsewhere{err}
		}
		if _, err := tx.ExecContext(ctx, `UPDATE sales SET deleted = true, swept = false, salt = '', revision = $2 WHERE uid = $1`, s.UID, revision); err != nil {
			return err
		}
		return logChange(ctx, tx, who, "sale.delete", id, s, nil)
	})
	return ref, err
}
