-- +goose Up

CREATE TABLE blocks (
    kind       text COLLATE "C" NOT NULL,
    value      text COLLATE "C" NOT NULL,
    reason     text NOT NULL,
    expires_at timestamptz,
    -- A lifted block keeps its row for a while, so that every ingest hears of it.
    removed_at timestamptz,
    -- The transaction that last changed the row.
    batch      bigint NOT NULL,
    PRIMARY KEY (kind, value)
);
CREATE SEQUENCE block_batch;
CREATE INDEX blocks_by_batch ON blocks (batch);
CREATE INDEX blocks_expiring ON blocks (expires_at) WHERE expires_at IS NOT NULL AND removed_at IS NULL;
CREATE INDEX blocks_removed ON blocks (removed_at) WHERE removed_at IS NOT NULL;

-- A batch takes its revision as its last step, so a long import holds the control row only for its commit.
CREATE TABLE block_revisions (
    revision bigint PRIMARY KEY,
    batch    bigint NOT NULL,
    at       timestamptz NOT NULL DEFAULT clock_timestamp()
);
