-- Books a turn under one request limit for each of a batch of requests, with the sums of limit/meter.go.
-- A batch that is sent twice counts twice, which errs towards refusing.
--
-- KEYS[1]   string: how many callers were new, for as long as one request keeps a caller's key alive
-- KEYS[2..] string, one for each request: the caller's usage, which expires when it no longer matters
-- ARGV      algorithm, rate, per, burst, the longest wait, the most new callers; times are in microseconds
-- Returns each request's wait, or -1 where there is no room for a new caller.

local bucket, sliding = ARGV[1] == 'token_bucket', ARGV[1] == 'sliding_window'
local rate, per, burst = tonumber(ARGV[2]), tonumber(ARGV[3]), tonumber(ARGV[4])
local patience, room = tonumber(ARGV[5]), tonumber(ARGV[6])

local clock = redis.call('TIME')
local now = clock[1] * 1000000 + clock[2]

local function next_window(at, used) return at + per, 0, sliding and used or 0 end

-- book returns a request's wait, and the usage with that request in it.
local function book(at, used, before)
  if bucket then
    used = math.max(0, used - math.max(0, now - at) * rate) + per
    return math.ceil(math.max(0, used - burst * per) / rate), now, used, 0
  end
  if now - at >= 2 * per then
    at, used, before = now - math.fmod(now, per), 0, 0
  elseif now - at >= per then
    at, used, before = next_window(at, used)
  end
  if used >= rate then at, used, before = next_window(at, used) end
  local turn, excess = at, before + used - rate
  if excess >= 0 then turn = at + math.floor(excess * per / before) + 1 end
  return math.max(0, turn - now), at, used + 1, before
end

local function expiry_millis(at, used)
  local life = bucket and used / rate or sliding and 2 * per or per
  return string.format('%d', math.ceil((at + life) / 1000))
end

local stored = redis.call('MGET', unpack(KEYS))
local new, new_until = tonumber(stored[1]) or 0, nil
local waits, booked = {}, {}

for i = 2, #KEYS do
  local usage = booked[KEYS[i]] or stored[i]
  local wait, at, used, before = -1, 0, 0, 0
  if usage then
    at, used, before = struct.unpack('<ddd', usage)
    wait, at, used, before = book(at, used, before)
  elseif new < room then
    wait, at, used, before = book(0, 0, 0)
    new, new_until = new + 1, expiry_millis(at, used)
  end
  if wait >= 0 and wait <= patience then booked[KEYS[i]] = struct.pack('<ddd', at, used, before) end
  waits[i - 1] = wait
end

for key, usage in pairs(booked) do
  redis.call('SET', key, usage, 'PXAT', expiry_millis(struct.unpack('<ddd', usage)))
end
if new_until then
  redis.call('SET', KEYS[1], new, 'KEEPTTL')
  redis.call('PEXPIREAT', KEYS[1], new_until, 'NX')
end
return waits
