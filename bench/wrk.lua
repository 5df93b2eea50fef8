-- Sends the requests in a file in turn, and ends with a line of totals.
local requests, sent = {}, 0

function init(args)
  for text in assert(io.open(args[1])):read("*a"):gmatch("%Z+") do
    requests[#requests + 1] = text
  end
end

function request()
  sent = sent % #requests + 1
  return requests[sent]
end

function done(summary)
  local e = summary.errors
  print(string.format("totals %d %d %d", summary.requests, summary.duration, e.connect + e.read + e.write + e.status + e.timeout))
end
