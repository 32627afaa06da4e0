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
CREATE FUNCTION public.take_turn() RETURNS integer
    LANGUAGE plpgsql
    AS $$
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
);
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
INSERT INTO public.alarms (message, at) VALUES ('Something else writes to the events topic. Skipped offset 2 of partition 7: not a Sluice message: invalid character ''o'' in literal null (expecting ''u'')', '2027-01-04 13:28:55.571969+00');
INSERT INTO public.block_revisions (revision, batch, at) VALUES (7, 1, '2027-01-04 13:28:55.689217+00');
INSERT INTO public.blocks (kind, value, reason, expires_at, removed_at, batch) VALUES ('shopper', 'mallory', 'resells', '2999-01-01 00:00:00+00', NULL, 1);
INSERT INTO public.changes (id, at, who, action, subject, before, after) OVERRIDING SYSTEM VALUE VALUES (1, '2027-01-04 13:28:53.73625+00', 'admin', 'sale.create', 'brief', 'null', '{"id": "brief", "uid": 2433485255642585, "test": false, "color": "", "price": 0, "stock": 1, "title": "", "paused": false, "per_ip": 0, "captcha": "none", "ends_at": null, "archived": false, "currency": "", "logo_url": "", "admission": "first_come", "login_url": "", "starts_at": "2027-01-04T13:28:53Z", "token_ttl": "2m", "pay_within": "1s", "per_device": 0, "per_shopper": 1, "checkout_url": "", "gate_multiple": 5}');
INSERT INTO public.changes (id, at, who, action, subject, before, after) OVERRIDING SYSTEM VALUE VALUES (2, '2027-01-04 13:28:54.933193+00', 'admin', 'rules.set', 'rules', '{"mode": "normal", "limits": [{"key": "shopper", "per": "1s", "name": "shopper", "rate": 20, "burst": 100, "route": "all", "scope": "process", "algorithm": "token_bucket"}, {"key": "shopper", "per": "1s", "name": "captcha", "rate": 1, "burst": 10, "route": "captcha", "scope": "process", "algorithm": "token_bucket"}], "message": "", "max_line": 2000000, "max_queue": 20000, "drain_rate": 1000, "max_backlog": 1000000, "drain_paused": false, "low_priority": [], "archive_after": "168h", "audio_enabled": true, "database_pool": 8, "expiry_paused": false, "max_in_flight": 20000, "limits_enabled": true, "max_connections": 100000, "streams_enabled": true, "estimates_enabled": true}', '{"mode": "normal", "limits": [{"key": "shopper", "per": "1s", "name": "shopper", "rate": 20, "burst": 100, "route": "all", "scope": "process", "algorithm": "token_bucket"}, {"key": "shopper", "per": "1s", "name": "captcha", "rate": 1, "burst": 10, "route": "captcha", "scope": "process", "algorithm": "token_bucket"}], "message": "", "max_line": 2000000, "max_queue": 20000, "drain_rate": 500, "max_backlog": 1000000, "drain_paused": false, "low_priority": ["widget"], "archive_after": "168h", "audio_enabled": true, "database_pool": 8, "expiry_paused": true, "max_in_flight": 20000, "limits_enabled": true, "max_connections": 100000, "streams_enabled": true, "estimates_enabled": true}');
INSERT INTO public.changes (id, at, who, action, subject, before, after) OVERRIDING SYSTEM VALUE VALUES (3, '2027-01-04 13:28:54.945695+00', 'admin', 'sale.create', 'drop', 'null', '{"id": "drop", "uid": 1791986825266992, "test": false, "color": "#112233", "price": 12900, "stock": 45, "title": "Läufer 跑鞋", "paused": false, "per_ip": 100, "captcha": "none", "ends_at": "2999-01-01T00:00:00Z", "archived": false, "currency": "EUR", "logo_url": "https://shop.example/logo.svg", "requires": {"tier": "gold"}, "variants": {"red": 40, "blue": 5}, "admission": "first_come", "login_url": "https://shop.example/login", "starts_at": "2027-01-04T13:28:54Z", "token_ttl": "2m", "pay_within": "1h", "per_device": 4, "per_shopper": 2, "checkout_url": "https://shop.example/pay", "gate_multiple": 5}');
INSERT INTO public.changes (id, at, who, action, subject, before, after) OVERRIDING SYSTEM VALUE VALUES (4, '2027-01-04 13:28:54.957333+00', 'admin', 'webhook.add', 'wh_rucwvm6gnpqt', 'null', '{"id": "wh_rucwvm6gnpqt", "url": "http://127.0.0.1:44559/hook", "rate": 100, "types": ["order.paid"], "attempts": 1, "created_at": "2027-01-04T13:28:54.957333Z"}');
INSERT INTO public.changes (id, at, who, action, subject, before, after) OVERRIDING SYSTEM VALUE VALUES (5, '2027-01-04 13:28:55.106319+00', 'admin', 'order.paid', '01a2e0e3-7dc3-71a5-a4c5-ce5d7728cc13', '{"pay_by": "2027-01-04T14:28:55.005906Z", "status": "confirmed"}', '{"status": "paid"}');
INSERT INTO public.changes (id, at, who, action, subject, before, after) OVERRIDING SYSTEM VALUE VALUES (6, '2027-01-04 13:28:55.272139+00', 'admin', 'order.cancelled', '01a2e0e3-7e69-7deb-b26d-358cf6b39e85', '{"pay_by": "2027-01-04T14:28:55.176131Z", "status": "confirmed"}', '{"status": "cancelled"}');
INSERT INTO public.changes (id, at, who, action, subject, before, after) OVERRIDING SYSTEM VALUE VALUES (7, '2027-01-04 13:28:55.393469+00', 'admin', 'shopper.erase', 'erased-pm76rztlqbfgtt6ifldtmo55zy', 'null', '{"orders": 1, "stand_in": "erased-pm76rztlqbfgtt6ifldtmo55zy"}');
INSERT INTO public.changes (id, at, who, action, subject, before, after) OVERRIDING SYSTEM VALUE VALUES (8, '2027-01-04 13:28:55.508418+00', 'admin', 'failed.discard', '', '{"ids": ["01a2e0e3-7f92-7a22-8076-5109d0a6299c"]}', '{"done": 1, "next": null, "unreadable": 0}');
INSERT INTO public.changes (id, at, who, action, subject, before, after) OVERRIDING SYSTEM VALUE VALUES (9, '2027-01-04 13:28:55.656046+00', 'admin', 'rules.set', 'rules', '{"mode": "normal", "limits": [{"key": "shopper", "per": "1s", "name": "shopper", "rate": 20, "burst": 100, "route": "all", "scope": "process", "algorithm": "token_bucket"}, {"key": "shopper", "per": "1s", "name": "captcha", "rate": 1, "burst": 10, "route": "captcha", "scope": "process", "algorithm": "token_bucket"}], "message": "", "max_line": 2000000, "max_queue": 20000, "drain_rate": 500, "max_backlog": 1000000, "drain_paused": false, "low_priority": ["widget"], "archive_after": "168h", "audio_enabled": true, "database_pool": 8, "expiry_paused": true, "max_in_flight": 20000, "limits_enabled": true, "max_connections": 100000, "streams_enabled": true, "estimates_enabled": true}', '{"mode": "normal", "limits": [{"key": "shopper", "per": "1s", "name": "shopper", "rate": 20, "burst": 100, "route": "all", "scope": "process", "algorithm": "token_bucket"}, {"key": "shopper", "per": "1s", "name": "captcha", "rate": 1, "burst": 10, "route": "captcha", "scope": "process", "algorithm": "token_bucket"}, {"key": "shopper", "per": "24h", "name": "me", "rate": 100, "burst": 100, "route": "me", "scope": "fleet", "algorithm": "token_bucket"}], "message": "", "max_line": 2000000, "max_queue": 20000, "drain_rate": 500, "max_backlog": 1000000, "drain_paused": false, "low_priority": ["widget"], "archive_after": "168h", "audio_enabled": true, "database_pool": 8, "expiry_paused": true, "max_in_flight": 20000, "limits_enabled": true, "max_connections": 100000, "streams_enabled": true, "estimates_enabled": true}');
INSERT INTO public.changes (id, at, who, action, subject, before, after) OVERRIDING SYSTEM VALUE VALUES (10, '2027-01-04 13:28:55.684898+00', 'admin', 'block.add', 'shopper', 'null', '{"kind": "shopper", "value": "mallory", "reason": "resells", "expires_at": "2999-01-01T00:00:00Z"}');
INSERT INTO public.changes (id, at, who, action, subject, before, after) OVERRIDING SYSTEM VALUE VALUES (11, '2027-01-04 13:28:55.700464+00', 'admin', 'sale.create', 'guarded', 'null', '{"id": "guarded", "uid": 3912173676128979, "test": false, "color": "", "price": 0, "stock": 1, "title": "", "paused": false, "per_ip": 0, "captcha": "pow", "ends_at": null, "archived": false, "currency": "", "logo_url": "", "admission": "first_come", "login_url": "", "starts_at": "2027-01-04T13:28:55Z", "token_ttl": "2m", "pay_within": "0s", "per_device": 0, "per_shopper": 1, "checkout_url": "", "gate_multiple": 5}');
INSERT INTO public.changes (id, at, who, action, subject, before, after) OVERRIDING SYSTEM VALUE VALUES (12, '2027-01-04 13:28:55.738993+00', 'admin', 'sale.create', 'fair', 'null', '{"id": "fair", "uid": 492435335234484, "test": false, "color": "", "price": 0, "stock": 1, "title": "", "paused": false, "per_ip": 0, "captcha": "none", "ends_at": null, "archived": false, "currency": "", "logo_url": "", "admission": "fair", "login_url": "", "starts_at": "2027-01-04T13:28:55Z", "token_ttl": "2m", "pay_within": "0s", "per_device": 0, "per_shopper": 1, "checkout_url": "", "gate_multiple": 5}');
INSERT INTO public.changes (id, at, who, action, subject, before, after) OVERRIDING SYSTEM VALUE VALUES (13, '2027-01-04 13:28:55.776215+00', 'admin', 'sale.update', 'fair', '{"id": "fair", "uid": 492435335234484, "test": false, "color": "", "price": 0, "stock": 1, "title": "", "paused": false, "per_ip": 0, "captcha": "none", "ends_at": null, "archived": false, "currency": "", "logo_url": "", "admission": "fair", "login_url": "", "starts_at": "2027-01-04T13:28:55Z", "token_ttl": "2m", "pay_within": "0s", "per_device": 0, "per_shopper": 1, "checkout_url": "", "gate_multiple": 5}', '{"id": "fair", "uid": 492435335234484, "test": false, "color": "", "price": 0, "stock": 2, "title": "", "paused": false, "per_ip": 0, "captcha": "none", "ends_at": null, "archived": false, "currency": "", "logo_url": "", "admission": "fair", "login_url": "", "starts_at": "2027-01-04T13:28:55Z", "token_ttl": "2m", "pay_within": "0s", "per_device": 0, "per_shopper": 1, "checkout_url": "", "gate_multiple": 5}');
INSERT INTO public.changes (id, at, who, action, subject, before, after) OVERRIDING SYSTEM VALUE VALUES (14, '2027-01-04 13:28:56.254816+00', 'admin', 'sale.update', 'fair', '{"id": "fair", "uid": 492435335234484, "test": false, "color": "", "price": 0, "stock": 2, "title": "", "paused": false, "per_ip": 0, "captcha": "none", "ends_at": null, "archived": false, "currency": "", "logo_url": "", "admission": "fair", "login_url": "", "starts_at": "2027-01-04T13:28:55Z", "token_ttl": "2m", "pay_within": "0s", "per_device": 0, "per_shopper": 1, "checkout_url": "", "gate_multiple": 5}', '{"id": "fair", "uid": 492435335234484, "test": false, "color": "", "price": 0, "stock": 2, "title": "", "paused": true, "per_ip": 0, "captcha": "none", "ends_at": null, "archived": false, "currency": "", "logo_url": "", "admission": "fair", "login_url": "", "starts_at": "2027-01-04T13:28:55Z", "token_ttl": "2m", "pay_within": "0s", "per_device": 0, "per_shopper": 1, "checkout_url": "", "gate_multiple": 5}');
INSERT INTO public.changes (id, at, who, action, subject, before, after) OVERRIDING SYSTEM VALUE VALUES (15, '2027-01-04 13:28:58.849782+00', 'admin', 'order.extended', '01a2e0e3-7f05-7a74-a054-698606eb2202', '{"pay_by": "2027-01-04T14:28:55.319946Z", "status": "confirmed"}', '{"pay_by": "2027-01-04T15:28:58Z", "status": "confirmed"}');
INSERT INTO public.control (only_row, revision, rules) VALUES (true, 11, '{"mode": "normal", "limits": [{"key": "shopper", "per": "1s", "name": "shopper", "rate": 20, "burst": 100, "route": "all", "scope": "process", "algorithm": "token_bucket"}, {"key": "shopper", "per": "1s", "name": "captcha", "rate": 1, "burst": 10, "route": "captcha", "scope": "process", "algorithm": "token_bucket"}, {"key": "shopper", "per": "24h", "name": "me", "rate": 100, "burst": 100, "route": "me", "scope": "fleet", "algorithm": "token_bucket"}], "message": "", "max_line": 2000000, "max_queue": 20000, "drain_rate": 500, "max_backlog": 1000000, "drain_paused": false, "low_priority": ["widget"], "archive_after": "168h", "audio_enabled": true, "database_pool": 8, "expiry_paused": true, "max_in_flight": 20000, "limits_enabled": true, "max_connections": 100000, "streams_enabled": true, "estimates_enabled": true}');
INSERT INTO public.deliveries (webhook_id, id, order_id, event, attempts, error, first_at, last_at, next_at) VALUES ('wh_rucwvm6gnpqt', 'evt_01a2e0e3-7dc3-71a5-a4c5-ce5d7728cc13_3', '01a2e0e3-7dc3-71a5-a4c5-ce5d7728cc13', '{"sale": "drop", "change": "paid", "pay_by": "2027-01-04T14:28:55.110796Z", "status": "paid", "ticket": "AAZdzXIphzABouDjfcNxpaTFzl13KMwTOybvisjwf1bSzl5y", "variant": "red", "version": 3, "currency": "EUR", "order_id": "01a2e0e3-7dc3-71a5-a4c5-ce5d7728cc13", "quantity": 2, "sale_uid": 1791986825266992, "changed_at": "2027-01-04T13:28:55.110796Z", "shopper_id": "", "unit_price": 12900, "accepted_at": "2027-01-04T13:28:54.981Z"}', 1, 'answered 400', '2027-01-04 13:28:55.375569+00', '2027-01-04 13:28:55.375569+00', NULL);
INSERT INTO public.drain_clock (only_row, next_at) VALUES (true, '2027-01-04 13:28:55.539534+00');
INSERT INTO public.expiry_pauses (began_at, ended_at, repaid) VALUES ('2027-01-04 13:28:54.93867+00', NULL, false);
INSERT INTO public.leases (job, holder, until) VALUES ('lost time', 'consumer-vm-tavxl', '2027-01-04 13:28:58.929838+00');
INSERT INTO public.leases (job, holder, until) VALUES ('repair', 'consumer-vm-tavxl', '2027-01-04 13:28:58.930825+00');
INSERT INTO public.leases (job, holder, until) VALUES ('expiry', 'consumer-vm-tavxl', '2027-01-04 13:28:58.929491+00');
INSERT INTO public.leases (job, holder, until) VALUES ('webhooks', 'notifier-vm-cv6j3', '2027-01-04 13:29:01.580654+00');
INSERT INTO public.orders (id, sale_id, variant, shopper_id, quantity, unit_price, currency, status, created_at, pay_by, payment_ref, version, change, changed_at, accepted_at, sale_uid, ticket, device_hash, address_hash) VALUES ('01a2e0e3-7900-703a-9a2f-91075d68e23f', 'brief', '', 'late', 1, 0, '', 'expired', '2027-01-04 13:28:53.772136+00', '2027-01-04 13:28:54.772136+00', '', 3, 'expired', '2027-01-04 13:28:54.897418+00', '2027-01-04 13:28:53.762+00', 2433485255642585, 'AAilPfA6jdkBouDjeQBwOpovkQddaOI_FbApSp2N_yb6djdy', '', '');
INSERT INTO public.orders (id, sale_id, variant, shopper_id, quantity, unit_price, currency, status, created_at, pay_by, payment_ref, version, change, changed_at, accepted_at, sale_uid, ticket, device_hash, address_hash) VALUES ('01a2e0e3-7dc3-71a5-a4c5-ce5d7728cc13', 'drop', 'red', 'ann', 2, 12900, 'EUR', 'paid', '2027-01-04 13:28:55.005906+00', '2027-01-04 14:28:55.110796+00', 'pi_1', 3, 'paid', '2027-01-04 13:28:55.110796+00', '2027-01-04 13:28:54.981+00', 1791986825266992, 'AAZdzXIphzABouDjfcNxpaTFzl13KMwTOybvisjwf1bSzl5y', 'yOda_alzoN_29B_2', '9GIIY8U65Tc9jAGQ');
INSERT INTO public.orders (id, sale_id, variant, shopper_id, quantity, unit_price, currency, status, created_at, pay_by, payment_ref, version, change, changed_at, accepted_at, sale_uid, ticket, device_hash, address_hash) VALUES ('01a2e0e3-7e69-7deb-b26d-358cf6b39e85', 'drop', 'red', 'bob', 2, 12900, 'EUR', 'cancelled', '2027-01-04 13:28:55.176131+00', '2027-01-04 14:28:55.276634+00', '', 3, 'cancelled', '2027-01-04 13:28:55.276634+00', '2027-01-04 13:28:55.154+00', 1791986825266992, 'AAZdzXIphzABouDjfml967JtNYz2s56FAJ0OShqVUI9iwki_', 'fie_401wO-0PRCR5', '9GIIY8U65Tc9jAGQ');
INSERT INTO public.orders (id, sale_id, variant, shopper_id, quantity, unit_price, currency, status, created_at, pay_by, payment_ref, version, change, changed_at, accepted_at, sale_uid, ticket, device_hash, address_hash) VALUES ('01a2e0e3-7f25-7c7d-86c0-36f942f58807', 'drop', 'red', 'erased-pm76rztlqbfgtt6ifldtmo55zy', 2, 12900, 'EUR', 'confirmed', '2027-01-04 13:28:55.355495+00', '2027-01-04 14:28:55.381255+00', '', 3, 'erased', '2027-01-04 13:28:55.381255+00', '2027-01-04 13:28:55.337+00', 1791986825266992, 'AAZdzXIphzABouDjfyV8fYbANvlC9YgHkeSkfkuKAPiY-_Ry', '', '');
INSERT INTO public.orders (id, sale_id, variant, shopper_id, quantity, unit_price, currency, status, created_at, pay_by, payment_ref, version, change, changed_at, accepted_at, sale_uid, ticket, device_hash, address_hash) VALUES ('01a2e0e3-7f05-7a74-a054-698606eb2202', 'drop', 'red', '购物者', 2, 12900, 'EUR', 'confirmed', '2027-01-04 13:28:55.319946+00', '2027-01-04 15:28:58+00', '', 3, 'extended', '2027-01-04 13:28:58.851767+00', '2027-01-04 13:28:55.304+00', 1791986825266992, 'AAZdzXIphzABouDjfwV6dKBUaYYG6yICv5FoPOFdmf_pDGZm', 'kjEeBh8x0NqLHi7I', '9GIIY8U65Tc9jAGQ');
INSERT INTO public.outbox (id, topic, messages, created_at) OVERRIDING SYSTEM VALUE VALUES (13, 'events', '\x7b22666f726d6174223a312c226f726465725f6964223a2230316132653065332d376630352d376137342d613035342d363938363036656232323032222c227469636b6574223a2241415a647a584970687a41426f75446a66775636644b425561595947367949437635466f504f46646d665f7044475a6d222c2273616c65223a2264726f70222c2273616c655f756964223a313739313938363832353236363939322c2276617269616e74223a22726564222c227175616e74697479223a322c22756e69745f7072696365223a31323930302c2263757272656e6379223a22455552222c2273686f707065725f6964223a22e8b4ade789a9e88085222c226465766963655f68617368223a226b6a456542683878304e714c48693749222c22616464726573735f68617368223a223947494959385536355463396a414751222c2261636365707465645f6174223a22323032372d30312d30345431333a32383a35352e3330345a222c22737461747573223a22636f6e6669726d6564222c2276657273696f6e223a332c226368616e6765223a22657874656e646564222c226368616e6765645f6174223a22323032372d30312d30345431333a32383a35382e3835313736375a222c227061795f6279223a22323032372d30312d30345431353a32383a35385a227d', '2027-01-04 13:28:58.854522+00');
INSERT INTO public.processes (name, report, seen_at) VALUES ('notifier-vm-cv6j3', '{"name": "notifier-vm-cv6j3", "figures": {"revision": 11, "alarms_total": 1, "events_applied_total": 11, "webhook_lag webhook=wh_rucwvm6gnpqt": 5, "webhook_gave_up webhook=wh_rucwvm6gnpqt": 1, "webhook_oldest_seconds webhook=wh_rucwvm6gnpqt": 0.235509394, "webhook_attempts_total result=gave_up webhook=wh_rucwvm6gnpqt": 1}, "service": "notifier", "version": "(devel)", "breakers": {"kafka": "closed", "redis": "closed", "postgres": "closed"}, "started_at": "2027-01-04T13:28:53.578680785Z"}', '2027-01-04 13:28:58.579851+00');
INSERT INTO public.processes (name, report, seen_at) VALUES ('admin-vm-5hql2', '{"name": "admin-vm-5hql2", "figures": {"revision": 11, "requests_total code=ok route=admin": 16}, "service": "admin", "version": "(devel)", "breakers": {"kafka": "closed", "redis": "closed", "postgres": "closed"}, "started_at": "2027-01-04T13:28:53.658457023Z"}', '2027-01-04 13:28:58.659941+00');
INSERT INTO public.processes (name, report, seen_at) VALUES ('ingest-vm-kfiho', '{"name": "ingest-vm-kfiho", "figures": {"blocks": 1, "revision": 11, "shed_in_flight": 1, "requests_total code=ok route=orders": 8, "requests_total code=ok route=tokens": 13, "requests_total code=ok route=captcha": 1, "requests_total code=ok route=tickets": 58, "requests_total code=captcha_failed route=tokens": 1}, "service": "ingest", "version": "(devel)", "breakers": {"kafka": "closed", "redis": "closed", "postgres": "closed"}, "started_at": "2027-01-04T13:28:53.709321113Z"}', '2027-01-04 13:28:58.711766+00');
INSERT INTO public.processes (name, report, seen_at) VALUES ('admin-vm-a3avw', '{"name": "admin-vm-a3avw", "figures": {"revision": 11}, "service": "admin", "version": "(devel)", "breakers": {"kafka": "closed", "redis": "closed", "postgres": "closed"}, "started_at": "2027-01-04T13:28:59.093950407Z"}', '2027-01-04 13:28:59.120468+00');
INSERT INTO public.processes (name, report, seen_at) VALUES ('consumer-vm-tavxl', '{"name": "consumer-vm-tavxl", "figures": {"revision": 5, "drain_rate": 1000, "partitions": 12, "max_backlog": 1000000, "deadlines_total change=expired": 1, "drained_total status=confirmed": 5}, "service": "consumer", "version": "(devel)", "breakers": {"kafka": "closed", "redis": "closed", "postgres": "closed"}, "started_at": "2027-01-04T13:28:53.428288478Z"}', '2027-01-04 13:28:55.429497+00');
INSERT INTO public.processes (name, report, seen_at) VALUES ('ingest-vm-7t2rp', '{"name": "ingest-vm-7t2rp", "figures": {"revision": 11}, "service": "ingest", "version": "(devel)", "breakers": {"kafka": "closed", "redis": "closed", "postgres": "closed"}, "started_at": "2027-01-04T13:28:59.195263201Z"}', '2027-01-04 13:28:59.224543+00');
INSERT INTO public.sales (uid, id, terms, salt, opened, archived, deleted, swept, revision, created_at) VALUES (2433485255642585, 'brief', '{"test": false, "color": "", "price": 0, "stock": 1, "title": "", "paused": false, "per_ip": 0, "captcha": "none", "ends_at": null, "currency": "", "logo_url": "", "admission": "first_come", "login_url": "", "starts_at": "2027-01-04T13:28:53Z", "token_ttl": "2m", "pay_within": "1s", "per_device": 0, "per_shopper": 1, "checkout_url": "", "gate_multiple": 5}', '\x8396ee1e42770a9463b34d1c7d4365640d4a0ea9d79476890c5946de696f6219', false, false, false, false, 2, '2027-01-04 13:28:53.73625+00');
INSERT INTO public.sales (uid, id, terms, salt, opened, archived, deleted, swept, revision, created_at) VALUES (1791986825266992, 'drop', '{"test": false, "color": "#112233", "price": 12900, "stock": 45, "title": "Läufer 跑鞋", "paused": false, "per_ip": 100, "captcha": "none", "ends_at": "2999-01-01T00:00:00Z", "currency": "EUR", "logo_url": "https://shop.example/logo.svg", "requires": {"tier": "gold"}, "variants": {"red": 40, "blue": 5}, "admission": "first_come", "login_url": "https://shop.example/login", "starts_at": "2027-01-04T13:28:54Z", "token_ttl": "2m", "pay_within": "1h", "per_device": 4, "per_shopper": 2, "checkout_url": "https://shop.example/pay", "gate_multiple": 5}', '\x72c3d3d4c04d9d9d1a4d0f802a9e96d0563cd7cc0b2c99ceee32a091bcde3587', false, false, false, false, 4, '2027-01-04 13:28:54.945695+00');
INSERT INTO public.sales (uid, id, terms, salt, opened, archived, deleted, swept, revision, created_at) VALUES (3912173676128979, 'guarded', '{"test": false, "color": "", "price": 0, "stock": 1, "title": "", "paused": false, "per_ip": 0, "captcha": "pow", "ends_at": null, "currency": "", "logo_url": "", "admission": "first_come", "login_url": "", "starts_at": "2027-01-04T13:28:55Z", "token_ttl": "2m", "pay_within": "0s", "per_device": 0, "per_shopper": 1, "checkout_url": "", "gate_multiple": 5}', '\x24ff02fc9e03c2420972006e5a5c0a1d2e88ccc1ad7e1448ec318371cdbf84db', false, false, false, false, 8, '2027-01-04 13:28:55.700464+00');
INSERT INTO public.sales (uid, id, terms, salt, opened, archived, deleted, swept, revision, created_at) VALUES (492435335234484, 'fair', '{"test": false, "color": "", "price": 0, "stock": 2, "title": "", "paused": true, "per_ip": 0, "captcha": "none", "ends_at": null, "currency": "", "logo_url": "", "admission": "fair", "login_url": "", "starts_at": "2027-01-04T13:28:55Z", "token_ttl": "2m", "pay_within": "0s", "per_device": 0, "per_shopper": 1, "checkout_url": "", "gate_multiple": 5}', '\x13b27344a70532d772931c73744c15c141194c7bc06d7e4c0d46d63a38625a5c', true, false, false, false, 11, '2027-01-04 13:28:55.738993+00');
INSERT INTO public.sluice_migrations (id, version_id, is_applied, tstamp) VALUES (1, 0, true, '2027-01-04 13:28:53.036846');
INSERT INTO public.sluice_migrations (id, version_id, is_applied, tstamp) VALUES (2, 1, true, '2027-01-04 13:28:53.049153');
INSERT INTO public.sluice_migrations (id, version_id, is_applied, tstamp) VALUES (3, 2, true, '2027-01-04 13:28:53.096255');
INSERT INTO public.sluice_migrations (id, version_id, is_applied, tstamp) VALUES (4, 3, true, '2027-01-04 13:28:53.144592');
INSERT INTO public.sluice_migrations (id, version_id, is_applied, tstamp) VALUES (5, 4, true, '2027-01-04 13:28:53.195747');
INSERT INTO public.sluice_migrations (id, version_id, is_applied, tstamp) VALUES (6, 5, true, '2027-01-04 13:28:53.208607');
INSERT INTO public.sluice_migrations (id, version_id, is_applied, tstamp) VALUES (7, 6, true, '2027-01-04 13:28:53.232369');
INSERT INTO public.stock (sale_uid, variant, units, sold) VALUES (2433485255642585, '', 1, 0);
INSERT INTO public.stock (sale_uid, variant, units, sold) VALUES (1791986825266992, 'blue', 5, 0);
INSERT INTO public.stock (sale_uid, variant, units, sold) VALUES (1791986825266992, 'red', 40, 6);
INSERT INTO public.stock (sale_uid, variant, units, sold) VALUES (3912173676128979, '', 1, 0);
INSERT INTO public.stock (sale_uid, variant, units, sold) VALUES (492435335234484, '', 2, 0);
INSERT INTO public.unfilled (id, sale_id, variant, shopper_id, quantity, unit_price, currency, status, reason, version, changed_at, accepted_at, sale_uid, ticket, device_hash, address_hash, error, attempts, raw) VALUES ('01a2e0e3-7f92-7a22-8076-5109d0a6299c', 'drop', 'red', 'suspect-1', 2, 12900, 'EUR', 'rejected', 'discarded', 3, '2027-01-04 13:28:55.510813+00', '2027-01-04 13:28:55.449+00', 1791986825266992, 'AAZdzXIphzABouDjf5J6IoB2UQnQpimcTRBMcrtf7_V8SekF', 'U7xS7WaeZlYwbdsk', '9GIIY8U65Tc9jAGQ', 'new row for relation "orders" violates check constraint "no_suspects"', 1, '\x');
INSERT INTO public.unfilled (id, sale_id, variant, shopper_id, quantity, unit_price, currency, status, reason, version, changed_at, accepted_at, sale_uid, ticket, device_hash, address_hash, error, attempts, raw) VALUES ('01a2e0e3-7fde-7805-b614-4b46b30bd47d', 'drop', 'red', 'suspect-2', 2, 12900, 'EUR', 'failed', '', 2, '2027-01-04 13:28:55.539503+00', '2027-01-04 13:28:55.521+00', 1791986825266992, 'AAZdzXIphzABouDjf954BbYUS0azC9R9cckvjIJeA81oHHI9', '2SoGEdlAU4QM7z_t', '9GIIY8U65Tc9jAGQ', 'new row for relation "orders" violates check constraint "no_suspects"', 1, '\x7b22666f726d6174223a312c226f726465725f6964223a2230316132653065332d376664652d373830352d623631342d346234366233306264343764222c227469636b6574223a2241415a647a584970687a41426f75446a66393534426259555330617a4339523963636b766a494a654138316f48484939222c2273616c65223a2264726f70222c2273616c655f756964223a313739313938363832353236363939322c2276617269616e74223a22726564222c227175616e74697479223a322c22756e69745f7072696365223a31323930302c2263757272656e6379223a22455552222c2273686f707065725f6964223a22737573706563742d32222c226465766963655f68617368223a2232536f4745646c415534514d377a5f74222c22616464726573735f68617368223a223947494959385536355463396a414751222c2261636365707465645f6174223a22323032372d30312d30345431333a32383a35352e3532315a227d');
INSERT INTO public.unfilled (id, sale_id, variant, shopper_id, quantity, unit_price, currency, status, reason, version, changed_at, accepted_at, sale_uid, ticket, device_hash, address_hash, error, attempts, raw) VALUES ('6fc4beec-7447-5c86-8249-3cec0a683219', '', '', '', 0, 0, '', 'failed', '', 2, '2027-01-04 13:28:55.573486+00', '2027-01-04 13:28:55.569325+00', 0, '', '', '', 'not a Sluice message: invalid character ''o'' in literal null (expecting ''u'')', 1, '\x6e6f742061206d657373616765');
INSERT INTO public.webhooks (id, url, address, secret, rate, types, attempts, created_at, offsets, breaker_open, quiet_until) VALUES ('wh_rucwvm6gnpqt', 'http://127.0.0.1:44559/hook', 'http://127.0.0.1:44559/hook', 'whsec_GrOuImLKSSeMD+BH1AE7KD67KJrAAH3D/c3Rm9Izd+0=', 100, '{order.paid}', 1, '2027-01-04 13:28:54.957333+00', '{0,1,1,1,2,2,2,3,1,0,0,0}', false, '2027-01-04 13:28:55.624885+00');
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
CREATE INDEX unfilled_failed ON public.unfilled USING btree (id) WHERE (status = 'failed'::text);
CREATE TRIGGER count_inserts AFTER INSERT ON public.orders REFERENCING NEW TABLE AS new_rows FOR EACH STATEMENT EXECUTE FUNCTION public.count_orders();
CREATE TRIGGER count_updates AFTER UPDATE ON public.orders REFERENCING OLD TABLE AS old_rows NEW TABLE AS new_rows FOR EACH STATEMENT EXECUTE FUNCTION public.count_orders();
CREATE TRIGGER note_expiry_pause AFTER UPDATE OF rules ON public.control FOR EACH ROW WHEN (((old.rules -> 'expiry_paused'::text) IS DISTINCT FROM (new.rules -> 'expiry_paused'::text))) EXECUTE FUNCTION public.note_expiry_pause();
ALTER TABLE ONLY public.deliveries
    ADD CONSTRAINT deliveries_webhook_id_fkey FOREIGN KEY (webhook_id) REFERENCES public.webhooks(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.stock
    ADD CONSTRAINT stock_sale_uid_fkey FOREIGN KEY (sale_uid) REFERENCES public.sales(uid);
