package ledger

import (
	"context"
	"encoding/json"

	"github.com/jmoiron/sqlx"

	"github.com/sluice/sluice/internal/sale"
)

// Update is what changed after some revision.
type Update struct {
	Revision int64
	Rules    sale.Rules
	Sales    []*sale.Sale
	Deleted  []sale.Ref
}

// Since returns the rules and the sales that changed after a revision, or nil if nothing did.
func (l *Ledger) Since(ctx context.Context, revision int64) (*Update, error) {
	var control struct {
		Revision int64
		Rules    []byte
	}
	err := l.get(ctx, &control, `SELECT revision, CASE WHEN revision <> $1 THEN rules END AS rules FROM control`, revision)
	if err != nil || control.Revision == revision {
		return nil, err
	}
	update := &Update{Revision: control.Revision}
	if update.Rules, err = parseRules(control.Rules); err != nil {
		return nil, err
	}
	var rows []saleRow
	if err := l.list(ctx, &rows, selectSales+`WHERE revision > $1 AND NOT (deleted AND $1 = 0) ORDER BY revision`, revision); err != nil {
		return nil, err
	}
	for _, row := range rows {
		s, err := row.parse()
		if err != nil {
			return nil, err
		}
		if row.Deleted {
			update.Deleted = append(update.Deleted, s.Ref())
		} else {
			update.Sales = append(update.Sales, s)
		}
	}
	return update, nil
}

// Rules returns the present rules.
func (l *Ledger) Rules(ctx context.Context) (sale.Rules, error) {
	var stored []byte
	if err := l.get(ctx, &stored, `SELECT rules FROM control`); err != nil {
		return sale.Rules{}, err
	}
	return parseRules(stored)
}

// ChangeRules stores what edit makes of the present rules, if they pass their check.
func (l *Ledger) ChangeRules(ctx context.Context, who string, edit func(*sale.Rules) error) (rules sale.Rules, err error) {
	err = l.revise(ctx, func(ctx context.Context, tx *sqlx.Tx, _ int64) error {
		var stored []byte
		if err := tx.GetContext(ctx, &stored, `SELECT rules FROM control`); err != nil {
			return err
		}
		if rules, err = parseRules(stored); err != nil {
			return err
		}
		before := asJSON(rules)
		if err := edit(&rules); err != nil {
			return elsewhere{err}
		}
		if err := rules.Check(); err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, `UPDATE control SET rules = $1`, asJSON(rules)); err != nil {
			return err
		}
		return logChange(ctx, tx, who, "rules.set", "rules", json.RawMessage(before), rules)
	})
	return rules, err
}

// parseRules lays the stored rules over the defaults, so that a rule added since has a value.
func parseRules(stored []byte) (sale.Rules, error) {
	rules := sale.DefaultRules()
	rules.Limits = nil // or the stored limits would be laid over the default ones, field by field
	err := json.Unmarshal(stored, &rules)
	return rules, err
}

// revise runs a change that every process must hear of.
func (l *Ledger) revise(ctx context.Context, work func(ctx context.Context, tx *sqlx.Tx, revision int64) error) error {
	return l.transact(ctx, func(ctx context.Context, tx *sqlx.Tx) error {
		var revision int64
		if err := tx.GetContext(ctx, &revision, `UPDATE control SET revision = revision + 1 RETURNING revision`); err != nil {
			return err
		}
		return work(ctx, tx, revision)
	})
}
