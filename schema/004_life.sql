-- +goose Up

-- Only orders that await payment are in here, so a sale without pay_within never writes to it.
CREATE INDEX orders_by_deadline ON orders (pay_by) WHERE status = 'confirmed' AND pay_by IS NOT NULL;

-- The spans in which the rule expiry_paused was on. An order is owed the part of them since its changed_at.
CREATE TABLE expiry_pauses (
    began_at timestamptz PRIMARY KEY,
    ended_at timestamptz,
    -- Set once the orders that were waiting have their later deadline.
    repaid   boolean NOT NULL DEFAULT false
);

-- +goose StatementBegin
CREATE FUNCTION note_expiry_pause() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    -- Whoever changes orders shares this lock, so each change falls wholly before the switch or after it.
    LOCK TABLE expiry_pauses IN EXCLUSIVE MODE;
    UPDATE expiry_pauses SET ended_at = clock_timestamp() WHERE ended_at IS NULL;
    INSERT INTO expiry_pauses (began_at) SELECT clock_timestamp() WHERE (NEW.rules ->> 'expiry_paused')::boolean;
    RETURN NULL;
END $$;
-- +goose StatementEnd

CREATE TRIGGER note_expiry_pause AFTER UPDATE OF rules ON control FOR EACH ROW
    WHEN (OLD.rules -> 'expiry_paused' IS DISTINCT FROM NEW.rules -> 'expiry_paused') EXECUTE FUNCTION note_expiry_pause();
