-- Notes where batches of claims lie in Kafka.
--
-- ARGV: for each batch, its name and its place as one number.
for i = 1, #ARGV, 2 do
  if call('HEXISTS', BATCHES, ARGV[i]) == 1 then
    call('ZADD', SENT, ARGV[i + 1], ARGV[i])
    call('ZREM', UNSENT, ARGV[i])
  end
end
