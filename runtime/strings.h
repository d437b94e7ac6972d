/* The routines that generated code calls on strings. They are part of the ABI, like runtime/abi.h.
 *
 * None reads past the end of a string. Pieces point into their source, and a routine that makes new bytes
 * gives "" once it has recorded that memory ran out. */
#ifndef INGOT_RUNTIME_STRINGS_H
#define INGOT_RUNTIME_STRINGS_H

#include "runtime/abi.h"

/* ---- Hashes, with TensorFlow's bits ---- */

/* FarmHash's Fingerprint64, of a string or of parts as if they were joined. */
uint64_t ingot_rt_fingerprint(ingot_string text);
uint64_t ingot_rt_fingerprint_parts(const ingot_string *parts, int64_t count);
/* MurmurHash64A. */
uint64_t ingot_rt_murmur_hash(ingot_string text, uint64_t seed);
/* SipHash-2-4. */
uint64_t ingot_rt_sip_hash(ingot_string text, uint64_t key0, uint64_t key1);

/* ---- Bytes. Letters and white space are ASCII's. ---- */

ingot_string ingot_rt_lower(ingot_worker *worker, ingot_string text);
ingot_string ingot_rt_upper(ingot_worker *worker, ingot_string text);
ingot_string ingot_rt_strip(ingot_string text);

/* Cuts a string at each separator, or at runs of white space if that is empty, at most `cuts` times unless
 * that is negative. The row routine reads one string and writes as many pieces as were counted. */
int64_t ingot_rt_count_pieces(ingot_string text, ingot_string separator, int64_t cuts);
void ingot_rt_split(INGOT_ROW_PARAMETERS, ingot_string separator, int64_t cuts);
/* Reads a row of strings and writes one. */
void ingot_rt_join_row(INGOT_ROW_PARAMETERS, ingot_string separator, int32_t skip_leading_empty);

/* ---- UTF-8 ---- */

/* These two do not validate: a character is a byte and the continuation bytes after it. */
int64_t ingot_rt_count_characters(ingot_string text);
/* The bytes in the first `count` characters, or in all if there are fewer. */
int64_t ingot_rt_character_bytes(ingot_string text, int64_t count);

/* Cuts a string into sequences: whole characters, and the maximal ill-formed subparts of the Unicode
 * Standard's section 3.9. The row routine reads one string and writes as many as were counted. */
int64_t ingot_rt_count_sequences(ingot_string text);
void ingot_rt_split_sequences(INGOT_ROW_PARAMETERS);
/* The code point of such a sequence, or -1 if it is ill-formed. */
int32_t ingot_rt_code_point(ingot_string sequence);
/* Reads a row of valid code points (int32), skipping negative ones, and writes one string. */
void ingot_rt_encode_row(INGOT_ROW_PARAMETERS);

/* ---- Numbers, written as in the C locale whatever the program's is ---- */

ingot_string ingot_rt_decimal(ingot_worker *worker, int64_t value);
/* `format` is terminated, and is printf's for one long long or one double. */
ingot_string ingot_rt_format_integer(ingot_worker *worker, ingot_string format, int64_t value);
ingot_string ingot_rt_format_real(ingot_worker *worker, ingot_string format, double value);

/* Whether the text is a decimal integer in [lowest, highest], where lowest <= 0; and if so, its bits. */
int32_t ingot_rt_is_integer(ingot_string text, int64_t lowest, uint64_t highest);
uint64_t ingot_rt_parse_integer(ingot_string text);
/* The bits of the nearest double, or of the nearest float as a double if `single`; INGOT_NOT_A_REAL if the
 * text is no number. */
#define INGOT_NOT_A_REAL UINT64_MAX
uint64_t ingot_rt_parse_real(ingot_worker *worker, ingot_string text, int32_t single);

/* ---- Vocabularies: hash tables of 64-bit words that hold their own keys and no addresses ---- */

/* A table has INGOT_VOCABULARY_BASE words, and for each key INGOT_VOCABULARY_PER_KEY and its bytes, rounded
 * up to words. An integer key has 8 bytes. There are fewer than 2^31 keys, each shorter than 2^32 bytes. */
enum { INGOT_VOCABULARY_BASE = 3, INGOT_VOCABULARY_PER_KEY = 3 };

/* Read a row of keys (strings, or int64) and write their table; the worker may be NULL. Its first word is
 * the position of the first key that repeats another, or -1. */
void ingot_rt_index_strings(INGOT_ROW_PARAMETERS);
void ingot_rt_index_integers(INGOT_ROW_PARAMETERS);
/* The key's position, or -1. */
int64_t ingot_rt_find_string(const uint64_t *table, ingot_string key);
int64_t ingot_rt_find_integer(const uint64_t *table, int64_t key);

#endif
