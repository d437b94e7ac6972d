# The mean embedding of a sentence's words and bigrams.
inputs:
  queries: string[batch, ragged]
weights:
  table: table.npy
nodes:
  marker: fill([batch, 1], "#")
  padded: concat([marker, queries, marker], axis=1)
  bigrams: strings.join([padded[:, :-1], padded[:, 1:]], separator="+")
  word_rows: embedding_lookup(table, strings.to_hash_bucket_fast(queries, table.shape[0]))
  bigram_rows: embedding_lookup(table, strings.to_hash_bucket_fast(bigrams, table.shape[0]))
  mean: reduce_mean(concat([word_rows, bigram_rows], axis=1), axis=1)
outputs: [mean]
