-- +goose Up

-- The fleet's pace: no write may start before next_at.
CREATE TABLE drain_clock (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    next_at  timestamptz NOT NULL
);
INSERT INTO drain_clock (next_at) VALUES (now());

-- take_turn returns once the caller may write, with the sales locked, and the clock too unless the rate is 0.
-- It returns JSON's null if the drain is paused or the turn is far off, so that nobody holds a lock for long.
-- +goose StatementBegin
CREATE FUNCTION take_turn(uids bigint[]) RETURNS json LANGUAGE plpgsql SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    due timestamptz;
    rate integer;
    locked json;
BEGIN
    IF (SELECT (rules ->> 'drain_rate')::integer > 0 FROM control) THEN
        SELECT next_at INTO due FROM drain_clock FOR UPDATE;
        IF due > clock_timestamp() + interval '100 milliseconds' THEN
            RETURN 'null';
        END IF;
        PERFORM pg_sleep_until(due);
    END IF;
    -- The rules may have changed during the wait.
    SELECT (rules ->> 'drain_rate')::integer INTO rate FROM control WHERE NOT (rules ->> 'drain_paused')::boolean;
    IF NOT FOUND OR rate > 0 AND due IS NULL THEN
        RETURN 'null';
    END IF;
    SELECT json_object_agg(uid, s) INTO locked FROM (
        SELECT uid, id, deleted, terms -> 'pay_within' AS pay_within FROM sales WHERE uid = ANY (uids) ORDER BY uid FOR NO KEY UPDATE
    ) AS s;
    RETURN json_build_object('rate', rate, 'at', clock_timestamp(), 'sales', locked);
END $$;
-- +goose StatementEnd

-- end_turn moves the clock on by the seconds that a write was worth. A late writer may make up catch_up seconds.
-- +goose StatementBegin
CREATE FUNCTION end_turn(worth float8, catch_up float8) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    IF worth > 0 THEN
        UPDATE drain_clock SET next_at = greatest(next_at, clock_timestamp() - make_interval(secs => catch_up)) + make_interval(secs => worth);
    END IF;
END $$;
-- +goose StatementEnd

-- Messages that a transaction owes to Kafka: one a line, compressed as an S2 block.
CREATE TABLE outbox (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    topic      text NOT NULL,
    messages   bytea NOT NULL,
    created_at timestamptz NOT NULL DEFAULT clock_timestamp()
);
ALTER TABLE outbox ALTER messages SET STORAGE EXTERNAL;

-- owe returns the id of the new row, or 0 if there is nothing to owe.
-- +goose StatementBegin
CREATE FUNCTION owe(topic text, messages bytea, OUT owed bigint) LANGUAGE plpgsql AS $$
BEGIN
    owed := 0;
    IF messages <> '' THEN
        INSERT INTO outbox (topic, messages) VALUES (topic, messages) RETURNING id INTO owed;
    END IF;
END $$;
-- +goose StatementEnd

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
