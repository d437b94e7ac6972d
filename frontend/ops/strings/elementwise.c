/* String ops that give one result for each element: hashes, case, length and substrings. A string is an
 * address and a length, so a substring is arithmetic. */
#include "frontend/ops/broadcast.h"
#include "frontend/ops/strings/common.h"

static const ingot_routine fingerprint_parts = {"ingot_rt_fingerprint_parts", 35, .takes_parts = true};
static const ingot_routine fingerprint = {"ingot_rt_fingerprint", 20, .of_parts = &fingerprint_parts};
static const ingot_routine murmur_hash = {"ingot_rt_murmur_hash", 30}, sip_hash = {"ingot_rt_sip_hash", 60};
static const ingot_routine lower = {"ingot_rt_lower", 60, .takes_worker = true};
static const ingot_routine upper = {"ingot_rt_upper", 60, .takes_worker = true};
static const ingot_routine strip = {"ingot_rt_strip", 15};
static const ingot_routine count_characters = {"ingot_rt_count_characters", 30};
static const ingot_routine character_bytes = {"ingot_rt_character_bytes", 30};

ingot_node *ingot_arg_strings(const ingot_args *args, const char *name) {
    return ingot_arg_typed(args, name, INGOT_STRING);
}

/* ---- Hashes ---- */

ingot_expr *ingot_fingerprint(ingot_builder *b, ingot_expr *string) {
    return ingot_call_routine(b, &fingerprint, INGOT_UINT64, 1, &string);
}

ingot_expr *ingot_bucket(ingot_builder *b, ingot_expr *hash, int64_t count) {
    return ingot_cast(b, INGOT_INT64, ingot_mod(b, hash, ingot_int(b, INGOT_UINT64, count)));
}

static ingot_expr *keyed_hash(ingot_builder *b, const ingot_args *args, ingot_expr *string) {
    ingot_ints key = ingot_arg_ints(args, "key");
    if (key.count != 2) ingot_fail_arg(args, "key", "must be 2 integers, not %d", key.count);
    ingot_expr *low = ingot_int(b, INGOT_UINT64, key.items[0]),
               *high = ingot_int(b, INGOT_UINT64, key.items[1]);
    return ingot_call_routine(b, &sip_hash, INGOT_UINT64, INGOT_EXPRS(string, low, high));
}

static ingot_node *op_to_hash_bucket(ingot_builder *b, const ingot_args *args) {
    ingot_node *x = ingot_arg_strings(args, "input");
    int64_t buckets = ingot_arg_int(args, "num_buckets");
    if (buckets < 1) ingot_fail_arg(args, "num_buckets", "must be positive, not %lld", (long long)buckets);
    ingot_expr *string = ingot_element(b, x), *hash;
    if (args->op->data == &sip_hash)
        hash = keyed_hash(b, args, string);
    else if (args->op->data == &murmur_hash)
        hash = ingot_call_routine(b, &murmur_hash, INGOT_UINT64,
                                  INGOT_EXPRS(string, ingot_int(b, INGOT_UINT64, INGOT_DEFAULT_HASH_SEED)));
    else
        hash = ingot_fingerprint(b, string);
    return ingot_map(b, &x->shape, ingot_bucket(b, hash, buckets));
}

/* ---- Case and white space ---- */

static ingot_node *op_rewrite(ingot_builder *b, const ingot_args *args) {
    ingot_node *x = ingot_arg_strings(args, "input");
    return ingot_map(b, &x->shape,
                     ingot_call_routine(b, args->op->data, INGOT_STRING, INGOT_EXPRS(ingot_element(b, x))));
}

static ingot_node *op_change_case(ingot_builder *b, const ingot_args *args) {
    if (ingot_arg_text(args, "encoding").length)
        ingot_fail_arg(args, "encoding",
                       "must be '': only ASCII letters change case, in text of any encoding");
    return op_rewrite(b, args);
}

/* ---- Lengths and substrings ---- */

static bool counts_characters(const ingot_args *args) {
    return ingot_arg_choice(args, "unit", "BYTE UTF8_CHAR") == 1;
}

static ingot_expr *length_of(ingot_builder *b, ingot_expr *string, bool in_characters) {
    return in_characters ? ingot_call_routine(b, &count_characters, INGOT_INDEX, 1, &string)
                         : ingot_second(b, string);
}

static ingot_node *op_length(ingot_builder *b, const ingot_args *args) {
    ingot_node *x = ingot_arg_strings(args, "input");
    return ingot_map(b, &x->shape,
                     ingot_cast(b, INGOT_INT32, length_of(b, ingot_element(b, x), counts_characters(args))));
}

/* The bytes in a string's first `count` units, or in all of it. */
static ingot_expr *prefix_bytes(ingot_builder *b, ingot_expr *string, ingot_expr *count, bool in_characters) {
    if (in_characters)
        return ingot_call_routine(b, &character_bytes, INGOT_INDEX, INGOT_EXPRS(string, count));
    ingot_expr *length = ingot_second(b, string);
    return ingot_select(b, ingot_within(b, count, length), count, length);
}

static ingot_node *op_substr(ingot_builder *b, const ingot_args *args) {
    bool in_characters = counts_characters(args);
    ingot_node *operands[3] = {ingot_arg_strings(args, "input")};
    ingot_arg_operands(args, "pos len", INGOT_INDICES, operands + 1);
    ingot_expr *elements[3];
    ingot_shape shape = ingot_broadcast(b, 3, operands, elements);
    ingot_expr *string = elements[0], *length = length_of(b, string, in_characters);

    /* Compared as int64, since index arithmetic may not overflow and the position is not yet checked. */
    ingot_expr *given = ingot_cast(b, INGOT_INT64, elements[1]), *most = ingot_cast(b, INGOT_INT64, length);
    ingot_expr *not_before = ingot_le(b, ingot_neg(b, most), given), *not_after = ingot_le(b, given, most);
    ingot_require_of_data(b, &shape, ingot_and(b, not_before, not_after),
                          "position {} is outside a string of length {}", INGOT_EXPRS(given, length));

    ingot_expr *position = ingot_cast(b, INGOT_INDEX, given);
    ingot_expr *from_end = ingot_lt(b, position, ingot_index(b, 0));
    position = ingot_select(b, from_end, ingot_add(b, position, length), position);
    ingot_expr *skipped = in_characters ? prefix_bytes(b, string, position, true) : position;
    ingot_expr *start = ingot_add(b, ingot_first(b, string), skipped);
    ingot_expr *rest = ingot_pair(b, INGOT_STRING, start, ingot_sub(b, ingot_second(b, string), skipped));
    ingot_expr *kept = prefix_bytes(b, rest, ingot_cast(b, INGOT_INDEX, elements[2]), in_characters);
    return ingot_map(b, &shape, ingot_pair(b, INGOT_STRING, start, kept));
}

const ingot_op ingot_string_ops[] = {
    {"strings.to_hash_bucket_fast", "input, num_buckets",
     "Each string's FarmHash fingerprint, modulo num_buckets.", .tensor = op_to_hash_bucket,
     .aliases = "string_to_hash_bucket_fast", .ragged = true, .data = &fingerprint},
    {"strings.to_hash_bucket_strong", "input, num_buckets, key",
     "Each string's keyed SipHash, modulo num_buckets.", .tensor = op_to_hash_bucket, .ragged = true,
     .data = &sip_hash},
    {"strings.to_hash_bucket", "input, num_buckets", "Each string's MurmurHash, modulo num_buckets.",
     .tensor = op_to_hash_bucket, .ragged = true, .data = &murmur_hash},
    {"strings.lower", "input, encoding=''", "Makes ASCII letters lower case.", .tensor = op_change_case,
     .ragged = true, .data = &lower},
    {"strings.upper", "input, encoding=''", "Makes ASCII letters upper case.", .tensor = op_change_case,
     .ragged = true, .data = &upper},
    {"strings.strip", "input", "Removes ASCII white space from both ends.", .tensor = op_rewrite,
     .ragged = true, .data = &strip},
    {"strings.length", "input, unit='BYTE'", "Each string's length, in bytes or UTF-8 characters.",
     .tensor = op_length, .ragged = true},
    {"strings.substr", "input, pos, len, unit='BYTE'",
     "At most len bytes or characters of each string, from pos on.", .tensor = op_substr, .ragged = true},
    {}};
