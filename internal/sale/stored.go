package sale

import (
	"time"

	"github.com/google/uuid"
)

// StoredOutcome is what Postgres decided about one intent, and when by its own clock.
type StoredOutcome struct {
	OrderID   uuid.UUID `json:"order_id" db:"id"`
	Shopper   string    `json:"shopper_id" db:"shopper_id"`
	Variant   string    `json:"variant" db:"variant"`
	Quantity  int       `json:"quantity" db:"quantity"`
	Status    Status    `json:"status" db:"status"`
	Reason    string    `json:"reason,omitempty" db:"reason"`
	CreatedAt time.Time `json:"created_at" db:"created_at"`
}
