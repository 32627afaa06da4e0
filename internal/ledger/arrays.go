package ledger

import (
	"database/sql/driver"
	"sync"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgtype"
)

// array is one field of many rows as one parameter. A parameter for each cell would hit Postgres's limit of 65,535.
// It travels in binary, which Postgres reads several times faster than text, so a statement must name its exact type.
type array struct {
	oid    uint32
	values any
}

// An encoder is dear to set up, and not safe to share.
var encoders = sync.Pool{New: func() any { return pgtype.NewMap() }}

func (a array) Value() (driver.Value, error) {
	encoder := encoders.Get().(*pgtype.Map) //nolint:errcheck // the pool holds nothing else
	defer encoders.Put(encoder)
	return encoder.Encode(a.oid, pgtype.BinaryFormatCode, a.values, nil)
}

func texts[R any](rows []R, field func(R) string) array {
	return array{pgtype.TextArrayOID, column(rows, field)}
}

func blobs[R any](rows []R, field func(R) []byte) array {
	// A nil slice would be NULL.
	return array{pgtype.ByteaArrayOID, column(rows, func(r R) []byte { return append([]byte{}, field(r)...) })}
}

func bigints[R any](rows []R, field func(R) int64) array {
	return array{pgtype.Int8ArrayOID, column(rows, field)}
}

func times[R any](rows []R, field func(R) *time.Time) array {
	return array{pgtype.TimestamptzArrayOID, column(rows, field)}
}

func uuids[R any](rows []R, field func(R) uuid.UUID) array {
	return array{pgtype.UUIDArrayOID, column(rows, func(r R) pgtype.UUID { return pgtype.UUID{Bytes: field(r), Valid: true} })}
}

func idArray(ids []uuid.UUID) array { return uuids(ids, func(id uuid.UUID) uuid.UUID { return id }) }

func column[R, T any](rows []R, field func(R) T) []T {
	values := make([]T, len(rows))
	for i, row := range rows {
		values[i] = field(row)
	}
	return values
}
