/* The zip archives that .npz files are. These functions fail as those of support.h do. */
#ifndef INGOT_RUNTIME_IO_ARCHIVE_H
#define INGOT_RUNTIME_IO_ARCHIVE_H

#include "runtime/io/support.h"

typedef struct ingot_archive ingot_archive;

typedef struct ingot_member {
    char *name;
    uint64_t flags, method, crc, packed_bytes, bytes, place; /* as the directory gives them */
    struct ingot_crc *found_crc;                             /* once it is open */
} ingot_member;

ingot_archive *ingot_open_archive(ingot_io *io, const char *path);
/* False after the last. */
bool ingot_next_member(ingot_archive *archive, ingot_member *out_member);
/* Its bytes, which lie in the file unless they are compressed. They may be damaged: copy them meanwhile, but
 * give nothing out before ingot_check_member has returned. */
ingot_string ingot_open_member(const ingot_archive *archive, ingot_member *member);
void ingot_check_member(const ingot_archive *archive, const ingot_member *member);

typedef struct ingot_archive_writer {
    ingot_io *io;
    const char *path;
    FILE *out; /* stays open */
    /* These start as zeros. */
    ingot_buffer directory;
    uint64_t member_count, written_bytes;
} ingot_archive_writer;

/* The member is `head` and then `body`, and starts at a multiple of 64 bytes. */
void ingot_add_member(ingot_archive_writer *archive, const char *name, ingot_string head, ingot_string body);
void ingot_finish_archive(ingot_archive_writer *archive);

#endif
