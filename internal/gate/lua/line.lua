-- A fair sale's line: takes shoppers in, sets units aside for those at the front, and hands them their tokens.
-- Who is called depends on the order of the line alone. Asking only shows that a shopper is still there.
--
-- KEYS, after the prelude's
local LINE = KEYS[#KEYS - 4]   -- sorted set: places that wait, by their order
local PLACES = KEYS[#KEYS - 3] -- hash: place -> its order, the second at which it lapses, its challenge; passed-over ones too
local CALLED = KEYS[#KEYS - 2] -- sorted set: places that units are set aside for, by when they lapse
local TURNS = KEYS[#KEYS - 1]  -- sorted set: shoppers who took their token, by the end of their turn
local PACE = KEYS[#KEYS]       -- hash: the line's clock, and how far the line has come
-- ARGV: the door's time, the opening, 1 if the line's clock runs, a turn's length and units, the patience, a challenge's life,
--       the most places, the limits per shopper, device and address, the sale's revision;
--       then for each request: place, who (shopper, device, address and a fresh ticket, between tabs), the challenge,
--       and 'passed', 'failed' or 'look'.
-- Returns {1 if there is more to do, unclaimed units, then for each request: a refusal's code,
--       {ticket and expiry}, or {position, shoppers ahead, seconds to wait, seconds until the next ask}}.
preload(state, { 'ready', 'records', 'unclaimed' })
if not ready() then return 'not_ready' end
local time, opening, running = tonumber(ARGV[1]), tonumber(ARGV[2]), ARGV[3] == '1'
local turn_length, turn_units, patience = tonumber(ARGV[4]), tonumber(ARGV[5]), tonumber(ARGV[6])
local challenge_life, most_places = tonumber(ARGV[7]), tonumber(ARGV[8])
local limits = { tonumber(ARGV[9]), tonumber(ARGV[10]), tonumber(ARGV[11]) }
local revision = tonumber(ARGV[12])
local FIRST, FIELDS = 13, 4

local PLACE = '>I6I4c4' -- 14 bytes, the most that Redis keeps in an allocation of 16
local LATE = 2 ^ 47     -- drawn orders lie below this, and those of later arrivals above
local STEP = 128        -- the most entries that one call takes from a set
local LONGEST_TICK, LONGEST_RETRY = 2000, 30
local GRACE = 1000      -- a turn outlasts its token, for an order that is on its way
local ceil, max, min = math.ceil, math.max, math.min

local pace, places, tokens = sheet(PACE), sheet(PLACES), sheet(TOKENS)
preload(pace, { 'clock', 'ticked', 'opening', 'revision', 'opened', 'front', 'moved', 'late' })

-- The line's clock stands while nobody can buy. Otherwise all places would lapse
-- in a pause or an outage, and the first to ask afterwards would be served first.
if running then
  add(pace, 'clock', max(0, min(now - count(pace, 'ticked'), LONGEST_TICK)))
  put(pace, 'ticked', now)
end
local line_time = count(pace, 'clock')

-- The first door to see the opening ends the draw for all, whatever their clocks or their older terms say.
local behind = revision < count(pace, 'revision')
if not behind and time >= opening and get(pace, 'opening') ~= ARGV[2] then
  put(pace, 'opening', ARGV[2])
  put(pace, 'revision', ARGV[12])
  put(pace, 'opened', line_time)
  put(pace, 'moved', 0)
end
local open = behind or get(pace, 'opening') == ARGV[2]
if not open and count(pace, 'front') > 0 then put(pace, 'front', 0) end -- the sale was put off, and draws again

local more = false
local function take_due(key, before)
  local due = call('ZRANGEBYSCORE', key, '-inf', before, 'LIMIT', 0, STEP)
  if #due > 0 then call('ZREMRANGEBYRANK', key, 0, #due - 1) end
  more = more or #due == STEP
  return due
end

-- Most asks only keep a place, and never need this.
local function who(ask) return match(ask.who, '^([^\t]*)\t([^\t]*)\t([^\t]*)\t(.*)') end

local function retry_at(rank) return min(LONGEST_RETRY, ceil(math.sqrt(rank + 1) / 4)) end

local function keep(ask, retry)
  ask.lapse = ceil((line_time + patience) / 1000) + retry
  put(places, ask.place, struct.pack(PLACE, ask.order, ask.lapse, ask.challenge))
end

-- live_token renews a token that ran out while the line's clock stood.
local function live_token(shopper)
  local token = get(tokens, shopper)
  if not token or tonumber(sub(token, TICKET + 1)) > time then return token end
  local left = (tonumber(call('ZSCORE', TURNS, shopper)) or 0) - GRACE - line_time
  if left < GRACE then return false end
  put(tokens, shopper, sub(token, 1, TICKET) .. string.format('%d', time + left))
  return get(tokens, shopper)
end

local room = most_places - call('HLEN', PLACES)

-- join gives a newcomer an order, or returns why not. A right answer is spent only
-- with the turn that it earns, so that waiting takes no memory beyond the place.
local function join(ask)
  local challenge = ask.challenge ~= '' and ask.place .. ask.challenge
  if ask.kind ~= 'passed' then
    if challenge then call('ZADD', SPENT, time + challenge_life, challenge) end
    return 'captcha_failed'
  end
  if challenge and call('ZSCORE', SPENT, challenge) then return 'captcha_failed' end
  if over_limit(limits, 1, who(ask)) then return 'limit_reached' end
  if room <= 0 then return 'line_full' end
  room, ask.challenge = room - 1, challenge and ask.challenge or 'none'
  if open then add(pace, 'late', 1) end
  ask.order = open and LATE + count(pace, 'late') or math.floor(struct.unpack('>I6', ask.place) / 2)
end

-- arrive puts a shopper in line, or back at their old order if they were passed over. It returns an answer if that is all.
local function arrive(ask)
  local place = get(places, ask.place)
  local token = not place and live_token(who(ask)) -- taking a token gives up the place
  if token then return { token } end
  if place then
    ask.order, ask.lapse, ask.challenge = struct.unpack(PLACE, place)
    if ask.kind == 'look' or ask.lapse * 1000 > line_time then return end -- it is in line, or called
    call('ZREM', CALLED, ask.place)
  else
    local refusal = join(ask)
    if refusal then return refusal end
  end
  call('ZADD', LINE, ask.order, ask.place)
  keep(ask, 1)
end

-- call_front sets units aside for the next n places, and passes over those that have lapsed.
-- A place lapses by its last ask, not by its call, so closed tabs hold the line up once and all together.
local function call_front(n)
  local front, called, seen = call('ZRANGE', LINE, 0, STEP - 1), {}, 0
  preload(places, front)
  while seen < #front and #called < 2 * n do
    seen = seen + 1
    local place = get(places, front[seen])
    if place then
      local order, lapse = struct.unpack(PLACE, place)
      if order > count(pace, 'front') then put(pace, 'front', order) end
      if lapse * 1000 > line_time then called[#called + 1], called[#called + 2] = lapse * 1000, front[seen] end
    end
  end
  if seen == 0 then return end
  call('ZREMRANGEBYRANK', LINE, 0, seen - 1)
  if #called > 0 then call('ZADD', CALLED, unpack(called)) end
  add(pace, 'moved', seen)
  more = more or seen == STEP
end

local asks, ids, placeless, results = {}, {}, {}, {}
for i = FIRST, #ARGV, FIELDS do
  local n = #asks + 1
  ids[n] = ARGV[i]
  asks[n] = { place = ARGV[i], who = ARGV[i + 1], challenge = ARGV[i + 2], kind = ARGV[i + 3], order = 0, lapse = 0 }
end

take_due(SPENT, time - 60000)
take_due(CALLED, line_time)
local ended = take_due(TURNS, line_time)
if #ended > 0 then call('HDEL', TOKENS, unpack(ended)) end

preload(places, ids)
for n, ask in ipairs(asks) do
  if not places.values[ids[n]] then placeless[#placeless + 1] = who(ask) end
end
preload(tokens, placeless)
for n, ask in ipairs(asks) do results[n + 2] = arrive(ask) end

-- Every turn can buy its fill, so its holders have nothing to race for. A token counts until it is spent or its
-- turn ends, even if it met a sold-out variant. Units too few for a whole turn go to one shopper at a time.
local units, holding = count(state, 'unclaimed'), call('HLEN', TOKENS)
local seats = max(math.floor(units / turn_units), min(units, 1))
local free = seats - holding - call('ZCARD', CALLED)
if open and running and free > 0 then call_front(free) end

local served = holding + call('ZCARD', CALLED)
-- Those who came back after being passed over stand at the front, but count in nobody's position, which must not grow.
local back = call('ZCOUNT', LINE, '-inf', count(pace, 'front'))
local seconds_each = max(1, (line_time - count(pace, 'opened')) / 1000) / max(1, count(pace, 'moved'))
local crowd_retry = retry_at(most_places - room)

local function take_turn(ask)
  local shopper, device, address, ticket = who(ask)
  call('ZREM', CALLED, ask.place)
  put(places, ask.place, false)
  if ask.challenge ~= 'none' then call('ZADD', SPENT, time + challenge_life, ask.place .. ask.challenge) end
  if over_limit(limits, 1, shopper, device, address) then return 'limit_reached' end
  holding = holding + 1
  call('ZADD', TURNS, line_time + turn_length + GRACE, shopper)
  put(tokens, shopper, ticket .. string.format('%d', time + turn_length))
  return { get(tokens, shopper) }
end

local function answer(ask)
  if not get(places, ask.place) then -- an earlier request of this batch took the turn
    local token = live_token(who(ask))
    return token and { token } or 'limit_reached'
  end
  local rank = open and call('ZRANK', LINE, ask.place)
  local called = not rank and served > 0 and call('ZSCORE', CALLED, ask.place)
  if open and called and ask.kind ~= 'look' and holding < seats then return take_turn(ask) end

  local position, ahead, wait, retry = 1, called and 0 or served, 1, 1
  if not open then
    -- The larger the crowd, the more seconds its first asks are spread over.
    position, wait = 0, ceil((opening - time) / 1000)
    retry = min(LONGEST_RETRY, wait + math.random(crowd_retry) - 1)
  elseif rank then
    position, ahead, retry = max(1, rank + 1 - back), served + rank, retry_at(rank)
    wait = max(retry, ceil((rank + 1) * seconds_each))
  end
  if ask.kind ~= 'look' then
    keep(ask, retry)
    if called then call('ZADD', CALLED, ask.lapse * 1000, ask.place) end
  end
  return { position, ahead, wait, retry }
end

for n, ask in ipairs(asks) do results[n + 2] = results[n + 2] or answer(ask) end
flush(pace)
flush(places)
flush(tokens)
results[1], results[2] = more and 1 or 0, units
return results
