/* Runs libdeflate's CRC on a new thread, or at once if the bytes are few or the system refuses a thread. */
#include "runtime/io/crc.h"
#include "runtime/thread.h"
#include <libdeflate.h>

#define THREAD_BYTES (4 << 20) /* take several times as long as starting a thread */

struct ingot_crc {
    ingot_string parts[2];
    uint32_t value;
    bool is_pending;
    pthread_t thread;
};

static void *compute(void *argument) {
    ingot_crc *crc = argument;
    for (const ingot_string *part = crc->parts; part < crc->parts + 2; part++)
        if (part->length) crc->value = libdeflate_crc32(crc->value, part->bytes, (size_t)part->length);
    return NULL;
}

static void await(void *crc, size_t bytes) {
    (void)bytes;
    ingot_finish_crc(crc);
}

ingot_crc *ingot_begin_crc(ingot_io *io, ingot_string head, ingot_string body) {
    ingot_crc *crc = ingot_io_allocate(io, 1, sizeof *crc);
    *crc = (ingot_crc){{head, body}};
    ingot_io_own(io, crc, 0, await);
    crc->is_pending =
        head.length + body.length >= THREAD_BYTES && ingot_start_thread(&crc->thread, NULL, compute, crc);
    if (!crc->is_pending) compute(crc);
    return crc;
}

bool ingot_is_crc_pending(const ingot_crc *crc) {
    return crc->is_pending;
}

uint32_t ingot_finish_crc(ingot_crc *crc) {
    if (crc->is_pending) pthread_join(crc->thread, NULL);
    crc->is_pending = false;
    return crc->value;
}
