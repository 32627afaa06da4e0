-- +goose Up

-- The one row that every process polls. Each change of a rule or a sale raises revision first,
-- so revisions commit in order and a reader that has seen one has seen all before it.
CREATE TABLE control (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    revision bigint NOT NULL DEFAULT 1,
    rules    jsonb NOT NULL
);

CREATE TABLE sales (
    uid         bigint PRIMARY KEY,
    id          text COLLATE "C" NOT NULL,
    terms       jsonb NOT NULL,
    per_shopper integer GENERATED ALWAYS AS ((terms ->> 'per_shopper')::integer) STORED,
    per_device  integer GENERATED ALWAYS AS ((terms ->> 'per_device')::integer) STORED,
    per_ip      integer GENERATED ALWAYS AS ((terms ->> 'per_ip')::integer) STORED,
    salt        bytea NOT NULL,
    opened      boolean NOT NULL DEFAULT false,
    archived    boolean NOT NULL DEFAULT false,
    -- A deleted sale keeps its row, so that its intents still in Kafka are known for what they are.
    deleted     boolean NOT NULL DEFAULT false,
    -- Set once what an archived or deleted sale leaves behind is gone.
    swept       boolean NOT NULL DEFAULT false,
    revision    bigint NOT NULL,
    created_at  timestamptz NOT NULL DEFAULT now()
);
CREATE UNIQUE INDEX sales_by_id ON sales (id) WHERE NOT deleted;

CREATE TABLE stock (
    sale_uid bigint NOT NULL REFERENCES sales,
    variant  text COLLATE "C" NOT NULL,
    units    integer NOT NULL,
    sold     bigint NOT NULL DEFAULT 0,
    PRIMARY KEY (sale_uid, variant),
    CONSTRAINT never_oversold CHECK (sold BETWEEN 0 AND units)
);

-- What operators changed.
CREATE TABLE changes (
    id      bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    at      timestamptz NOT NULL DEFAULT now(),
    who     text NOT NULL,
    action  text NOT NULL,
    subject text NOT NULL,
    before  jsonb NOT NULL,
    after   jsonb NOT NULL
);
