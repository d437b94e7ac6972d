/* The zip archives that .npz files are. These functions fail as those of support.h do. */
#ifndef INGOT_RUNTIME_IO_ARCHIVE_H
#define INGOT_RUNTIME_IO_ARCHIVE_H

#include "runtime/io/support.h"

typedef struct ingot_archive ingot_archive;

typedef struct ingot_member {
    char *name;
    uint64_t place, number; /* in the archive's directory */
} ingot_member;

ingot_archive *ingot_open_archive(ingot_io *io, const char *path);
/* False after the last. */
bool ingot_next_member(ingot_archive *archive, ingot_member *out_member);
/* Its bytes, checked against their CRC and aligned to 64. */
ingot_string ingot_read_member(ingot_archive *archive, const ingot_member *member);

/* `out` must be able to seek, and stays open. */
ingot_archive *ingot_begin_archive(ingot_io *io, const char *path, FILE *out);
void ingot_add_member(ingot_archive *archive, const char *name, ingot_string head, ingot_string body);
void ingot_finish_archive(ingot_archive *archive);

#endif
