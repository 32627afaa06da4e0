-- Lets shoppers through the gate: live tokens stay within a multiple of the unclaimed units.
--
-- ARGV: the door's time, the new tokens' expiry, the multiple, the limits per shopper, device and address;
--       then for each request: shopper, device, address, a fresh ticket, the challenge's id and expiry,
--       and 1 if the captcha was passed.
-- Returns for each request {ticket and expiry} or a refusal's code.
if not ready() then return 'not_ready' end
local time, expiry, multiple = tonumber(ARGV[1]), ARGV[2], tonumber(ARGV[3])
local limits = { tonumber(ARGV[4]), tonumber(ARGV[5]), tonumber(ARGV[6]) }
local tokens = sheet(TOKENS)

local askers = {}
for i = 7, #ARGV, 7 do askers[#askers + 1] = ARGV[i] end

-- Each call clears away more than it adds, and never enough to hold Redis up.
local sweep = 2 * #askers + 16
local expired = call('ZRANGEBYSCORE', LIVE, '-inf', time, 'LIMIT', 0, sweep)
if #expired > 0 then
  call('ZREM', LIVE, unpack(expired))
  call('HDEL', TOKENS, unpack(expired))
end
local stale = call('ZRANGEBYSCORE', SPENT, '-inf', time - 60000, 'LIMIT', 0, sweep)
if #stale > 0 then call('ZREM', SPENT, unpack(stale)) end

preload(tokens, askers)
preload(shoppers, askers)
local units = count(state, 'unclaimed')
local room = multiple * units - call('ZCOUNT', LIVE, '(' .. ARGV[1], '+inf')
local results, admitted = {}, {}

for n, shopper in ipairs(askers) do
  local device, address, ticket, challenge, challenge_expiry, passed = unpack(ARGV, 7 * n + 1, 7 * n + 6)
  local token = get(tokens, shopper)
  if token and tonumber(sub(token, TICKET + 1)) > time then
    results[n] = { token }
  elseif passed ~= '1' then
    if challenge ~= '' then call('ZADD', SPENT, challenge_expiry, challenge) end
    results[n] = 'captcha_failed'
  elseif challenge ~= '' and call('ZSCORE', SPENT, challenge) then
    results[n] = 'captcha_failed'
  elseif over_limit(limits, 1, shopper, device, address) then
    results[n] = 'limit_reached'
  elseif units == 0 then
    results[n] = 'sold_out'
  elseif room <= 0 then
    results[n] = 'gate_full'
  else
    if challenge ~= '' then call('ZADD', SPENT, challenge_expiry, challenge) end
    put(tokens, shopper, ticket .. expiry)
    admitted[#admitted + 1] = expiry
    admitted[#admitted + 1] = shopper
    results[n], room = { ticket .. expiry }, room - 1
  end
end

if #admitted > 0 then
  flush(tokens)
  call('ZADD', LIVE, unpack(admitted))
end
return results
