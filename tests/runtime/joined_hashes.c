/* The fingerprint of parts is that of the string which they make. */
#include "runtime/strings.h"
#include "tests/support/test.h"
#include <stdlib.h>
#include <string.h>

/* In memory of exactly its size, so that the sanitizer sees any read beyond it. */
static ingot_string copy_of(const char *bytes, int64_t length) {
    return (ingot_string){length ? memcpy(malloc((size_t)length), bytes, (size_t)length) : NULL, length};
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
