/* Strings as UTF-8: counting, decoding and encoding characters. */
#include "runtime/utf8.h"
#include "runtime/strings.h"
#include <stdbool.h>

static bool continues(char byte) {
    return (byte & 0xc0) == 0x80;
}

int64_t ingot_rt_count_characters(ingot_string text) {
    int64_t count = 0;
    for (int64_t at = 0; at < text.length; at++)
        count += !continues(text.bytes[at]);
    return count;
}

int64_t ingot_rt_character_bytes(ingot_string text, int64_t count) {
    int64_t at = 0;
    for (; count > 0 && at < text.length; count--) {
        at++;
        while (at < text.length && continues(text.bytes[at]))
            at++;
    }
    return at;
}

/* The length of a character that begins with this byte; 0 if none does. */
static int length_from_lead(unsigned char lead) {
    return lead < 0x80 ? 1 : lead < 0xc2 ? 0 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : lead < 0xf5 ? 4 : 0;
}

static int64_t sequence_length(ingot_string text, int64_t at) {
    const unsigned char *bytes = (const unsigned char *)text.bytes + at;
    /* Narrower second bytes rule out overlong forms, surrogates and what lies past U+10FFFF. */
    int low = bytes[0] == 0xe0 ? 0xa0 : bytes[0] == 0xf0 ? 0x90 : 0x80;
    int high = bytes[0] == 0xed ? 0x9f : bytes[0] == 0xf4 ? 0x8f : 0xbf;
    int64_t length = 1, whole = length_from_lead(bytes[0]);
    for (; length < whole && at + length < text.length; length++, low = 0x80, high = 0xbf)
        if (bytes[length] < low || bytes[length] > high) break;
    return length;
}

int64_t ingot_rt_count_sequences(ingot_string text) {
    int64_t count = 0;
    for (int64_t at = 0; at < text.length; at += sequence_length(text, at))
        count++;
    return count;
}

void ingot_rt_split_sequences(INGOT_ROW_PARAMETERS) {
    (void)worker, (void)in_count;
    ingot_string text = *(const ingot_string *)in, *sequences = out;
    for (int64_t k = 0, at = 0; k < out_count; at += sequences[k++].length)
        sequences[k] = (ingot_string){text.bytes + at, sequence_length(text, at)};
}

int32_t ingot_rt_code_point(ingot_string sequence) {
    const unsigned char *bytes = (const unsigned char *)sequence.bytes;
    if (sequence.length == 0 || sequence.length != length_from_lead(bytes[0])) return -1;
    int32_t point = bytes[0] & 0xff >> sequence.length;
    for (int64_t at = 1; at < sequence.length; at++)
        point = point << 6 | (bytes[at] & 0x3f);
    return point;
}

static int encoded_length(int32_t point) {
    return (point >= 0) + (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
}

char *ingot_put_utf8(char *to, uint32_t character) {
    if (character > 0x10ffff || character >> 11 == 0xd800 >> 11) character = 0xfffd;
    int more = encoded_length((int32_t)character) - 1;
    *to++ = (char)((more ? 0xff80u >> more : 0) | character >> 6 * more);
    while (more--)
        *to++ = (char)(0x80 | (character >> 6 * more & 0x3f));
    return to;
}

void ingot_rt_encode_row(INGOT_ROW_PARAMETERS) {
    (void)out_count;
    const int32_t *points = in;
    int64_t length = 0;
    for (int64_t k = 0; k < in_count; k++)
        length += encoded_length(points[k]);
    char *bytes = ingot_rt_string_room(worker, length);
    *(ingot_string *)out = bytes ? (ingot_string){bytes, length} : (ingot_string){"", 0};
    for (int64_t k = 0; bytes && k < in_count; k++)
        if (points[k] >= 0) bytes = ingot_put_utf8(bytes, (uint32_t)points[k]);
}
