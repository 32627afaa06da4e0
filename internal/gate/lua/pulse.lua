-- Closes the sale if its records cannot be trusted, and returns the totals that repair watches.
--
-- Returns {1 if ready, stock, units sold, orders queued, orders failed, time of the last change}.
return {
  ready() and 1 or 0, count(state, 'stock'), count(state, 'sold'), count(state, 'queued'), count(state, 'failed'),
  get(state, 'changed') or '0',
}
