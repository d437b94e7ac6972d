/* Strings as bytes: case, white space, splitting and joining. */
#include "runtime/strings.h"
#include <stdbool.h>
#include <string.h>

static bool is_space(char c) {
    return c == ' ' || (c >= '\t' && c <= '\r');
}

static bool is_letter_from(char c, char first) {
    return (unsigned char)(c - first) < 26;
}

/* Bit 5, which tells the cases apart, in each of eight bytes that is such a letter. */
static uint64_t letters_from(uint64_t bytes, char first) {
    const uint64_t each = UINT64_MAX / 255;
    uint64_t low = bytes & 0x7f * each;
    uint64_t from_first = low + (uint64_t)(0x80 - first) * each;
    uint64_t past_last = low + (uint64_t)(0x80 - first - 26) * each;
    return (from_first & ~past_last & ~bytes & 0x80 * each) >> 2;
}

/* Gives the other case to the letters that `first` begins. Text with none of them is its own result. */
static inline ingot_string flip_case(ingot_worker *worker, ingot_string text, char first) {
    int64_t at = 0;
    while (at < text.length && !is_letter_from(text.bytes[at], first))
        at++;
    if (at == text.length) return text;

    char *flipped = ingot_rt_string_room(worker, text.length);
    if (!flipped) return (ingot_string){"", 0};
    for (at = 0; at + 8 <= text.length; at += 8) {
        uint64_t bytes;
        memcpy(&bytes, text.bytes + at, 8);
        bytes ^= letters_from(bytes, first);
        memcpy(flipped + at, &bytes, 8);
    }
    for (; at < text.length; at++)
        flipped[at] = (char)(text.bytes[at] ^ is_letter_from(text.bytes[at], first) << 5);
    return (ingot_string){flipped, text.length};
}

ingot_string ingot_rt_lower(ingot_worker *worker, ingot_string text) {
    return flip_case(worker, text, 'A');
}

ingot_string ingot_rt_upper(ingot_worker *worker, ingot_string text) {
    return flip_case(worker, text, 'a');
}

static ingot_string after(ingot_string text, int64_t count) {
    return (ingot_string){text.bytes + count, text.length - count};
}

static ingot_string after_spaces(ingot_string text) {
    while (text.length > 0 && is_space(*text.bytes))
        text = after(text, 1);
    return text;
}

ingot_string ingot_rt_strip(ingot_string text) {
    text = after_spaces(text);
    while (text.length > 0 && is_space(text.bytes[text.length - 1]))
        text.length--;
    return text;
}

/* Where the first separator begins, or the text's length if it has none. */
static inline int64_t find_separator(ingot_string text, ingot_string separator) {
    if (separator.length == 0) {
        int64_t at = 0;
        while (at < text.length && !is_space(text.bytes[at]))
            at++;
        return at;
    }
    if (text.length < separator.length) return text.length;
    const char *found = memmem(text.bytes, (size_t)text.length, separator.bytes, (size_t)separator.length);
    return found ? found - text.bytes : text.length;
}

/* Counts the pieces, and writes them too unless `pieces` is NULL. */
static inline int64_t cut(ingot_string text, ingot_string separator, int64_t cuts, ingot_string *pieces) {
    bool at_spaces = separator.length == 0;
    for (int64_t count = 0;; count++) {
        if (at_spaces && cuts != 0) text = after_spaces(text);
        if (at_spaces && text.length == 0 && count != cuts) return count;
        int64_t length = count == cuts ? text.length : find_separator(text, separator);
        if (pieces) pieces[count] = (ingot_string){text.bytes, length};
        if (length == text.length) return count + 1;
        text = after(text, length + separator.length);
    }
}

int64_t ingot_rt_count_pieces(ingot_string text, ingot_string separator, int64_t cuts) {
    if (separator.length > 0 || cuts >= 0) return cut(text, separator, cuts, NULL);
    /* Counting where words begin takes no branch for each of them. */
    int64_t count = text.length > 0 && !is_space(*text.bytes);
    for (int64_t at = 1; at < text.length; at++)
        count += is_space(text.bytes[at - 1]) > is_space(text.bytes[at]);
    return count;
}

void ingot_rt_split(INGOT_ROW_PARAMETERS, ingot_string separator, int64_t cuts) {
    (void)worker, (void)in_count, (void)out_count;
    cut(*(const ingot_string *)in, separator, cuts, out);
}

static char *append(char *end, ingot_string text) {
    return text.length ? mempcpy(end, text.bytes, (size_t)text.length) : end;
}

void ingot_rt_join_row(INGOT_ROW_PARAMETERS, ingot_string separator, int32_t skip_leading_empty) {
    (void)out_count;
    const ingot_string *parts = in;
    for (; skip_leading_empty && in_count > 0 && parts->length == 0; in_count--)
        parts++;
    ingot_string *joined = out;
    *joined = in_count == 1 ? parts[0] : (ingot_string){"", 0};
    if (in_count <= 1) return;

    int64_t length = -separator.length;
    for (int64_t k = 0; k < in_count && length <= INGOT_MAX_SIZE; k++)
        length += separator.length + parts[k].length;
    char *bytes = ingot_rt_string_room(worker, length <= INGOT_MAX_SIZE ? length : INT64_MAX);
    if (!bytes) return;
    char *end = append(bytes, parts[0]);
    for (int64_t k = 1; k < in_count; k++)
        end = append(append(end, separator), parts[k]);
    *joined = (ingot_string){bytes, length};
}
