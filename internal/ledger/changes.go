package ledger

import (
	"context"
	"encoding/json"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/sluice/sluice/internal/sale"
)

// Change is one entry in the log of what operators did.
type Change struct {
	ID      int64           `json:"id"`
	At      time.Time       `json:"at"`
	Who     string          `json:"who"`
	Action  string          `json:"action"`
	Subject string          `json:"subject"`
	Before  json.RawMessage `json:"before"`
	After   json.RawMessage `json:"after"`
}

// Changes returns the newest entries of the log before an id. 0 starts at the newest of all.
func (l *Ledger) Changes(ctx context.Context, before int64, limit int) (changes []Change, err error) {
	changes = []Change{}
	err = l.list(ctx, &changes, `SELECT * FROM changes WHERE id < $1::bigint OR $1 = 0 ORDER BY id DESC LIMIT $2`, before, limit)
	return changes, err
}

func logChange(ctx context.Context, tx *sqlx.Tx, who, action, subject string, before, after any) error {
	_, err := tx.ExecContext(ctx, `INSERT INTO changes (who, action, subject, before, after) VALUES ($1, $2, $3, $4, $5)`,
		who, action, subject, asJSON(before), asJSON(after))
	return err
}

type orderChange struct {
	Change
	SaleUID int64 `json:"sale_uid"`
}

func changeOf(who string, before, after *sale.Order) orderChange {
	return orderChange{SaleUID: after.SaleUID, Change: Change{
		Who: who, Action: after.EventType(), Subject: after.OrderID.String(), Before: standing(before), After: standing(after),
	}}
}

// standing is an order as the log of changes shows it, with nothing personal.
func standing(o *sale.Order) json.RawMessage {
	return json.RawMessage(asJSON(struct {
		Status sale.Status `json:"status"`
		PayBy  *time.Time  `json:"pay_by,omitempty"`
	}{o.Status, o.Public().PayBy}))
}

// logOrderChanges leaves test sales out: a rehearsal's thousands of payments would bury every real change.
func logOrderChanges(ctx context.Context, tx *sqlx.Tx, changes []orderChange) error {
	if len(changes) == 0 {
		return nil
	}
	_, err := tx.ExecContext(ctx, `
		INSERT INTO changes (who, action, subject, before, after)
		SELECT who, action, subject, before, after
		FROM jsonb_to_recordset($1) AS c (who text, action text, subject text, before jsonb, after jsonb, sale_uid bigint)
		WHERE (SELECT terms -> 'test' FROM sales WHERE uid = sale_uid) IS DISTINCT FROM 'true'`, asJSON(changes))
	return err
}

// asJSON gives a string, since lib/pq would send bytes as binary.
func asJSON(v any) string {
	text, err := json.Marshal(v)
	if err != nil {
		panic(err) // only Sluice's own checked types come here
	}
	return string(text)
}
