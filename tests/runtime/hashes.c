/* Holds Fingerprint64 to TensorFlow's bits. Line n of fingerprints.txt, from 0, is what tf.fingerprint gives
 * for the first n bytes of the sample, as a little-endian number. */
#include "runtime/strings.h"
#include "tests/support/files.h"
#include "tests/support/guarded.h"
#include <stdlib.h>
#include <string.h>

enum { LONGEST = 300 }; /* past each of the hash's forms, and several blocks into the last */

static uint64_t expected_for(int64_t length) {
    enum { LINE_BYTES = 17 };
    return strtoull(read_text(INGOT_SOURCE_DIR "/tests/runtime/fingerprints.txt") + LINE_BYTES * length,
                    nullptr, 16);
}

/* Bytes [first, end) of the sample, against a page that faults. */
static ingot_string sample(int64_t first, int64_t end, bool at_end) {
    unsigned char *bytes = allocate_guarded((size_t)(end - first), at_end);
    for (int64_t k = first; k < end; k++)
        bytes[k - first] = (unsigned char)(k * k * 31 + k * 167 + 200);
    return (ingot_string){(const char *)bytes, end - first};
}

static void release(ingot_string text) {
    release_guarded((void *)text.bytes, (size_t)text.length);
}

TEST(fingerprints_are_tensorflows_at_every_length) {
    for (int64_t length = 0; length <= LONGEST; length++)
        for (int at_end = 0; at_end < 2; at_end++) {
            ingot_string text = sample(0, length, at_end);
            assert_int_equal(ingot_rt_fingerprint(text), expected_for(length));
            release(text);
        }
}

TEST(parts_hash_as_if_joined_and_are_not_read_beyond_their_ends) {
    for (int64_t length = 0; length <= LONGEST; length++)
        for (int at_end = 0; at_end < 2; at_end++) {
            ingot_string parts[] = {sample(0, length / 3, at_end), sample(length / 3, length, at_end)};
            assert_int_equal(ingot_rt_fingerprint_parts(parts, 2), expected_for(length));
            release(parts[0]);
            release(parts[1]);
        }
}

/* In memory of exactly its size, so that the sanitizer sees any read beyond it. */
static ingot_string copy_of(const char *bytes, int64_t length) {
    return (ingot_string){length ? memcpy(malloc((size_t)length), bytes, (size_t)length) : nullptr, length};
}

TEST(a_fingerprint_does_not_depend_on_where_a_string_is_cut) {
    char text[70];
    for (size_t i = 0; i < sizeof text; i++)
        text[i] = (char)(200 + 37 * i);
    for (int64_t length = 0; length <= (int64_t)sizeof text; length++)
        for (int64_t first = 0; first <= length; first++)
            for (int64_t second = first; second <= length; second++) {
                ingot_string parts[] = {copy_of(text, first), copy_of(text + first, second - first),
                                        copy_of(text + second, length - second)};
                assert_int_equal(ingot_rt_fingerprint_parts(parts, 3),
                                 ingot_rt_fingerprint((ingot_string){text, length}));
                for (int k = 0; k < 3; k++)
                    free((char *)parts[k].bytes);
            }
}
