-- +goose Up

-- Shops may read this table. It holds every order that was ever confirmed.
CREATE TABLE orders (
    id           uuid PRIMARY KEY,
    sale_id      text COLLATE "C" NOT NULL,
    variant      text COLLATE "C" NOT NULL DEFAULT '',
    shopper_id   text COLLATE "C" NOT NULL,
    quantity     integer NOT NULL CHECK (quantity > 0),
    unit_price   bigint NOT NULL DEFAULT 0,
    currency     text NOT NULL DEFAULT '',
    status       text NOT NULL DEFAULT 'confirmed' CHECK (status IN ('confirmed', 'paid', 'cancelled', 'expired')),
    created_at   timestamptz NOT NULL DEFAULT clock_timestamp(),
    pay_by       timestamptz,
    payment_ref  text NOT NULL DEFAULT '',
    version      integer NOT NULL DEFAULT 2,
    change       text NOT NULL DEFAULT 'confirmed',
    changed_at   timestamptz NOT NULL DEFAULT clock_timestamp(),
    accepted_at  timestamptz NOT NULL,
    sale_uid     bigint NOT NULL,
    ticket       text NOT NULL,
    device_hash  text COLLATE "C" NOT NULL DEFAULT '',
    address_hash text COLLATE "C" NOT NULL DEFAULT ''
);
CREATE INDEX orders_by_shopper ON orders (sale_id, shopper_id);
-- Each sale salts its own hashes, so these need no sale.
CREATE INDEX orders_by_device ON orders (device_hash) WHERE device_hash <> '';
CREATE INDEX orders_by_address ON orders (address_hash) WHERE address_hash <> '';

-- Intents that are not orders: rejected, failed, or queued again by a replay.
CREATE TABLE unfilled (
    id           uuid PRIMARY KEY,
    sale_id      text COLLATE "C" NOT NULL,
    variant      text COLLATE "C" NOT NULL,
    shopper_id   text COLLATE "C" NOT NULL,
    quantity     integer NOT NULL,
    unit_price   bigint NOT NULL,
    currency     text NOT NULL,
    status       text NOT NULL CHECK (status IN ('rejected', 'failed', 'queued')),
    reason       text NOT NULL,
    version      integer NOT NULL,
    changed_at   timestamptz NOT NULL,
    accepted_at  timestamptz NOT NULL,
    sale_uid     bigint NOT NULL,
    ticket       text NOT NULL, -- empty if the message could not be read
    device_hash  text NOT NULL,
    address_hash text NOT NULL,
    error        text NOT NULL,
    attempts     integer NOT NULL,
    raw          bytea NOT NULL
) WITH (fillfactor = 70);
CREATE INDEX unfilled_by_shopper ON unfilled (sale_id, shopper_id);
-- Only a rejection has a reason. Unlike status, a replay leaves it as it is, so the row changes within its page and no index does.
CREATE INDEX unfilled_failed ON unfilled (id) WHERE reason = '';

-- Every decided intent, in the shape of an event.
CREATE VIEW outcomes AS
    SELECT id, sale_id, sale_uid, ticket, variant, quantity, unit_price, currency, shopper_id, device_hash, address_hash,
           accepted_at, status, version, change, changed_at, '' AS reason, pay_by, payment_ref
    FROM orders
    UNION ALL
    SELECT id, sale_id, sale_uid, ticket, variant, quantity, unit_price, currency, shopper_id, device_hash, address_hash,
           accepted_at, status, version, status, changed_at, reason, NULL, ''
    FROM unfilled;

-- Stock and purchase limits are enforced here, for every statement that writes orders, whoever sends it.

-- move_stock adds units to stock.sold, whose check refuses an oversale.
-- +goose StatementBegin
CREATE FUNCTION move_stock(uids bigint[], variants text[], units bigint[]) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    moved integer;
BEGIN
    -- Writers of one sale take turns. Each statement after this sees all that the others committed.
    PERFORM FROM sales WHERE uid = ANY (uids) ORDER BY uid FOR NO KEY UPDATE;
    UPDATE stock SET sold = sold + m.n
    FROM unnest(uids, variants, move_stock.units) AS m (uid, variant, n)
    WHERE stock.sale_uid = m.uid AND stock.variant = m.variant AND stock.sale_uid = ANY (uids);
    GET DIAGNOSTICS moved = ROW_COUNT;
    IF moved < cardinality(uids) THEN
        RAISE check_violation USING CONSTRAINT = 'never_oversold', MESSAGE = 'the sale has no such variant';
    END IF;
END $$;
-- +goose StatementEnd

-- +goose StatementBegin
CREATE FUNCTION count_orders() RETURNS trigger LANGUAGE plpgsql
-- A plan that was made while orders was empty would go on scanning all of it.
SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    IF TG_OP = 'INSERT' THEN
        PERFORM move_stock(array_agg(sale_uid), array_agg(variant), array_agg(n)) FROM (
            SELECT sale_uid, variant, sum(quantity) AS n FROM new_rows WHERE status IN ('confirmed', 'paid') GROUP BY 1, 2
        ) AS m HAVING count(*) > 0;
    ELSE
        PERFORM move_stock(array_agg(sale_uid), array_agg(variant), array_agg(n)) FROM (
            SELECT sale_uid, variant, sum(n) AS n FROM (
                SELECT sale_uid, variant, quantity AS n FROM new_rows WHERE status IN ('confirmed', 'paid')
                UNION ALL
                SELECT sale_uid, variant, -quantity FROM old_rows WHERE status IN ('confirmed', 'paid')
            ) AS changed GROUP BY 1, 2 HAVING sum(n) <> 0
        ) AS m HAVING count(*) > 0;
        -- Paying, cancelling and expiring add to nobody's count.
        IF NOT EXISTS (
            SELECT sale_uid, shopper_id, device_hash, address_hash, quantity FROM new_rows WHERE status IN ('confirmed', 'paid')
            EXCEPT ALL
            SELECT sale_uid, shopper_id, device_hash, address_hash, quantity FROM old_rows WHERE status IN ('confirmed', 'paid')
        ) THEN
            RETURN NULL;
        END IF;
    END IF;

    IF EXISTS (
        SELECT FROM new_rows n JOIN sales s ON s.uid = n.sale_uid
        WHERE s.per_shopper > 0 AND s.per_shopper < (
                SELECT sum(quantity) FROM orders o
                WHERE o.sale_id = n.sale_id AND o.shopper_id = n.shopper_id AND o.sale_uid = n.sale_uid AND o.status IN ('confirmed', 'paid'))
           OR s.per_device > 0 AND s.per_device < (
                SELECT sum(quantity) FROM orders o
                WHERE o.device_hash = n.device_hash AND o.device_hash <> '' AND o.status IN ('confirmed', 'paid'))
           OR s.per_ip > 0 AND s.per_ip < (
                SELECT sum(quantity) FROM orders o
                WHERE o.address_hash = n.address_hash AND o.address_hash <> '' AND o.status IN ('confirmed', 'paid'))
    ) THEN
        RAISE check_violation USING CONSTRAINT = 'purchase_limit', MESSAGE = 'the order passes a purchase limit';
    END IF;
    RETURN NULL;
END $$;
-- +goose StatementEnd

CREATE TRIGGER count_inserts AFTER INSERT ON orders
    REFERENCING NEW TABLE AS new_rows FOR EACH STATEMENT EXECUTE FUNCTION count_orders();
CREATE TRIGGER count_updates AFTER UPDATE ON orders
    REFERENCING NEW TABLE AS new_rows OLD TABLE AS old_rows FOR EACH STATEMENT EXECUTE FUNCTION count_orders();

-- insert_orders is the drain's insert, in which each array is one column. It inserts all of the rows and returns NULL,
-- or inserts none and returns the error. It fails too if one has an outcome already, be it here or in unfilled.
-- +goose StatementBegin
CREATE FUNCTION insert_orders(
    uuid[], text[], bigint[], text[], text[], bigint[], bigint[], text[], text[], text[], text[], timestamptz[], bigint[],
    timestamptz[], at timestamptz
) RETURNS json LANGUAGE plpgsql SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    inserted integer;
    violated text;
    context text;
BEGIN
    INSERT INTO orders (id, sale_id, sale_uid, ticket, variant, quantity, unit_price, currency,
                        shopper_id, device_hash, address_hash, accepted_at, version, pay_by, created_at, changed_at)
    SELECT unnest($1), unnest($2), unnest($3), unnest($4), unnest($5), unnest($6), unnest($7), unnest($8),
           unnest($9), unnest($10), unnest($11), unnest($12), unnest($13), unnest($14), at, at
    WHERE NOT EXISTS (SELECT FROM unfilled WHERE id = ANY ($1));
    GET DIAGNOSTICS inserted = ROW_COUNT;
    -- A shop's trigger that returns NULL drops its row without an error. That order must not pass for confirmed.
    IF inserted < cardinality($1) THEN
        RAISE 'a trigger on orders skipped the row';
    END IF;
    RETURN NULL;
EXCEPTION WHEN OTHERS OR assert_failure THEN
    GET STACKED DIAGNOSTICS violated = CONSTRAINT_NAME, context = PG_EXCEPTION_CONTEXT;
    RETURN json_build_object('code', SQLSTATE, 'message', SQLERRM, 'constraint', violated, 'where', context);
END $$;
-- +goose StatementEnd
