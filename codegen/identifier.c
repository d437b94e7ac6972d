/* Turns names into identifiers that no keyword, and no macro or type of the standard headers, can disturb. */
#include "codegen/identifier.h"
#include <ctype.h>
#include <string.h>

#define CAPITALS "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define DIGITS "0123456789"

static const char identifier_characters[] = CAPITALS "abcdefghijklmnopqrstuvwxyz_" DIGITS;

static const char reserved_words[] =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char class co_await co_return"
    " co_yield compl complex concept const const_cast consteval constexpr constinit continue decltype default"
    " delete do double dynamic_cast else enum errno explicit export extern false float for friend goto I if"
    " imaginary inline int linux long math_errhandling mutable namespace new noexcept noreturn not not_eq"
    " nullptr operator or or_eq private protected public register reinterpret_cast requires restrict return"
    " short signed sizeof static static_assert static_cast stderr stdin stdout struct switch template this"
    " thread_local throw true try typedef typeid typename typeof typeof_unqual union unix unsigned using"
    " virtual void volatile while xor xor_eq ";

static bool is_reserved(ingot_session *session, const char *name) {
    size_t length = strlen(name);
    bool may_be_macro = length >= 3 && strspn(name, CAPITALS DIGITS "_") == length;
    bool may_be_type =
        (length >= 2 && strcmp(name + length - 2, "_t") == 0) || strstr(name, "ingot_") == name;
    return may_be_macro || may_be_type || strstr(reserved_words, ingot_format(session, " %s ", name));
}

static bool is_taken(const ingot_namespace *space, const char *name) {
    for (int k = 0; k < space->names.count; k++)
        if (strcmp(space->names.items[k], name) == 0) return true;
    return false;
}

const char *ingot_new_identifier(ingot_session *session, ingot_namespace *space, const char *wanted) {
    /* The implementation's own names start with an underscore. */
    char *name = ingot_format(session, "%s%s", isalpha((unsigned char)*wanted) ? "" : "x", wanted);
    for (char *c = name; *c; c++)
        if (!strchr(identifier_characters, *c)) *c = '_';
    if (!space->is_suffix && is_reserved(session, name)) name = ingot_format(session, "%s_", name);
    while (is_taken(space, name))
        name = ingot_format(session, "%s_", name);
    INGOT_PUSH(session, space->names, name);
    return name;
}

bool ingot_is_identifier(const char *text) {
    return !strchr(DIGITS, *text) && text[strspn(text, identifier_characters)] == '\0';
}

const char *ingot_upper_case(ingot_session *session, const char *text) {
    char *upper = ingot_format(session, "%s", text);
    for (char *c = upper; *c; c++)
        *c = (char)toupper((unsigned char)*c);
    return upper;
}
