/* Names, numbers, strings and symbols, spelled as in Python. The text is valid UTF-8. */
#include "frontend/syntax/lexer.h"
#include <ctype.h>
#include <math.h>
#include <stdckdint.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define FAIL(lexer, ...) ingot_fail_at((lexer)->b->session, (lexer)->token.at, __VA_ARGS__)

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

/* The digit's value in any base up to 16, or 16. */
static int digit_value(char c) {
    if (is_digit(c)) return c - '0';
    return isxdigit((unsigned char)c) ? tolower((unsigned char)c) - 'a' + 10 : 16;
}

/* The code point at `text`, and its length. */
static uint32_t decode(const char *text, int *out_bytes) {
    uint32_t code = (unsigned char)text[0];
    int bytes = 1;
    if (code >= 0xC0) {
        code &= code >= 0xF0 ? 0x07 : code >= 0xE0 ? 0x0F : 0x1F;
        for (; (text[bytes] & 0xC0) == 0x80; bytes++)
            code = code << 6 | (text[bytes] & 0x3F);
    }
    *out_bytes = bytes;
    return code;
}

static char *encode(char *out, uint32_t code) {
    int following = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    *out++ = (char)((following ? 0xFF80U >> following : 0) | code >> (6 * following));
    while (following--)
        *out++ = (char)(0x80 | (code >> (6 * following) & 0x3F));
    return out;
}

/* Names may be in any script. What is ruled out is the punctuation that word processors and input methods
 * put in place of ASCII's, which would otherwise hide inside a name. */
static bool is_letter(uint32_t code) {
    static const uint32_t punctuation[][2] = {
        {0x80, 0xBF},     {0xD7, 0xD7},     {0xF7, 0xF7},     {0x2000, 0x2BFF}, {0x3000, 0x3004},
        {0x3008, 0x3020}, {0xFE10, 0xFE6F}, {0xFEFF, 0xFF20}, {0xFF3B, 0xFF40}, {0xFF5B, 0xFF65}};
    if (code < 0x80) return code == '_' || isalpha((int)code);
    for (size_t k = 0; k < INGOT_COUNT_OF(punctuation); k++)
        if (code >= punctuation[k][0] && code <= punctuation[k][1]) return false;
    return true;
}

static const char *skip_word(const char *text) {
    for (int bytes = 0; is_letter(decode(text, &bytes)) || is_digit(*text);)
        text += bytes;
    return text;
}

static const char *skip_digits(const char *text, int base) {
    while (digit_value(*text) < base || (*text == '_' && digit_value(text[1]) < base))
        text++;
    return text;
}

static const ingot_value *integer_of(ingot_lexer *lexer, const char *digits, const char *end, int base) {
    ingot_wide value = 0;
    for (; digits < end; digits++)
        if (*digits != '_' && (ckd_mul(&value, value, base) || ckd_add(&value, value, digit_value(*digits))))
            FAIL(lexer, "this integer is too large");
    return ingot_int_value(lexer->b, value);
}

static double real_of(ingot_lexer *lexer, const char *text, const char *end) {
    char *plain = INGOT_NEW(lexer->b->session, char, (size_t)(end - text) + 1);
    for (char *out = plain; text < end; text++)
        if (*text != '_') *out++ = *text;
    return strtod(plain, nullptr);
}

/* Each scanner sets the token's value, if it has one, and returns the token's end. */

static const char *scan_decimal(ingot_lexer *lexer, const char *text) {
    const char *whole_end = skip_digits(text, 10), *end = whole_end;
    if (*end == '.') end = skip_digits(end + 1, 10);
    if (*end == 'e' || *end == 'E') {
        const char *exponent = end + 1 + (end[1] == '+' || end[1] == '-');
        if (is_digit(*exponent)) end = skip_digits(exponent, 10);
    }
    if (*end == 'j' || *end == 'J') {
        lexer->token.value = ingot_complex_value(lexer->b, 0, real_of(lexer, text, end));
        return end + 1;
    }
    if (end != whole_end) {
        lexer->token.value = ingot_float_value(lexer->b, real_of(lexer, text, end));
        return end;
    }
    lexer->token.value = integer_of(lexer, text, end, 10);
    if (*text == '0' && lexer->token.value->integer != 0)
        FAIL(lexer, "an integer cannot start with 0, which YAML reads as octal; drop the 0, or write 0o");
    return end;
}

static const char *scan_number(ingot_lexer *lexer, const char *text) {
    int prefix = *text == '0' ? tolower((unsigned char)text[1]) : 0;
    int base = prefix == 'x' ? 16 : prefix == 'o' ? 8 : prefix == 'b' ? 2 : 0;
    const char *end = base ? skip_digits(text + 2, base) : scan_decimal(lexer, text);
    if (skip_word(end) != end || (base && end == text + 2))
        FAIL(lexer, "'%.*s' is not a number", (int)(skip_word(end) - text), text);
    if (base) lexer->token.value = integer_of(lexer, text + 2, end, base);
    return end;
}

/* Writes what the escape after a backslash stands for, and returns the escape's end. */
static const char *scan_escape(ingot_lexer *lexer, const char *text, bool is_bytes, char **out) {
    static const char letters[] = "abfnrtv\\'\"", meanings[] = "\a\b\f\n\r\t\v\\'\"";
    const char *letter = *text ? strchr(letters, *text) : nullptr;
    if (letter) *(*out)++ = meanings[letter - letters];
    if (letter || *text == '\n') return text + 1;

    int hex_digits = *text == 'x' ? 2 : is_bytes ? 0 : *text == 'u' ? 4 : *text == 'U' ? 8 : 0;
    if (!hex_digits && digit_value(*text) >= 8) { /* no escape, so the backslash stays, as in '\d' */
        *(*out)++ = '\\';
        return text;
    }
    int base = hex_digits ? 16 : 8, count = 0;
    const char *digits = hex_digits ? text + 1 : text;
    uint32_t code = 0;
    for (; count < (hex_digits ? hex_digits : 3) && digit_value(digits[count]) < base; count++)
        code = code * (uint32_t)base + (uint32_t)digit_value(digits[count]);
    if (count < hex_digits || code > 0x10FFFF || (code >= 0xD800 && code <= 0xDFFF))
        FAIL(lexer, "'\\%.*s' is not a character", (int)(digits + count - text), text);
    if (is_bytes)
        *(*out)++ = (char)code;
    else
        *out = encode(*out, code);
    return digits + count;
}

/* `quote` follows a prefix made of b, for bytes, and r, for no escapes. */
static const char *scan_string(ingot_lexer *lexer, const char *prefix, const char *quote) {
    bool is_bytes = false, is_raw = false;
    for (; prefix < quote; prefix++)
        *(*prefix == 'b' ? &is_bytes : &is_raw) = true;
    const char *limit = lexer->scalar->text + lexer->scalar->length, *close = quote + 1;
    while (close < limit && *close != *quote)
        close += *close == '\\' ? 2 : 1;
    if (close >= limit)
        FAIL(lexer, "this string has no closing %c%s", *quote,
             lexer->scalar->is_plain ? "; if YAML cut it at ' #' or a comma, put the expression in quotes"
                                     : "");
    char *bytes = INGOT_NEW(lexer->b->session, char, (size_t)(close - quote)), *out = bytes;
    for (const char *text = quote + 1; text < close;) {
        if (*text == '\\' && !is_raw)
            text = scan_escape(lexer, text + 1, is_bytes, &out);
        else
            *out++ = *text++;
    }
    lexer->token.value = ingot_text_value(lexer->b, bytes, out - bytes);
    return close + 1;
}

static bool spells(const char *text, const char *end, const char *word) {
    return strlen(word) == (size_t)(end - text) && !strncmp(text, word, strlen(word));
}

static const char *scan_word(ingot_lexer *lexer, const char *text) {
    static const char *const keywords[] = {"and", "or", "not", "lambda"};
    const char *end = skip_word(text);
    lexer->token.kind = INGOT_TOKEN_NAME;
    for (size_t k = 0; k < INGOT_COUNT_OF(keywords); k++)
        if (spells(text, end, keywords[k])) lexer->token.kind = INGOT_TOKEN_SYMBOL;
    if (spells(text, end, "None")) lexer->token.value = &ingot_none;
    if (spells(text, end, "True") || spells(text, end, "False"))
        lexer->token.value = ingot_bool_value(lexer->b, *text == 'T');
    return end;
}

static const char *scan_symbol(ingot_lexer *lexer, const char *text) {
    static const char *const pairs[] = {"**", "//", "<<", ">>", "<=", ">=", "==", "!="};
    if (!strncmp(text, "...", 3)) {
        lexer->token.value = &ingot_ellipsis;
        return text + 3;
    }
    lexer->token.kind = INGOT_TOKEN_SYMBOL;
    for (size_t k = 0; k < INGOT_COUNT_OF(pairs); k++)
        if (!strncmp(text, pairs[k], 2)) return text + 2;
    if (*text && strchr("+-*/%@&|^~<>=()[],:.?", *text)) return text + 1;
    int bytes = 0;
    uint32_t code = decode(text, &bytes);
    if (code > ' ' && code <= '~') FAIL(lexer, "unexpected '%c'", *text);
    if (code < 0xA0) FAIL(lexer, "unexpected control character U+%04X", code);
    FAIL(lexer, "unexpected '%.*s' (U+%04X); punctuation and spaces must be ASCII", bytes, text, code);
}

static const char *scan_token(ingot_lexer *lexer, const char *text) {
    const char *quote = text + strspn(text, "br");
    int bytes = 0;
    if (quote - text <= 2 && (*quote == '\'' || *quote == '"')) return scan_string(lexer, text, quote);
    if (is_digit(text[*text == '.'])) return scan_number(lexer, text);
    if (is_letter(decode(text, &bytes))) return scan_word(lexer, text);
    /* YAML's spellings, where they end the scalar and follow at most a sign. */
    if (text - lexer->scalar->text <= (strspn(lexer->scalar->text, "+-") > 0) &&
        (!strcasecmp(text, ".inf") || !strcasecmp(text, ".nan"))) {
        lexer->token.value = ingot_float_value(lexer->b, strtod(text + 1, nullptr));
        return text + 4;
    }
    return scan_symbol(lexer, text);
}

void ingot_next_token(ingot_lexer *lexer) {
    const ingot_yaml *scalar = lexer->scalar;
    const char *previous = lexer->token.text, *text = previous + lexer->token.length;
    for (text += strspn(text, " \t\r\n"); *text == '#'; text += strspn(text, " \t\r\n"))
        text += strcspn(text, "\r\n");
    ingot_yaml_follow(scalar, &lexer->cursor, (int)(previous - scalar->text), (int)(text - scalar->text));
    lexer->token = (ingot_token){.text = text, .at = lexer->cursor.at};
    if (text == scalar->text + scalar->length) return;
    lexer->token.length = (int)(scan_token(lexer, text) - text);
    if (lexer->token.value) lexer->token.kind = INGOT_TOKEN_LITERAL;
}

ingot_lexer ingot_start_lexer(ingot_builder *b, const ingot_yaml *scalar) {
    ingot_lexer lexer = {b, scalar, {.text = scalar->text}, scalar->start};
    ingot_next_token(&lexer);
    return lexer;
}
