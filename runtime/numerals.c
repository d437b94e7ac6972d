/* Numbers as text and back. */
#include "runtime/strings.h"
#include <locale.h>
#include <math.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { USUAL_BYTES = 64 }; /* of a numeral; longer ones take a slower way */

/* The program may have chosen a decimal comma. Returns the thread's locale, for restore_locale. */
static locale_t use_c_locale(void) {
    return uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
}

static void restore_locale(locale_t before) {
    locale_t used = uselocale(before);
    if (used != before) freelocale(used);
}

ingot_string ingot_rt_decimal(ingot_worker *worker, int64_t value) {
    char digits[USUAL_BYTES], *end = digits + sizeof digits, *first = end;
    uint64_t magnitude = value < 0 ? -(uint64_t)value : (uint64_t)value;
    do {
        *--first = (char)('0' + magnitude % 10);
        magnitude /= 10;
    } while (magnitude);
    if (value < 0) *--first = '-';
    char *bytes = ingot_rt_string_room(worker, end - first);
    if (!bytes) return (ingot_string){"", 0};
    return (ingot_string){memcpy(bytes, first, (size_t)(end - first)), end - first};
}

static ingot_string print(ingot_worker *worker, const char *format, ...) {
    va_list value, again;
    va_start(value, format);
    va_copy(again, value);
    locale_t before = use_c_locale();
    char usual[USUAL_BYTES];
    int length = vsnprintf(usual, sizeof usual, format, value);
    char *bytes = ingot_rt_string_room(worker, length < 0 ? INT64_MAX : (int64_t)length + 1);
    if (bytes && length < USUAL_BYTES)
        memcpy(bytes, usual, (size_t)length);
    else if (bytes)
        length = vsnprintf(bytes, (size_t)length + 1, format, again);
    restore_locale(before);
    va_end(again);
    va_end(value);
    return bytes && length >= 0 ? (ingot_string){bytes, length} : (ingot_string){"", 0};
}

ingot_string ingot_rt_format_integer(ingot_worker *worker, ingot_string format, int64_t value) {
    return print(worker, format.bytes, (long long)value);
}

/* The sign of a computed NaN depends on the processor and on the order of operands, so it is not shown. */
ingot_string ingot_rt_format_real(ingot_worker *worker, ingot_string format, double value) {
    return print(worker, format.bytes, isnan(value) ? fabs(value) : value);
}

typedef struct integer {
    bool valid, negative;
    uint64_t magnitude;
} integer;

static integer read_integer(ingot_string text) {
    text = ingot_rt_strip(text);
    if (text.length == 0) return (integer){0};
    int64_t at = *text.bytes == '-' || *text.bytes == '+';
    integer number = {.valid = at < text.length, .negative = *text.bytes == '-'};
    for (; number.valid && at < text.length; at++) {
        unsigned digit = (unsigned)(text.bytes[at] - '0');
        number.valid = digit < 10 && number.magnitude <= (UINT64_MAX - digit) / 10;
        number.magnitude = number.magnitude * 10 + digit;
    }
    return number;
}

int32_t ingot_rt_is_integer(ingot_string text, int64_t lowest, uint64_t highest) {
    integer number = read_integer(text);
    if (number.negative) return number.valid && lowest < 0 && number.magnitude <= -(uint64_t)lowest;
    return number.valid && number.magnitude <= highest;
}

uint64_t ingot_rt_parse_integer(ingot_string text) {
    integer number = read_integer(text);
    return number.negative ? -number.magnitude : number.magnitude;
}

uint64_t ingot_rt_parse_real(ingot_worker *worker, ingot_string text, int32_t single) {
    text = ingot_rt_strip(text);
    char usual[USUAL_BYTES], *end;
    char *terminated = text.length < USUAL_BYTES ? usual : ingot_rt_string_room(worker, text.length + 1);
    if (text.length == 0 || !terminated) return INGOT_NOT_A_REAL;
    *(char *)mempcpy(terminated, text.bytes, (size_t)text.length) = '\0';

    locale_t before = use_c_locale();
    double value = single ? (double)strtof(terminated, &end) : strtod(terminated, &end);
    restore_locale(before);
    if (end != terminated + text.length) return INGOT_NOT_A_REAL;
    if (isnan(value)) value = NAN; /* the text can spell any payload, even that of INGOT_NOT_A_REAL */
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}
