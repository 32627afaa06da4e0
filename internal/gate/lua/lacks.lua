-- Looks for a record, but only in a sale whose records are whole.
--
-- ARGV: a ticket.
-- Returns {1 if it has a record}.
if not ready() then return 'not_ready' end
return { call('HEXISTS', ORDERS, ARGV[1]) }
