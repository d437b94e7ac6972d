/* The CRC-32 of an archive's member. It takes about as long as copying the bytes does, so that of many bytes
 * is computed on a thread of its own, while the caller copies or writes them. */
#ifndef INGOT_RUNTIME_IO_CRC_H
#define INGOT_RUNTIME_IO_CRC_H

#include "runtime/io/support.h"

typedef struct ingot_crc ingot_crc;

/* Of `head` and then `body`, which must last until it is finished or the ingot_io is released. */
ingot_crc *ingot_begin_crc(ingot_io *io, ingot_string head, ingot_string body);
/* Whether it got a thread, for which ingot_finish_crc would wait. */
bool ingot_is_crc_pending(const ingot_crc *crc);
uint32_t ingot_finish_crc(ingot_crc *crc);

#endif
