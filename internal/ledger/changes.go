package ledger

import (
	"context"
	"encoding/json"
	"time"

	"github.com/jmoiron/sqlx"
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

// asJSON gives a string, since lib/pq would send bytes as binary.
func asJSON(v any) string {
	text, err := json.Marshal(v)
	if err != nil {
		panic(err) // only Sluice's own checked types come here
	}
	return string(text)
}
