# An embedding bag: the sum of each list of ids' rows.
inputs:
  ids: int64[batch, ragged]
weights:
  table: table.npy
nodes:
  rows: embedding_lookup(table, ids)
  pooled: reduce_sum(rows, axis=1)
outputs: [pooled]
