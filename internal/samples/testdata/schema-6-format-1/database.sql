SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE FUNCTION public.count_orders() RETURNS trigger
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    AS $$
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
CREATE FUNCTION public.end_turn(worth double precision, catch_up double precision) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
    IF worth > 0 THEN
        UPDATE drain_clock SET next_at = greatest(next_at, clock_timestamp() - make_interval(secs => catch_up)) + make_interval(secs => worth);
    END IF;
END $$;
CREATE FUNCTION public.insert_orders(uuid[], text[], bigint[], text[], text[], bigint[], bigint[], text[], text[], text[], text[], timestamp with time zone[], bigint[], timestamp with time zone[], at timestamp with time zone) RETURNS json
    LANGUAGE plpgsql
    SET plan_cache_mode TO 'force_generic_plan'
    AS $_$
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
END $_$;
CREATE FUNCTION public.move_stock(uids bigint[], variants text[], units bigint[]) RETURNS void
    LANGUAGE plpgsql
    AS $$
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
CREATE FUNCTION public.note_expiry_pause() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    -- Whoever changes orders shares this lock, so each change falls wholly before the switch or after it.
    LOCK TABLE expiry_pauses IN EXCLUSIVE MODE;
    UPDATE expiry_pauses SET ended_at = clock_timestamp() WHERE ended_at IS NULL;
    INSERT INTO expiry_pauses (began_at) SELECT clock_timestamp() WHERE (NEW.rules ->> 'expiry_paused')::boolean;
    RETURN NULL;
END $$;
CREATE FUNCTION public.owe(topic text, messages bytea, OUT owed bigint) RETURNS bigint
    LANGUAGE plpgsql
    AS $$
BEGIN
    owed := 0;
    IF messages <> '' THEN
        INSERT INTO outbox (topic, messages) VALUES (topic, messages) RETURNING id INTO owed;
    END IF;
END $$;
CREATE FUNCTION public.take_turn(uids bigint[]) RETURNS json
    LANGUAGE plpgsql
    SET plan_cache_mode TO 'force_generic_plan'
    AS $$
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
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.alarms (
    message text NOT NULL,
    at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE SEQUENCE public.block_batch
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
CREATE TABLE public.block_revisions (
    revision bigint NOT NULL,
    batch bigint NOT NULL,
    at timestamp with time zone DEFAULT clock_timestamp() NOT NULL
);
CREATE TABLE public.blocks (
    kind text NOT NULL COLLATE pg_catalog."C",
    value text NOT NULL COLLATE pg_catalog."C",
    reason text NOT NULL,
    expires_at timestamp with time zone,
    removed_at timestamp with time zone,
    batch bigint NOT NULL
);
CREATE TABLE public.changes (
    id bigint NOT NULL,
    at timestamp with time zone DEFAULT now() NOT NULL,
    who text NOT NULL,
    action text NOT NULL,
    subject text NOT NULL,
    before jsonb NOT NULL,
    after jsonb NOT NULL
);
ALTER TABLE public.changes ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.changes_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.control (
    only_row boolean DEFAULT true NOT NULL,
    revision bigint DEFAULT 1 NOT NULL,
    rules jsonb NOT NULL,
    CONSTRAINT control_only_row_check CHECK (only_row)
);
CREATE TABLE public.deliveries (
    webhook_id text NOT NULL,
    id text NOT NULL COLLATE pg_catalog."C",
    order_id uuid NOT NULL,
    event jsonb NOT NULL,
    attempts integer NOT NULL,
    error text NOT NULL,
    first_at timestamp with time zone DEFAULT now() NOT NULL,
    last_at timestamp with time zone DEFAULT now() NOT NULL,
    next_at timestamp with time zone
);
CREATE TABLE public.drain_clock (
    only_row boolean DEFAULT true NOT NULL,
    next_at timestamp with time zone NOT NULL,
    CONSTRAINT drain_clock_only_row_check CHECK (only_row)
);
CREATE TABLE public.expiry_pauses (
    began_at timestamp with time zone NOT NULL,
    ended_at timestamp with time zone,
    repaid boolean DEFAULT false NOT NULL
);
CREATE TABLE public.leases (
    job text NOT NULL,
    holder text NOT NULL,
    until timestamp with time zone NOT NULL
);
CREATE TABLE public.orders (
    id uuid NOT NULL,
    sale_id text NOT NULL COLLATE pg_catalog."C",
    variant text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    shopper_id text NOT NULL COLLATE pg_catalog."C",
    quantity integer NOT NULL,
    unit_price bigint DEFAULT 0 NOT NULL,
    currency text DEFAULT ''::text NOT NULL,
    status text DEFAULT 'confirmed'::text NOT NULL,
    created_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    pay_by timestamp with time zone,
    payment_ref text DEFAULT ''::text NOT NULL,
    version integer DEFAULT 2 NOT NULL,
    change text DEFAULT 'confirmed'::text NOT NULL,
    changed_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    accepted_at timestamp with time zone NOT NULL,
    sale_uid bigint NOT NULL,
    ticket text NOT NULL,
    device_hash text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    address_hash text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    CONSTRAINT orders_quantity_check CHECK ((quantity > 0)),
    CONSTRAINT orders_status_check CHECK ((status = ANY (ARRAY['confirmed'::text, 'paid'::text, 'cancelled'::text, 'expired'::text])))
);
CREATE TABLE public.outbox (
    id bigint NOT NULL,
    topic text NOT NULL,
    messages bytea NOT NULL,
    created_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL
);
ALTER TABLE ONLY public.outbox ALTER COLUMN messages SET STORAGE EXTERNAL;
ALTER TABLE public.outbox ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.outbox_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.unfilled (
    id uuid NOT NULL,
    sale_id text NOT NULL COLLATE pg_catalog."C",
    variant text NOT NULL COLLATE pg_catalog."C",
    shopper_id text NOT NULL COLLATE pg_catalog."C",
    quantity integer NOT NULL,
    unit_price bigint NOT NULL,
    currency text NOT NULL,
    status text NOT NULL,
    reason text NOT NULL,
    version integer NOT NULL,
    changed_at timestamp with time zone NOT NULL,
    accepted_at timestamp with time zone NOT NULL,
    sale_uid bigint NOT NULL,
    ticket text NOT NULL,
    device_hash text NOT NULL,
    address_hash text NOT NULL,
    error text NOT NULL,
    attempts integer NOT NULL,
    raw bytea NOT NULL,
    CONSTRAINT unfilled_status_check CHECK ((status = ANY (ARRAY['rejected'::text, 'failed'::text, 'queued'::text])))
)
WITH (fillfactor='70');
CREATE VIEW public.outcomes AS
 SELECT orders.id,
    orders.sale_id,
    orders.sale_uid,
    orders.ticket,
    orders.variant,
    orders.quantity,
    orders.unit_price,
    orders.currency,
    orders.shopper_id,
    orders.device_hash,
    orders.address_hash,
    orders.accepted_at,
    orders.status,
    orders.version,
    orders.change,
    orders.changed_at,
    ''::text AS reason,
    orders.pay_by,
    orders.payment_ref
   FROM public.orders
UNION ALL
 SELECT unfilled.id,
    unfilled.sale_id,
    unfilled.sale_uid,
    unfilled.ticket,
    unfilled.variant,
    unfilled.quantity,
    unfilled.unit_price,
    unfilled.currency,
    unfilled.shopper_id,
    unfilled.device_hash,
    unfilled.address_hash,
    unfilled.accepted_at,
    unfilled.status,
    unfilled.version,
    unfilled.status AS change,
    unfilled.changed_at,
    unfilled.reason,
    NULL::timestamp with time zone AS pay_by,
    ''::text AS payment_ref
   FROM public.unfilled;
CREATE UNLOGGED TABLE public.processes (
    name text NOT NULL,
    report jsonb NOT NULL,
    seen_at timestamp with time zone NOT NULL
);
CREATE TABLE public.sales (
    uid bigint NOT NULL,
    id text NOT NULL COLLATE pg_catalog."C",
    terms jsonb NOT NULL,
    per_shopper integer GENERATED ALWAYS AS (((terms ->> 'per_shopper'::text))::integer) STORED,
    per_device integer GENERATED ALWAYS AS (((terms ->> 'per_device'::text))::integer) STORED,
    per_ip integer GENERATED ALWAYS AS (((terms ->> 'per_ip'::text))::integer) STORED,
    salt bytea NOT NULL,
    opened boolean DEFAULT false NOT NULL,
    archived boolean DEFAULT false NOT NULL,
    deleted boolean DEFAULT false NOT NULL,
    swept boolean DEFAULT false NOT NULL,
    revision bigint NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE public.sluice_migrations (
    id integer NOT NULL,
    version_id bigint NOT NULL,
    is_applied boolean NOT NULL,
    tstamp timestamp without time zone DEFAULT now() NOT NULL
);
ALTER TABLE public.sluice_migrations ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.sluice_migrations_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.stock (
    sale_uid bigint NOT NULL,
    variant text NOT NULL COLLATE pg_catalog."C",
    units integer NOT NULL,
    sold bigint DEFAULT 0 NOT NULL,
    CONSTRAINT never_oversold CHECK (((sold >= 0) AND (sold <= units)))
);
CREATE TABLE public.webhooks (
    id text NOT NULL,
    url text NOT NULL,
    address text NOT NULL,
    secret text NOT NULL,
    rate integer NOT NULL,
    types text[] NOT NULL,
    attempts integer NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    offsets bigint[] NOT NULL,
    breaker_open boolean DEFAULT false NOT NULL,
    quiet_until timestamp with time zone DEFAULT now() NOT NULL
);
INSERT INTO public.alarms (message, at) VALUES ('Something else writes to the events topic. Skipped offset 2 of partition 7: not a Sluice message: invalid character ''o'' in literal null (expecting ''u'')', '2027-01-04 14:25:22.006772+00');
INSERT INTO public.block_revisions (revision, batch, at) VALUES (7, 1, '2027-01-04 14:25:22.050563+00');
INSERT INTO public.blocks (kind, value, reason, expires_at, removed_at, batch) VALUES ('shopper', 'mallory', 'resells', '2999-01-01 00:00:00+00', NULL, 1);
INSERT INTO public.changes (id, at, who, action, subject, before, after) OVERRIDING SYSTEM VALUE VALUES (1, '2027-01-04 14:25:20.302814+00', 'admin', 'sale.create', 'brief', 'null', '{"id": "brief", "uid": 2642409517503284, "test": false, "color": "", "price": 0, "stock": 1, "title": "", "paused": false, "per_ip": 0, "captcha": "none", "ends_at": null, "archived": false, "currency": "", "logo_url": "", "admission": "first_come", "login_url": "", "starts_at": "2027-01-04T14:25:20Z", "token_ttl": "2m", "pay_within": "1s", "per_device": 0, "per_shopper": 1, "checkout_url": "", "gate_multiple": 5}');
INSERT INTO public.changes (id, at, who, action, subject, before, after) OVERRIDING SYSTEM VALUE VALUES (2, '2027-01-04 14:25:21.588163+00', 'admin', 'rules.set', 'rules', '{"mode": "normal", "limits": [{"key": "shopper", "per": "1s", "name": "shopper", "rate": 20, "burst": 100, "route": "all", "scope": "process", "algorithm": "token_bucket"}, {"key": "shopper", "per": "1s", "name": "captcha", "rate": 1, "burst": 10, "route": "captcha", "scope": "process", "algorithm": "token_bucket"}], "message": "", "max_line": 2000000, "max_queue": 20000, "drain_rate": 1000, "max_backlog": 1000000, "drain_paused": false, "low_priority": [], "archive_after": "168h", "audio_enabled": true, "database_pool": 8, "expiry_paused": false, "max_in_flight": 20000, "limits_enabled": true, "max_connections": 100000, "streams_enabled": true, "estimates_enabled": true}', '{"mode": "normal", "limits": [{"key": "shopper", "per": "1s", "name": "shopper", "rate": 20, "burst": 100, "route": "all", "scope": "process", "algorithm": "token_bucket"}, {"key": "shopper", "per": "1s", "name": "captcha", "rate": 1, "burst": 10, "route": "captcha", "scope": "process", "algorithm": "token_bucket"}], "message": "", "max_line": 2000000, "max_queue": 20000, "drain_rate": 500, "max_backlog": 1000000, "drain_paused": false, "low_priority": ["widget"], "archive_after": "168h", "audio_enabled": true, "database_pool": 8, "expiry_paused": true, "max_in_flight": 20000, "limits_enabled": true, "max_connections": 100000, "streams_enabled": true, "estimates_enabled": true}');
INSERT INTO public.changes (id, at, who, action, subject, before, after) OVERRIDING SYSTEM VALUE VALUES (3, '2027-01-04 14:25:21.596619+00', 'admin', 'sale.create', 'drop', 'null', '{"id": "drop", "uid": 4157390444335117, "test": false, "color": "#112233", "price": 12900, "stock": 45, "title": "Läufer 跑鞋", "paused": false, "per_ip": 100, "captcha": "none", "ends_at": "2999-01-01T00:00:00Z", "archived": false, "currency": "EUR", "logo_url": "https://shop.example/logo.svg", "requires": {"tier": "gold"}, "variants": {"red": 40, "blue": 5}, "admission": "first_come", "login_url": "https://shop.example/login", "starts_at": "2027-01-04T14:25:21Z", "token_ttl": "2m", "pay_within": "1h", "per_device": 4, "per_shopper": 2, "checkout_url": "https://shop.example/pay", "gate_multiple": 5}');
INSERT INTO public.changes (id, at, who, action, subject, before, after) OVERRIDING SYSTEM VALUE VALUES (4, '2027-01-04 14:25:21.603007+00', 'admin', 'webhook.add', 'wh_ijjmntzog4oh', 'null', '{"id": "wh_ijjmntzog4oh", "url": "http://127.0.0.1:44537/hook", "rate": 100, "types": ["order.paid"], "attempts": 1, "created_at": "2027-01-04T14:25:21.603007Z"}');
INSERT INTO public.changes (id, at, who, action, subject, before, after) OVERRIDING SYSTEM VALUE VALUES (5, '2027-01-04 14:25:21.669513+00', 'admin', 'order.paid', '01a2e117-2ad4-7c05-ace8-8a232a943126', '{"pay_by": "2027-01-04T15:25:21.627332Z", "status": "confirmed"}', '{"status": "paid"}');
INSERT INTO public.changes (id, at, who, action, subject, before, after) OVERRIDING SYSTEM VALUE VALUES (6, '2027-01-04 14:25:21.726545+00', 'admin', 'order.cancelled', '01a2e117-2b14-780b-8c51-d001e312cc3f', '{"pay_by": "2027-01-04T15:25:21.689653Z", "status": "confirmed"}', '{"status": "cancelled"}');
INSERT INTO public.changes (id, at, who, action, subject, before, after) OVERRIDING SYSTEM VALUE VALUES (7, '2027-01-04 14:25:21.772868+00', 'admin', 'shopper.erase', 'erased-7ptjwaezakwqti5kuone7hpza3', 'null', '{"orders": 1, "stand_in": "erased-7ptjwaezakwqti5kuone7hpza3"}');
INSERT INTO public.changes (id, at, who, action, subject, before, after) OVERRIDING SYSTEM VALUE VALUES (8, '2027-01-04 14:25:21.981736+00', 'admin', 'failed.discard', '', '{"ids": ["01a2e117-2c2d-7c84-beaf-efd8299f1bdd"]}', '{"done": 1, "next": null, "unreadable": 0}');
INSERT INTO public.changes (id, at, who, action, subject, before, after) OVERRIDING SYSTEM VALUE VALUES (9, '2027-01-04 14:25:22.042863+00', 'admin', 'rules.set', 'rules', '{"mode": "normal", "limits": [{"key": "shopper", "per": "1s", "name": "shopper", "rate": 20, "burst": 100, "route": "all", "scope": "process", "algorithm": "token_bucket"}, {"key": "shopper", "per": "1s", "name": "captcha", "rate": 1, "burst": 10, "route": "captcha", "scope": "process", "algorithm": "token_bucket"}], "message": "", "max_line": 2000000, "max_queue": 20000, "drain_rate": 500, "max_backlog": 1000000, "drain_paused": false, "low_priority": ["widget"], "archive_after": "168h", "audio_enabled": true, "database_pool": 8, "expiry_paused": true, "max_in_flight": 20000, "limits_enabled": true, "max_connections": 100000, "streams_enabled": true, "estimates_enabled": true}', '{"mode": "normal", "limits": [{"key": "shopper", "per": "1s", "name": "shopper", "rate": 20, "burst": 100, "route": "all", "scope": "process", "algorithm": "token_bucket"}, {"key": "shopper", "per": "1s", "name": "captcha", "rate": 1, "burst": 10, "route": "captcha", "scope": "process", "algorithm": "token_bucket"}, {"key": "shopper", "per": "24h", "name": "me", "rate": 100, "burst": 100, "route": "me", "scope": "fleet", "algorithm": "token_bucket"}], "message": "", "max_line": 2000000, "max_queue": 20000, "drain_rate": 500, "max_backlog": 1000000, "drain_paused": false, "low_priority": ["widget"], "archive_after": "168h", "audio_enabled": true, "database_pool": 8, "expiry_paused": true, "max_in_flight": 20000, "limits_enabled": true, "max_connections": 100000, "streams_enabled": true, "estimates_enabled": true}');
INSERT INTO public.changes (id, at, who, action, subject, before, after) OVERRIDING SYSTEM VALUE VALUES (10, '2027-01-04 14:25:22.048299+00', 'admin', 'block.add', 'shopper', 'null', '{"kind": "shopper", "value": "mallory", "reason": "resells", "expires_at": "2999-01-01T00:00:00Z"}');
INSERT INTO public.changes (id, at, who, action, subject, before, after) OVERRIDING SYSTEM VALUE VALUES (11, '2027-01-04 14:25:22.053305+00', 'admin', 'sale.create', 'guarded', 'null', '{"id": "guarded", "uid": 3026131274028084, "test": false, "color": "", "price": 0, "stock": 1, "title": "", "paused": false, "per_ip": 0, "captcha": "pow", "ends_at": null, "archived": false, "currency": "", "logo_url": "", "admission": "first_come", "login_url": "", "starts_at": "2027-01-04T14:25:22Z", "token_ttl": "2m", "pay_within": "0s", "per_device": 0, "per_shopper": 1, "checkout_url": "", "gate_multiple": 5}');
INSERT INTO public.changes (id, at, who, action, subject, before, after) OVERRIDING SYSTEM VALUE VALUES (12, '2027-01-04 14:25:22.071424+00', 'admin', 'sale.create', 'fair', 'null', '{"id": "fair", "uid": 4161647845272750, "test": false, "color": "", "price": 0, "stock": 1, "title": "", "paused": false, "per_ip": 0, "captcha": "none", "ends_at": null, "archived": false, "currency": "", "logo_url": "", "admission": "fair", "login_url": "", "starts_at": "2027-01-04T14:25:22Z", "token_ttl": "2m", "pay_within": "0s", "per_device": 0, "per_shopper": 1, "checkout_url": "", "gate_multiple": 5}');
INSERT INTO public.changes (id, at, who, action, subject, before, after) OVERRIDING SYSTEM VALUE VALUES (13, '2027-01-04 14:25:22.090845+00', 'admin', 'sale.update', 'fair', '{"id": "fair", "uid": 4161647845272750, "test": false, "color": "", "price": 0, "stock": 1, "title": "", "paused": false, "per_ip": 0, "captcha": "none", "ends_at": null, "archived": false, "currency": "", "logo_url": "", "admission": "fair", "login_url": "", "starts_at": "2027-01-04T14:25:22Z", "token_ttl": "2m", "pay_within": "0s", "per_device": 0, "per_shopper": 1, "checkout_url": "", "gate_multiple": 5}', '{"id": "fair", "uid": 4161647845272750, "test": false, "color": "", "price": 0, "stock": 2, "title": "", "paused": false, "per_ip": 0, "captcha": "none", "ends_at": null, "archived": false, "currency": "", "logo_url": "", "admission": "fair", "login_url": "", "starts_at": "2027-01-04T14:25:22Z", "token_ttl": "2m", "pay_within": "0s", "per_device": 0, "per_shopper": 1, "checkout_url": "", "gate_multiple": 5}');
INSERT INTO public.changes (id, at, who, action, subject, before, after) OVERRIDING SYSTEM VALUE VALUES (14, '2027-01-04 14:25:22.297117+00', 'admin', 'sale.update', 'fair', '{"id": "fair", "uid": 4161647845272750, "test": false, "color": "", "price": 0, "stock": 2, "title": "", "paused": false, "per_ip": 0, "captcha": "none", "ends_at": null, "archived": false, "currency": "", "logo_url": "", "admission": "fair", "login_url": "", "starts_at": "2027-01-04T14:25:22Z", "token_ttl": "2m", "pay_within": "0s", "per_device": 0, "per_shopper": 1, "checkout_url": "", "gate_multiple": 5}', '{"id": "fair", "uid": 4161647845272750, "test": false, "color": "", "price": 0, "stock": 2, "title": "", "paused": true, "per_ip": 0, "captcha": "none", "ends_at": null, "archived": false, "currency": "", "logo_url": "", "admission": "fair", "login_url": "", "starts_at": "2027-01-04T14:25:22Z", "token_ttl": "2m", "pay_within": "0s", "per_device": 0, "per_shopper": 1, "checkout_url": "", "gate_multiple": 5}');
INSERT INTO public.changes (id, at, who, action, subject, before, after) OVERRIDING SYSTEM VALUE VALUES (15, '2027-01-04 14:25:24.867937+00', 'admin', 'order.extended', '01a2e117-2b48-7698-b13c-f56d95979a0f', '{"pay_by": "2027-01-04T15:25:21.739601Z", "status": "confirmed"}', '{"pay_by": "2027-01-04T16:25:24Z", "status": "confirmed"}');
INSERT INTO public.control (only_row, revision, rules) VALUES (true, 11, '{"mode": "normal", "limits": [{"key": "shopper", "per": "1s", "name": "shopper", "rate": 20, "burst": 100, "route": "all", "scope": "process", "algorithm": "token_bucket"}, {"key": "shopper", "per": "1s", "name": "captcha", "rate": 1, "burst": 10, "route": "captcha", "scope": "process", "algorithm": "token_bucket"}, {"key": "shopper", "per": "24h", "name": "me", "rate": 100, "burst": 100, "route": "me", "scope": "fleet", "algorithm": "token_bucket"}], "message": "", "max_line": 2000000, "max_queue": 20000, "drain_rate": 500, "max_backlog": 1000000, "drain_paused": false, "low_priority": ["widget"], "archive_after": "168h", "audio_enabled": true, "database_pool": 8, "expiry_paused": true, "max_in_flight": 20000, "limits_enabled": true, "max_connections": 100000, "streams_enabled": true, "estimates_enabled": true}');
INSERT INTO public.deliveries (webhook_id, id, order_id, event, attempts, error, first_at, last_at, next_at) VALUES ('wh_ijjmntzog4oh', 'evt_01a2e117-2ad4-7c05-ace8-8a232a943126_3', '01a2e117-2ad4-7c05-ace8-8a232a943126', '{"sale": "drop", "change": "paid", "pay_by": "2027-01-04T15:25:21.672772Z", "status": "paid", "ticket": "AA7FH-SgkA0BouEXKtR8BazoiiMqlDEmrC36yscidscrOZHw", "variant": "red", "version": 3, "currency": "EUR", "order_id": "01a2e117-2ad4-7c05-ace8-8a232a943126", "quantity": 2, "sale_uid": 4157390444335117, "changed_at": "2027-01-04T14:25:21.672772Z", "shopper_id": "", "unit_price": 12900, "accepted_at": "2027-01-04T14:25:21.621Z"}', 1, 'answered 400', '2027-01-04 14:25:21.914831+00', '2027-01-04 14:25:21.914831+00', NULL);
INSERT INTO public.drain_clock (only_row, next_at) VALUES (true, '2027-01-04 14:25:21.970793+00');
INSERT INTO public.expiry_pauses (began_at, ended_at, repaid) VALUES ('2027-01-04 14:25:21.59202+00', NULL, false);
INSERT INTO public.leases (job, holder, until) VALUES ('repair', 'consumer-vm-t72kf', '2027-01-04 14:25:25.105199+00');
INSERT INTO public.leases (job, holder, until) VALUES ('lost time', 'consumer-vm-t72kf', '2027-01-04 14:25:25.105893+00');
INSERT INTO public.leases (job, holder, until) VALUES ('expiry', 'consumer-vm-t72kf', '2027-01-04 14:25:25.108028+00');
INSERT INTO public.leases (job, holder, until) VALUES ('webhooks', 'notifier-vm-x3l6k', '2027-01-04 14:25:27.659407+00');
INSERT INTO public.orders (id, sale_id, variant, shopper_id, quantity, unit_price, currency, status, created_at, pay_by, payment_ref, version, change, changed_at, accepted_at, sale_uid, ticket, device_hash, address_hash) VALUES ('01a2e117-25c6-7294-97fb-deb48e9a798d', 'brief', '', 'late', 1, 0, '', 'expired', '2027-01-04 14:25:20.335657+00', '2027-01-04 14:25:21.335657+00', '', 3, 'expired', '2027-01-04 14:25:21.530387+00', '2027-01-04 14:25:20.328+00', 2642409517503284, 'AAljQeikUzQBouEXJcZylJf73rSOmnmNHEzsC9me5h3ri7ZT', '', '');
INSERT INTO public.orders (id, sale_id, variant, shopper_id, quantity, unit_price, currency, status, created_at, pay_by, payment_ref, version, change, changed_at, accepted_at, sale_uid, ticket, device_hash, address_hash) VALUES ('01a2e117-2ad4-7c05-ace8-8a232a943126', 'drop', 'red', 'ann', 2, 12900, 'EUR', 'paid', '2027-01-04 14:25:21.627332+00', '2027-01-04 15:25:21.672772+00', 'pi_1', 3, 'paid', '2027-01-04 14:25:21.672772+00', '2027-01-04 14:25:21.621+00', 4157390444335117, 'AA7FH-SgkA0BouEXKtR8BazoiiMqlDEmrC36yscidscrOZHw', 'tr7ykvOGplhdw0hq', 'mRek0rqu0a9DA4Vx');
INSERT INTO public.orders (id, sale_id, variant, shopper_id, quantity, unit_price, currency, status, created_at, pay_by, payment_ref, version, change, changed_at, accepted_at, sale_uid, ticket, device_hash, address_hash) VALUES ('01a2e117-2b14-780b-8c51-d001e312cc3f', 'drop', 'red', 'bob', 2, 12900, 'EUR', 'cancelled', '2027-01-04 14:25:21.689653+00', '2027-01-04 15:25:21.727842+00', '', 3, 'cancelled', '2027-01-04 14:25:21.727842+00', '2027-01-04 14:25:21.686+00', 4157390444335117, 'AA7FH-SgkA0BouEXKxR4C4xR0AHjEsw_B7oKmq5XTCqqrPpq', 'bvo5CXevyU8PKFZA', 'mRek0rqu0a9DA4Vx');
INSERT INTO public.orders (id, sale_id, variant, shopper_id, quantity, unit_price, currency, status, created_at, pay_by, payment_ref, version, change, changed_at, accepted_at, sale_uid, ticket, device_hash, address_hash) VALUES ('01a2e117-2b55-7351-89a1-97010a5fed09', 'drop', 'red', 'erased-7ptjwaezakwqti5kuone7hpza3', 2, 12900, 'EUR', 'confirmed', '2027-01-04 14:25:21.751924+00', '2027-01-04 15:25:21.766309+00', '', 3, 'erased', '2027-01-04 14:25:21.766309+00', '2027-01-04 14:25:21.749+00', 4157390444335117, 'AA7FH-SgkA0BouEXK1VzUYmhlwEKX-0JN4I9nAhSWJp_Ihuh', '', '');
INSERT INTO public.orders (id, sale_id, variant, shopper_id, quantity, unit_price, currency, status, created_at, pay_by, payment_ref, version, change, changed_at, accepted_at, sale_uid, ticket, device_hash, address_hash) VALUES ('01a2e117-2b48-7698-b13c-f56d95979a0f', 'drop', 'red', '购物者', 2, 12900, 'EUR', 'confirmed', '2027-01-04 14:25:21.739601+00', '2027-01-04 16:25:24+00', '', 3, 'extended', '2027-01-04 14:25:24.870033+00', '2027-01-04 14:25:21.737+00', 4157390444335117, 'AA7FH-SgkA0BouEXK0h2mLE89W2Vl5oPDLz2hMaomdh8yJPO', '2SFrorNUNYMyi_Lh', 'mRek0rqu0a9DA4Vx');
INSERT INTO public.outbox (id, topic, messages, created_at) OVERRIDING SYSTEM VALUE VALUES (13, 'events', '\xea03f08e7b22666f726d6174223a312c226f726465725f6964223a2230316132653131372d326234382d373639382d623133632d663536643935393739613066222c227469636b6574223a2241413746482d53676b4130426f7545584b3068326d4c4538395732566c356f50444c7a32684d616f6d646838794a504f222c2273616c65223a2264726f70222c2273616c655f75017cf04f343135373339303434343333353131372c2276617269616e74223a22726564222c227175616e74697479223a322c22756e69745f7072696365223a31323930302c2263757272656e6379223a22455552016b0c686f707011dbcce8b4ade789a9e88085222c226465766963655f68617368223a22325346726f724e554e594d79695f4c68222c226164647265737311226c6d52656b307271753061394441345678222c2261636365707465645f2145ac22323032372d30312d30345431343a32353a32312e3733375a222c22737461747573223a22636f6e6669726d05cb6876657273696f6e223a332c226368616e6765223a22657874656e6405200914625d0040342e3837303033335a222c227061795f6201f42e840024363a32353a32345a227d', '2027-01-04 14:25:24.872558+00');
INSERT INTO public.processes (name, report, seen_at) VALUES ('ingest-vm-jgqie', '{"name": "ingest-vm-jgqie", "figures": {"blocks": 1, "revision": 11, "shed_in_flight": 1, "requests_total code=ok route=orders": 8, "requests_total code=ok route=tokens": 13, "requests_total code=ok route=captcha": 1, "requests_total code=ok route=tickets": 55, "requests_total code=captcha_failed route=tokens": 1}, "service": "ingest", "version": "(devel)", "breakers": {"kafka": "closed", "redis": "closed", "postgres": "closed"}, "started_at": "2027-01-04T14:25:20.266399697Z"}', '2027-01-04 14:25:24.268247+00');
INSERT INTO public.processes (name, report, seen_at) VALUES ('admin-vm-dc5tq', '{"name": "admin-vm-dc5tq", "figures": {"revision": 11}, "service": "admin", "version": "(devel)", "breakers": {"kafka": "closed", "redis": "closed", "postgres": "closed"}, "started_at": "2027-01-04T14:25:24.978144442Z"}', '2027-01-04 14:25:24.990772+00');
INSERT INTO public.processes (name, report, seen_at) VALUES ('ingest-vm-o2viw', '{"name": "ingest-vm-o2viw", "figures": {"revision": 11}, "service": "ingest", "version": "(devel)", "breakers": {"kafka": "closed", "redis": "closed", "postgres": "closed"}, "started_at": "2027-01-04T14:25:25.017731514Z"}', '2027-01-04 14:25:25.028543+00');
INSERT INTO public.processes (name, report, seen_at) VALUES ('consumer-vm-t72kf', '{"name": "consumer-vm-t72kf", "figures": {"revision": 5, "drain_rate": 500, "partitions": 12, "max_backlog": 1000000, "drained_total status=failed": 3, "deadlines_total change=expired": 1, "drained_total status=confirmed": 5}, "service": "consumer", "version": "(devel)", "breakers": {"kafka": "closed", "redis": "closed", "postgres": "closed"}, "started_at": "2027-01-04T14:25:20.105332916Z"}', '2027-01-04 14:25:22.107668+00');
INSERT INTO public.processes (name, report, seen_at) VALUES ('notifier-vm-x3l6k', '{"name": "notifier-vm-x3l6k", "figures": {"revision": 11, "alarms_total": 1, "events_applied_total": 11, "webhook_lag webhook=wh_ijjmntzog4oh": 4, "webhook_gave_up webhook=wh_ijjmntzog4oh": 1, "webhook_oldest_seconds webhook=wh_ijjmntzog4oh": 0.191503495, "webhook_attempts_total result=gave_up webhook=wh_ijjmntzog4oh": 1}, "service": "notifier", "version": "(devel)", "breakers": {"kafka": "closed", "redis": "closed", "postgres": "closed"}, "started_at": "2027-01-04T14:25:20.158354163Z"}', '2027-01-04 14:25:24.159615+00');
INSERT INTO public.processes (name, report, seen_at) VALUES ('admin-vm-uoilt', '{"name": "admin-vm-uoilt", "figures": {"revision": 11, "requests_total code=ok route=admin": 23}, "service": "admin", "version": "(devel)", "breakers": {"kafka": "closed", "redis": "closed", "postgres": "closed"}, "started_at": "2027-01-04T14:25:20.221362044Z"}', '2027-01-04 14:25:24.222072+00');
INSERT INTO public.sales (uid, id, terms, salt, opened, archived, deleted, swept, revision, created_at) VALUES (2642409517503284, 'brief', '{"test": false, "color": "", "price": 0, "stock": 1, "title": "", "paused": false, "per_ip": 0, "captcha": "none", "ends_at": null, "currency": "", "logo_url": "", "admission": "first_come", "login_url": "", "starts_at": "2027-01-04T14:25:20Z", "token_ttl": "2m", "pay_within": "1s", "per_device": 0, "per_shopper": 1, "checkout_url": "", "gate_multiple": 5}', '\xe94dd5f5f4c2b7ca58e8f0dee5987833ffc9c4067c9c909cbde785a6e3304d84', false, false, false, false, 2, '2027-01-04 14:25:20.302814+00');
INSERT INTO public.sales (uid, id, terms, salt, opened, archived, deleted, swept, revision, created_at) VALUES (4157390444335117, 'drop', '{"test": false, "color": "#112233", "price": 12900, "stock": 45, "title": "Läufer 跑鞋", "paused": false, "per_ip": 100, "captcha": "none", "ends_at": "2999-01-01T00:00:00Z", "currency": "EUR", "logo_url": "https://shop.example/logo.svg", "requires": {"tier": "gold"}, "variants": {"red": 40, "blue": 5}, "admission": "first_come", "login_url": "https://shop.example/login", "starts_at": "2027-01-04T14:25:21Z", "token_ttl": "2m", "pay_within": "1h", "per_device": 4, "per_shopper": 2, "checkout_url": "https://shop.example/pay", "gate_multiple": 5}', '\x7417e4853a6c3df6b274c96b2c226ec2000cc1f447ffeb8c0fb390c892661c30', false, false, false, false, 4, '2027-01-04 14:25:21.596619+00');
INSERT INTO public.sales (uid, id, terms, salt, opened, archived, deleted, swept, revision, created_at) VALUES (3026131274028084, 'guarded', '{"test": false, "color": "", "price": 0, "stock": 1, "title": "", "paused": false, "per_ip": 0, "captcha": "pow", "ends_at": null, "currency": "", "logo_url": "", "admission": "first_come", "login_url": "", "starts_at": "2027-01-04T14:25:22Z", "token_ttl": "2m", "pay_within": "0s", "per_device": 0, "per_shopper": 1, "checkout_url": "", "gate_multiple": 5}', '\x88ef95cca5fb654c31cd83d4fb750e346b3234e289e3ca10c0c1a72176604c9b', false, false, false, false, 8, '2027-01-04 14:25:22.053305+00');
INSERT INTO public.sales (uid, id, terms, salt, opened, archived, deleted, swept, revision, created_at) VALUES (4161647845272750, 'fair', '{"test": false, "color": "", "price": 0, "stock": 2, "title": "", "paused": true, "per_ip": 0, "captcha": "none", "ends_at": null, "currency": "", "logo_url": "", "admission": "fair", "login_url": "", "starts_at": "2027-01-04T14:25:22Z", "token_ttl": "2m", "pay_within": "0s", "per_device": 0, "per_shopper": 1, "checkout_url": "", "gate_multiple": 5}', '\xf9cce56f1a0cb0e11d7246508f07b597a8d000107ce0506e5aa26df120f74bbf', true, false, false, false, 11, '2027-01-04 14:25:22.071424+00');
INSERT INTO public.sluice_migrations (id, version_id, is_applied, tstamp) VALUES (1, 0, true, '2027-01-04 14:25:19.995975');
INSERT INTO public.sluice_migrations (id, version_id, is_applied, tstamp) VALUES (2, 1, true, '2027-01-04 14:25:20.0009');
INSERT INTO public.sluice_migrations (id, version_id, is_applied, tstamp) VALUES (3, 2, true, '2027-01-04 14:25:20.012571');
INSERT INTO public.sluice_migrations (id, version_id, is_applied, tstamp) VALUES (4, 3, true, '2027-01-04 14:25:20.027591');
INSERT INTO public.sluice_migrations (id, version_id, is_applied, tstamp) VALUES (5, 4, true, '2027-01-04 14:25:20.040672');
INSERT INTO public.sluice_migrations (id, version_id, is_applied, tstamp) VALUES (6, 5, true, '2027-01-04 14:25:20.044838');
INSERT INTO public.sluice_migrations (id, version_id, is_applied, tstamp) VALUES (7, 6, true, '2027-01-04 14:25:20.0519');
INSERT INTO public.stock (sale_uid, variant, units, sold) VALUES (2642409517503284, '', 1, 0);
INSERT INTO public.stock (sale_uid, variant, units, sold) VALUES (4157390444335117, 'blue', 5, 0);
INSERT INTO public.stock (sale_uid, variant, units, sold) VALUES (4157390444335117, 'red', 40, 6);
INSERT INTO public.stock (sale_uid, variant, units, sold) VALUES (3026131274028084, '', 1, 0);
INSERT INTO public.stock (sale_uid, variant, units, sold) VALUES (4161647845272750, '', 2, 0);
INSERT INTO public.unfilled (id, sale_id, variant, shopper_id, quantity, unit_price, currency, status, reason, version, changed_at, accepted_at, sale_uid, ticket, device_hash, address_hash, error, attempts, raw) VALUES ('01a2e117-2c2d-7c84-beaf-efd8299f1bdd', 'drop', 'red', 'suspect-1', 2, 12900, 'EUR', 'rejected', 'discarded', 3, '2027-01-04 14:25:21.983642+00', '2027-01-04 14:25:21.967+00', 4157390444335117, 'AA7FH-SgkA0BouEXLC18hL6v79gpnxvdPcEa4eFVD5UAiM1u', 'ikkwo6l4MVwIbMkd', 'mRek0rqu0a9DA4Vx', 'new row for relation "orders" violates check constraint "no_suspects"', 1, '\x');
INSERT INTO public.unfilled (id, sale_id, variant, shopper_id, quantity, unit_price, currency, status, reason, version, changed_at, accepted_at, sale_uid, ticket, device_hash, address_hash, error, attempts, raw) VALUES ('01a2e117-2c42-7f12-a8d4-b929c4ef5283', 'drop', 'red', 'suspect-2', 2, 12900, 'EUR', 'failed', '', 2, '2027-01-04 14:25:21.989672+00', '2027-01-04 14:25:21.987+00', 4157390444335117, 'AA7FH-SgkA0BouEXLEJ_EqjUuSnE71KDUdchWz-g_eYSgOw-', '-hjvz1oJKqbn-O-Q', 'mRek0rqu0a9DA4Vx', 'new row for relation "orders" violates check constraint "no_suspects"', 1, '\x7b22666f726d6174223a312c226f726465725f6964223a2230316132653131372d326334322d376631322d613864342d623932396334656635323833222c227469636b6574223a2241413746482d53676b4130426f7545584c454a5f45716a5575536e4537314b4455646368577a2d675f655953674f772d222c2273616c65223a2264726f70222c2273616c655f756964223a343135373339303434343333353131372c2276617269616e74223a22726564222c227175616e74697479223a322c22756e69745f7072696365223a31323930302c2263757272656e6379223a22455552222c2273686f707065725f6964223a22737573706563742d32222c226465766963655f68617368223a222d686a767a316f4a4b71626e2d4f2d51222c22616464726573735f68617368223a226d52656b307271753061394441345678222c2261636365707465645f6174223a22323032372d30312d30345431343a32353a32312e3938375a227d');
INSERT INTO public.unfilled (id, sale_id, variant, shopper_id, quantity, unit_price, currency, status, reason, version, changed_at, accepted_at, sale_uid, ticket, device_hash, address_hash, error, attempts, raw) VALUES ('6fc4beec-7447-5c86-8249-3cec0a683219', '', '', '', 0, 0, '', 'failed', '', 2, '2027-01-04 14:25:22.005359+00', '2027-01-04 14:25:22.005359+00', 0, '', '', '', 'not a Sluice message: invalid character ''o'' in literal null (expecting ''u'')', 1, '\x6e6f742061206d657373616765');
INSERT INTO public.webhooks (id, url, address, secret, rate, types, attempts, created_at, offsets, breaker_open, quiet_until) VALUES ('wh_ijjmntzog4oh', 'http://127.0.0.1:44537/hook', 'http://127.0.0.1:44537/hook', 'whsec_KdpP+tp942avul/ANVekCgAG/o854hUrHK/QNM+NAkU=', 100, '{order.paid}', 1, '2027-01-04 14:25:21.603007+00', '{0,0,0,0,1,1,2,3,2,2,1,1}', false, '2027-01-04 14:25:22.164654+00');
SELECT pg_catalog.setval('public.block_batch', 1, true);
SELECT pg_catalog.setval('public.changes_id_seq', 15, true);
SELECT pg_catalog.setval('public.outbox_id_seq', 13, true);
SELECT pg_catalog.setval('public.sluice_migrations_id_seq', 7, true);
ALTER TABLE ONLY public.alarms
    ADD CONSTRAINT alarms_pkey PRIMARY KEY (message);
ALTER TABLE ONLY public.block_revisions
    ADD CONSTRAINT block_revisions_pkey PRIMARY KEY (revision);
ALTER TABLE ONLY public.blocks
    ADD CONSTRAINT blocks_pkey PRIMARY KEY (kind, value);
ALTER TABLE ONLY public.changes
    ADD CONSTRAINT changes_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.control
    ADD CONSTRAINT control_pkey PRIMARY KEY (only_row);
ALTER TABLE ONLY public.deliveries
    ADD CONSTRAINT deliveries_pkey PRIMARY KEY (webhook_id, id);
ALTER TABLE ONLY public.drain_clock
    ADD CONSTRAINT drain_clock_pkey PRIMARY KEY (only_row);
ALTER TABLE ONLY public.expiry_pauses
    ADD CONSTRAINT expiry_pauses_pkey PRIMARY KEY (began_at);
ALTER TABLE ONLY public.leases
    ADD CONSTRAINT leases_pkey PRIMARY KEY (job);
ALTER TABLE ONLY public.orders
    ADD CONSTRAINT orders_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.outbox
    ADD CONSTRAINT outbox_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.processes
    ADD CONSTRAINT processes_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.sales
    ADD CONSTRAINT sales_pkey PRIMARY KEY (uid);
ALTER TABLE ONLY public.sluice_migrations
    ADD CONSTRAINT sluice_migrations_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.stock
    ADD CONSTRAINT stock_pkey PRIMARY KEY (sale_uid, variant);
ALTER TABLE ONLY public.unfilled
    ADD CONSTRAINT unfilled_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.webhooks
    ADD CONSTRAINT webhooks_pkey PRIMARY KEY (id);
CREATE INDEX blocks_by_batch ON public.blocks USING btree (batch);
CREATE INDEX blocks_expiring ON public.blocks USING btree (expires_at) WHERE ((expires_at IS NOT NULL) AND (removed_at IS NULL));
CREATE INDEX blocks_removed ON public.blocks USING btree (removed_at) WHERE (removed_at IS NOT NULL);
CREATE INDEX deliveries_by_turn ON public.deliveries USING btree (webhook_id, next_at);
CREATE INDEX orders_by_address ON public.orders USING btree (address_hash) WHERE (address_hash <> ''::text);
CREATE INDEX orders_by_deadline ON public.orders USING btree (pay_by) WHERE ((status = 'confirmed'::text) AND (pay_by IS NOT NULL));
CREATE INDEX orders_by_device ON public.orders USING btree (device_hash) WHERE (device_hash <> ''::text);
CREATE INDEX orders_by_shopper ON public.orders USING btree (sale_id, shopper_id);
CREATE UNIQUE INDEX sales_by_id ON public.sales USING btree (id) WHERE (NOT deleted);
CREATE INDEX unfilled_by_shopper ON public.unfilled USING btree (sale_id, shopper_id);
CREATE INDEX unfilled_failed ON public.unfilled USING btree (id) WHERE (reason = ''::text);
CREATE TRIGGER count_inserts AFTER INSERT ON public.orders REFERENCING NEW TABLE AS new_rows FOR EACH STATEMENT EXECUTE FUNCTION public.count_orders();
CREATE TRIGGER count_updates AFTER UPDATE ON public.orders REFERENCING OLD TABLE AS old_rows NEW TABLE AS new_rows FOR EACH STATEMENT EXECUTE FUNCTION public.count_orders();
CREATE TRIGGER note_expiry_pause AFTER UPDATE OF rules ON public.control FOR EACH ROW WHEN (((old.rules -> 'expiry_paused'::text) IS DISTINCT FROM (new.rules -> 'expiry_paused'::text))) EXECUTE FUNCTION public.note_expiry_pause();
ALTER TABLE ONLY public.deliveries
    ADD CONSTRAINT deliveries_webhook_id_fkey FOREIGN KEY (webhook_id) REFERENCES public.webhooks(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.stock
    ADD CONSTRAINT stock_sale_uid_fkey FOREIGN KEY (sale_uid) REFERENCES public.sales(uid);
