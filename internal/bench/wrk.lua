-- Sends each request of a file once, in order, and prints the requests a second. Requests end with a NUL.
local ffi = require 'ffi'
ffi.cdef [[typedef struct { long s, us; } timeval; int gettimeofday(timeval *, void *); void _exit(int);]]

local function now()
  local t = ffi.new 'timeval'
  ffi.C.gettimeofday(t, nil)
  return tonumber(t.s) + tonumber(t.us) / 1e6
end

local requests, sent, first, start = {}, -1, 0, 0

function init(args)
  for request in io.open(args[1]):read('*a'):gmatch('([^%z]+)') do requests[#requests + 1] = request end
  first = tonumber(args[2]) + 1
end

-- After each connection's first request, wrk asks for one only when a reply has come. So the pace of these calls is that of the replies.
function request()
  sent = sent + 1
  if sent == first then start = now() end
  if sent > #requests then
    print('rate ' .. (sent - first) / (now() - start))
    io.stdout:flush()
    ffi.C._exit(0)
  end
  return requests[math.max(1, sent)] -- wrk's first call only checks the script
end
