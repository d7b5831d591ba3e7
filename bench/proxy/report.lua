-- Has wrk end with a line of JSON. An argument is each connection's pause between requests, in milliseconds.

function init(args)
  local pause = tonumber(args[1])
  if pause then
    delay = function() return pause end
  end
end

function done(summary, latency)
  local errors = summary.errors
  io.write(string.format(
    '{"requests":%.0f,"bytes":%.0f,"microseconds":%.0f,"errors":%.0f,"p99":%.0f}\n',
    summary.requests, summary.bytes, summary.duration,
    errors.connect + errors.read + errors.write + errors.status + errors.timeout,
    latency:percentile(99)))
end
