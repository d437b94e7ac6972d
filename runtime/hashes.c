/* The string hashes that TensorFlow's buckets are defined by. A model's embeddings were trained under these
 * exact bits, so every constant and rotation below is fixed. */
#include "runtime/basics.h"
#include "runtime/strings.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the hashes read little-endian words");

static inline uint64_t load64(const char *bytes) {
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

static inline uint64_t load32(const char *bytes) {
    uint32_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

/* The bytes after the last whole word, as a word. */
static uint64_t load_tail(ingot_string text) {
    uint64_t word = 0;
    int64_t count = text.length % 8;
    if (count) memcpy(&word, text.bytes + text.length - count, (size_t)count);
    return word;
}

static inline uint64_t rotate_right(uint64_t x, int bits) {
    return x >> bits | x << (64 - bits);
}

static inline uint64_t fold_high(uint64_t x) {
    return x ^ x >> 47;
}

/* ---- FarmHash's Fingerprint64 ---- */

#define K0 UINT64_C(0xc3a5c85c97cb3127)
#define K1 UINT64_C(0xb492b66fbe98f273)
#define K2 UINT64_C(0x9ae16a3b2f90404f)
enum { BLOCK = 64 };

static inline uint64_t mix_pair(uint64_t u, uint64_t v, uint64_t factor) {
    return fold_high((v ^ fold_high((u ^ v) * factor)) * factor) * factor;
}

/* From 8 to 16 bytes, given the first and the last 8. */
static inline uint64_t fingerprint_words(uint64_t head, uint64_t tail, uint64_t length) {
    uint64_t factor = K2 + 2 * length;
    head += K2;
    return mix_pair(rotate_right(tail, 37) * factor + head, (rotate_right(head, 25) + tail) * factor, factor);
}

/* From 4 to 7 bytes, given the first and the last 4. */
static inline uint64_t fingerprint_halves(uint64_t head, uint64_t tail, uint64_t length) {
    return mix_pair(length + (head << 3), tail, K2 + 2 * length);
}

/* Up to 16 bytes: nearly every word. */
static inline uint64_t fingerprint_short(const char *bytes, uint64_t length) {
    if (length >= 8) return fingerprint_words(load64(bytes), load64(bytes + length - 8), length);
    if (length >= 4) return fingerprint_halves(load32(bytes), load32(bytes + length - 4), length);
    if (length == 0) return K2;
    const unsigned char *raw = (const unsigned char *)bytes;
    /* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): joined parts fill `length` bytes */
    uint64_t front = raw[0] + ((uint64_t)raw[length / 2] << 8);
    uint64_t back = length + ((uint64_t)raw[length - 1] << 2);
    return fold_high(front * K2 ^ back * K0) * K2;
}

/* From 17 to 64 bytes: a round on the outer 32, and beyond that length another on the next 32. */
static uint64_t fingerprint_medium(const char *bytes, uint64_t length) {
    const char *end = bytes + length;
    bool one_round = length <= 32;
    uint64_t factor = K2 + 2 * length;
    uint64_t a = load64(bytes) * (one_round ? K1 : K2), b = load64(bytes + 8), c = load64(end - 8) * factor;
    uint64_t sum = rotate_right(a + b, 43) + rotate_right(c, 30) + load64(end - 16) * K2;
    uint64_t hash = mix_pair(sum, a + rotate_right(b + K2, 18) + c, factor);
    if (one_round) return hash;

    uint64_t e = load64(bytes + 16) * factor, f = load64(bytes + 24), g = (sum + load64(end - 32)) * factor;
    sum = rotate_right(e + f, 43) + rotate_right(g, 30) + (hash + load64(end - 24)) * factor;
    return mix_pair(sum, e + rotate_right(f + a, 18) + g, factor);
}

typedef struct lane {
    uint64_t low, high;
} lane;

typedef struct long_state {
    uint64_t x, y, z;
    lane v, w;
} long_state;

static inline lane absorb_half_block(const char *bytes, uint64_t a, uint64_t b) {
    uint64_t first = a + load64(bytes), last = load64(bytes + 24);
    uint64_t sum = first + load64(bytes + 8) + load64(bytes + 16);
    return (lane){sum + last, rotate_right(b + first + last, 21) + rotate_right(sum, 44) + first};
}

static inline void absorb_block(long_state *s, const char *block, uint64_t factor, uint64_t weight) {
    uint64_t x = rotate_right(s->x + s->y + s->v.low + load64(block + 8), 37) * factor ^ s->w.high * weight;
    uint64_t y = rotate_right(s->y + s->v.high + load64(block + 48), 42) * factor + s->v.low * weight +
                 load64(block + 40);
    uint64_t z = rotate_right(s->z + s->w.low, 33) * factor;
    *s = (long_state){z, y, x, absorb_half_block(block, s->v.high * factor, x + s->w.low),
                      absorb_half_block(block + 32, z + s->w.high, y + load64(block + 16))};
}

/* Reads blocks from parts that lie end to end, at offsets that never decrease. */
typedef struct block_reader {
    const ingot_string *part;
    int64_t part_offset;
    char straddling[BLOCK];
} block_reader;

static inline const char *block_at(block_reader *reader, int64_t offset) {
    while (offset >= reader->part_offset + reader->part->length)
        reader->part_offset += reader->part++->length;
    const ingot_string *part = reader->part;
    int64_t skip = offset - reader->part_offset;
    if (skip + BLOCK <= part->length) return part->bytes + skip;
    for (int64_t filled = 0; filled < BLOCK; part++, skip = 0) {
        int64_t count = ingot_least(part->length - skip, BLOCK - filled);
        if (count) memcpy(reader->straddling + filled, part->bytes + skip, (size_t)count);
        filled += count;
    }
    return reader->straddling;
}

/* More than 64 bytes: whole blocks, and then the last 64 bytes, which may overlap them. */
static uint64_t fingerprint_long(const ingot_string *parts, int64_t length) {
    const uint64_t seed = 81, y = seed * K1 + 113;
    block_reader reader = {.part = parts};
    long_state s = {seed * K2 + load64(block_at(&reader, 0)), y, fold_high(y * K2 + 113) * K2};
    for (int64_t offset = 0; offset + BLOCK < length; offset += BLOCK)
        absorb_block(&s, block_at(&reader, offset), K1, 1);

    uint64_t factor = K1 + ((s.z & 0xff) << 1);
    s.w.low += (uint64_t)(length - 1) % BLOCK;
    s.v.low += s.w.low;
    s.w.low += s.v.low;
    absorb_block(&s, block_at(&reader, length - BLOCK), factor, 9);
    return mix_pair(mix_pair(s.v.low, s.w.low, factor) + fold_high(s.y) * K0 + s.z,
                    mix_pair(s.v.high, s.w.high, factor) + s.x, factor);
}

uint64_t ingot_rt_fingerprint(ingot_string text) {
    if (text.length <= 16) return fingerprint_short(text.bytes, (uint64_t)text.length);
    if (text.length <= BLOCK) return fingerprint_medium(text.bytes, (uint64_t)text.length);
    return fingerprint_long(&(ingot_string){text.bytes, text.length}, text.length);
}

__attribute__((noinline)) static uint64_t fingerprint_joined(const ingot_string *parts, int64_t count) {
    char joined[BLOCK];
    int64_t length = 0;
    for (int64_t k = 0; k < count; k++) {
        if (length < BLOCK && length + parts[k].length <= BLOCK)
            ingot_copy_word(joined + length, parts[k].bytes, (size_t)parts[k].length);
        length += parts[k].length;
    }
    if (length <= 16) return fingerprint_short(joined, (uint64_t)length);
    return length <= BLOCK ? fingerprint_medium(joined, (uint64_t)length) : fingerprint_long(parts, length);
}

/* From 1 to 7 bytes, as a word. */
static inline uint64_t load_few(const char *bytes, uint64_t length) {
    if (length >= 4) return load32(bytes) | load32(bytes + length - 4) << 8 * (length - 4);
    const unsigned char *raw = (const unsigned char *)bytes;
    return raw[0] | (uint64_t)raw[length / 2] << 8 * (length / 2) |
           (uint64_t)raw[length - 1] << 8 * (length - 1);
}

/* A short string's hash needs only its first and last 8 bytes, and those are gathered in registers: a load of
 * what several stores have just written would wait until they were all done. */
uint64_t ingot_rt_fingerprint_parts(const ingot_string *parts, int64_t count) {
    uint64_t head = 0, tail = 0, length = 0;
    for (const ingot_string *part = parts; part < parts + count; part++) {
        uint64_t size = (uint64_t)part->length, first;
        if (size == 1) { /* most separators */
            first = (unsigned char)*part->bytes;
            tail = tail >> 8 | first << 56;
        } else if (size >= 8) {
            first = load64(part->bytes);
            tail = load64(part->bytes + size - 8);
        } else {
            if (!size) continue;
            first = load_few(part->bytes, size);
            tail = tail >> 8 * size | first << (64 - 8 * size);
        }
        head |= first << 8 * (length % 8) & -(uint64_t)(length < 8);
        length += size;
    }
    if (length < 4 || length > 16) return fingerprint_joined(parts, count);
    return length >= 8 ? fingerprint_words(head, tail, length)
                       : fingerprint_halves((uint32_t)head, tail >> 32, length);
}

/* ---- MurmurHash64A ---- */

uint64_t ingot_rt_murmur_hash(ingot_string text, uint64_t seed) {
    const uint64_t factor = UINT64_C(0xc6a4a7935bd1e995);
    uint64_t hash = seed ^ (uint64_t)text.length * factor;
    for (int64_t at = 0; at + 8 <= text.length; at += 8)
        hash = (hash ^ fold_high(load64(text.bytes + at) * factor) * factor) * factor;
    if (text.length % 8) hash = (hash ^ load_tail(text)) * factor;
    return fold_high(fold_high(hash) * factor);
}

/* ---- SipHash-2-4 ---- */

static inline void sip_half_round(uint64_t *a, uint64_t *b, uint64_t *c, uint64_t *d, int b_bits,
                                  int d_bits) {
    *a += *b;
    *c += *d;
    *b = rotate_right(*b, 64 - b_bits) ^ *a;
    *d = rotate_right(*d, 64 - d_bits) ^ *c;
    *a = rotate_right(*a, 32);
}

static inline void sip_absorb(uint64_t v[4], uint64_t word, int rounds) {
    v[3] ^= word;
    for (int round = 0; round < rounds; round++) {
        sip_half_round(&v[0], &v[1], &v[2], &v[3], 13, 16);
        sip_half_round(&v[2], &v[1], &v[0], &v[3], 17, 21);
    }
    v[0] ^= word;
}

uint64_t ingot_rt_sip_hash(ingot_string text, uint64_t key0, uint64_t key1) {
    uint64_t v[4] = {key0 ^ UINT64_C(0x736f6d6570736575), key1 ^ UINT64_C(0x646f72616e646f6d),
                     key0 ^ UINT64_C(0x6c7967656e657261), key1 ^ UINT64_C(0x7465646279746573)};
    for (int64_t at = 0; at + 8 <= text.length; at += 8)
        sip_absorb(v, load64(text.bytes + at), 2);
    sip_absorb(v, load_tail(text) | (uint64_t)text.length << 56, 2);
    v[2] ^= 0xff;
    sip_absorb(v, 0, 4);
    return v[0] ^ v[1] ^ v[2] ^ v[3];
}
