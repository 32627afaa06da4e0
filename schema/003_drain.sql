-- +goose Up

-- The fleet's pace: no write may start before next_at.
CREATE TABLE drain_clock (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    next_at  timestamptz NOT NULL
);
INSERT INTO drain_clock (next_at) VALUES (now());

-- take_turn returns the drain rate once the caller may write, with the clock locked unless the rate is 0.
-- It returns NULL if the drain is paused or the turn is far off, so that nobody holds the lock for long.
-- +goose StatementBegin
CREATE FUNCTION take_turn() RETURNS integer LANGUAGE plpgsql AS $$
DECLARE
    due timestamptz;
BEGIN
    IF (SELECT (rules ->> 'drain_rate')::integer > 0 FROM control) THEN
        SELECT next_at INTO due FROM drain_clock FOR UPDATE;
        IF due > clock_timestamp() + interval '100 milliseconds' THEN
            RETURN NULL;
        END IF;
        PERFORM pg_sleep_until(due);
    END IF;
    -- The rules may have changed during the wait.
    RETURN (SELECT (rules ->> 'drain_rate')::integer FROM control
            WHERE NOT (rules ->> 'drain_paused')::boolean AND (due IS NOT NULL OR (rules ->> 'drain_rate')::integer = 0));
END $$;
-- +goose StatementEnd

-- Messages that a transaction owes to Kafka, one a line.
CREATE TABLE outbox (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    topic      text NOT NULL,
    messages   bytea NOT NULL,
    created_at timestamptz NOT NULL DEFAULT clock_timestamp()
);
-- A row lives for milliseconds, and compressing it would cost more than writing the orders.
ALTER TABLE outbox ALTER messages SET STORAGE EXTERNAL;

-- Jobs that one process does for the fleet.
CREATE TABLE leases (
    job    text PRIMARY KEY,
    holder text NOT NULL,
    until  timestamptz NOT NULL
);

-- What each process last said about itself. Unlogged, since it is stale within seconds.
CREATE UNLOGGED TABLE processes (
    name    text PRIMARY KEY,
    report  jsonb NOT NULL,
    seen_at timestamptz NOT NULL
);

CREATE TABLE alarms (
    message text PRIMARY KEY,
    at      timestamptz NOT NULL DEFAULT now()
);
