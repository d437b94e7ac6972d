/* Encoding UTF-8, for the readers of files. What generated code calls is in strings.h. */
#ifndef INGOT_RUNTIME_UTF8_H
#define INGOT_RUNTIME_UTF8_H

#include <stdint.h>

/* Writes one to four bytes and returns their end. A number that is no character gives U+FFFD. */
char *ingot_put_utf8(char *to, uint32_t character);

#endif
