-- +goose Up

-- An endpoint's backlog stays in Kafka. Its row only says how far it has got.
CREATE TABLE webhooks (
    id           text PRIMARY KEY,
    url          text NOT NULL, -- as it may be shown
    address      text NOT NULL, -- with its credentials
    secret       text NOT NULL,
    rate         integer NOT NULL,
    types        text[] NOT NULL,
    attempts     integer NOT NULL,
    created_at   timestamptz NOT NULL DEFAULT now(),
    -- By partition of the events topic. Each event before these is delivered, unwanted, or in deliveries.
    offsets      bigint[] NOT NULL,
    breaker_open boolean NOT NULL DEFAULT false,
    quiet_until  timestamptz NOT NULL DEFAULT now()
);

-- Events that an endpoint did not take.
CREATE TABLE deliveries (
    webhook_id text NOT NULL REFERENCES webhooks ON DELETE CASCADE,
    id         text COLLATE "C" NOT NULL,
    order_id   uuid NOT NULL,
    -- Without shopper and payment, which are read from the order when it is sent, so an erasure holds here too.
    event      jsonb NOT NULL,
    attempts   integer NOT NULL,
    error      text NOT NULL,
    first_at   timestamptz NOT NULL DEFAULT now(),
    last_at    timestamptz NOT NULL DEFAULT now(),
    next_at    timestamptz, -- NULL once it has given up
    PRIMARY KEY (webhook_id, id)
);
CREATE INDEX deliveries_by_turn ON deliveries (webhook_id, next_at);
