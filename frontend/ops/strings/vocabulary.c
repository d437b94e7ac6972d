/* lookup: a key's position in a vocabulary, by a hash table (runtime/vocabulary.c) that is a constant. */
#include "frontend/ops/ragged.h"
#include "frontend/ops/strings/common.h"
#include "runtime/strings.h"

static const ingot_routine index_strings = {"ingot_rt_index_strings", 100, .takes_worker = true};
static const ingot_routine index_integers = {"ingot_rt_index_integers", 100, .takes_worker = true};
static const ingot_routine find_string = {"ingot_rt_find_string", 80},
                           find_integer = {"ingot_rt_find_integer", 60};

enum { WORD_BYTES = 8, QUOTED_BYTES = 80 };

/* The table of words that are at hand, as a file's are. */
static ingot_node *table_of_words(ingot_builder *b, const ingot_args *args, const ingot_string *words,
                                  int64_t count) {
    int64_t size = INGOT_VOCABULARY_BASE;
    for (int64_t k = 0; k < count; k++) {
        if (words[k].length > UINT32_MAX) ingot_fail_arg(args, "vocabulary", "has a word of 4 GiB or more");
        size += INGOT_VOCABULARY_PER_KEY + (words[k].length + WORD_BYTES - 1) / WORD_BYTES;
    }
    int64_t *table = INGOT_NEW(b->session, int64_t, (size_t)size);
    ingot_rt_index_strings(nullptr, words, count, table, size);
    if (table[0] >= 0) {
        ingot_string word = words[table[0]];
        ingot_fail_arg(args, "vocabulary", "holds '%.*s' twice, at positions %lld and %lld",
                       word.length < QUOTED_BYTES ? (int)word.length : QUOTED_BYTES, word.bytes,
                       (long long)ingot_rt_find_string((const uint64_t *)table, word), (long long)table[0]);
    }
    return ingot_constant(b, INGOT_INT64, 1, &size, table);
}

/* The table of any other keys is a computation like the rest, done at compile time if they are constant. */
static ingot_node *computed_table(ingot_builder *b, ingot_node *keys) {
    bool are_strings = keys->dtype == INGOT_STRING;
    ingot_expr *key = ingot_element(b, keys), *key_words = keys->shape.dims[0];
    if (are_strings) {
        ingot_expr *length = ingot_second(b, key);
        ingot_require(b, &keys->shape, ingot_le(b, length, ingot_index(b, UINT32_MAX)),
                      "the vocabulary has a word of {} bytes", INGOT_EXPRS(length));
        ingot_expr *words = ingot_ceil_div(b, length, ingot_index(b, WORD_BYTES));
        key_words = ingot_dim_from(b, ingot_reduce(b, &keys->shape, 0, INGOT_COMBINE_ADD, words));
    } else {
        keys = ingot_map(b, &keys->shape, ingot_cast(b, INGOT_INT64, key));
    }
    ingot_expr *size = ingot_add(b, key_words, ingot_times(b, keys->shape.dims[0], INGOT_VOCABULARY_PER_KEY));
    ingot_node *table = ingot_apply_rows(b, are_strings ? &index_strings : &index_integers, INGOT_INT64, keys,
                                         ingot_plus(b, size, INGOT_VOCABULARY_BASE), 0, nullptr);
    table = ingot_variable(table);
    ingot_expr *repeat = ingot_load(b, table, (ingot_expr *[]){ingot_index(b, 0)});
    ingot_require(b, nullptr, ingot_lt(b, repeat, ingot_zero(b, INGOT_INT64)),
                  "the vocabulary's key at position {} repeats an earlier one", INGOT_EXPRS(repeat));
    return table;
}

static ingot_node *op_lookup(ingot_builder *b, const ingot_args *args) {
    ingot_node *keys = ingot_arg_tensor(args, "keys", INGOT_STRINGS | INGOT_INDICES);
    bool are_strings = keys->dtype == INGOT_STRING;
    ingot_node *vocabulary =
        ingot_arg_ranked(args, "vocabulary", are_strings ? INGOT_STRINGS : INGOT_INDICES, 1, 1);
    int64_t buckets = ingot_arg_int(args, "num_oov_buckets");
    if (buckets < 0 || buckets > INGOT_MAX_SIZE)
        ingot_fail_arg(args, "num_oov_buckets", "must be a size, not %lld", (long long)buckets);
    ingot_expr *count = vocabulary->shape.dims[0];
    ingot_require(b, nullptr, ingot_le(b, count, ingot_index(b, INT32_MAX)),
                  "a vocabulary cannot have {} keys", INGOT_EXPRS(count));

    bool at_hand = are_strings && vocabulary->primitive == INGOT_CONSTANT && vocabulary->data;
    ingot_node *table =
        at_hand ? table_of_words(b, args, vocabulary->data, count->integer) : computed_table(b, vocabulary);
    ingot_expr *key = ingot_element(b, keys);
    if (!are_strings) key = ingot_cast(b, INGOT_INT64, key);
    ingot_expr *found = ingot_call_routine(b, are_strings ? &find_string : &find_integer, INGOT_INT64,
                                           INGOT_EXPRS(ingot_address(b, table), key));

    /* The clamps change nothing. They state the range, which spares a gather its check. */
    ingot_expr *size = ingot_cast(b, INGOT_INT64, count), *zero = ingot_zero(b, INGOT_INT64);
    ingot_expr *position = ingot_min(b, found, ingot_plus(b, size, -1));
    if (buckets == 0)
        return ingot_map(b, &keys->shape, ingot_max(b, position, ingot_int(b, INGOT_INT64, -1)));
    ingot_expr *bucket =
        ingot_add(b, size, ingot_bucket(b, ingot_fingerprint(b, ingot_spelling(b, key)), buckets));
    ingot_expr *is_known = ingot_le(b, zero, found);
    return ingot_map(b, &keys->shape, ingot_cases(b, is_known, ingot_max(b, position, zero), bucket));
}

const ingot_op ingot_vocabulary_ops[] = {{"lookup", "keys, vocabulary, num_oov_buckets=0",
                                          "Each key's position in a vocabulary; an unknown key gives -1, or "
                                          "a hash bucket after the last position.",
                                          .tensor = op_lookup, .ragged = true},
                                         {}};
