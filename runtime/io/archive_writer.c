/* Writes zip archives whose members are stored and aligned, so that they can be read in place. Every size and
 * offset is in its Zip64 form, so large files take no other path than small ones. */
#include "runtime/io/archive.h"
#include "runtime/io/zip.h"
#include <libdeflate.h>
#include <string.h>

enum {
    PADDING_FIELD = 0xd935, /* Android's: the alignment, then zeros */
    VERSION = 45,           /* the first with Zip64 */
    FIRST_DAY = 1 << 5 | 1, /* 1980-01-01, so that equal tensors give equal files */
    ALIGNMENT = 64
};

/* Appends pairs of a width in bytes and a number. */
#define PUT(archive, buffer, ...)                                                                            \
    put_numbers((archive)->io, buffer, sizeof((number[]){__VA_ARGS__}) / sizeof(number),                     \
                (number[]){__VA_ARGS__})

typedef struct number {
    size_t bytes;
    uint64_t value;
} number;

static void put_numbers(ingot_io *io, ingot_buffer *buffer, size_t count, const number *numbers) {
    for (const number *n = numbers; n < numbers + count; n++)
        memcpy(ingot_extend(io, buffer, n->bytes), &n->value, n->bytes);
}

static void write_bytes(ingot_archive_writer *archive, const char *bytes, size_t count) {
    if (count && fwrite(bytes, count, 1, archive->out) != 1)
        ingot_io_fail_on_file(archive->io, archive->path, "write");
    archive->written_bytes += count;
}

/* What a member's header and its entry in the directory have in common. */
static void describe_member(const ingot_archive_writer *archive, ingot_buffer *to, uint32_t crc,
                            size_t name_bytes, size_t extra_bytes) {
    PUT(archive, to, {2, VERSION}, {2, ZIP_NAME_IS_UTF8}, {2, ZIP_STORED}, {2, 0}, {2, FIRST_DAY}, {4, crc},
        {4, UINT32_MAX}, {4, UINT32_MAX}, {2, name_bytes}, {2, extra_bytes});
}

void ingot_add_member(ingot_archive_writer *archive, const char *name, ingot_string head, ingot_string body) {
    enum { HEADER_EXTRA_BYTES = 20 + 6, ENTRY_EXTRA_BYTES = 28 };
    ingot_io *io = archive->io;
    size_t name_bytes = strlen(name);
    if (name_bytes > UINT16_MAX) ingot_io_fail(io, archive->path, "a name is too long for a .npz");
    uint64_t bytes = (uint64_t)(head.length + body.length), start = archive->written_bytes;
    uint32_t crc = libdeflate_crc32(0, head.bytes, (size_t)head.length);
    if (body.length) crc = libdeflate_crc32(crc, body.bytes, (size_t)body.length);

    ingot_buffer header = {0}, *directory = &archive->directory;
    size_t padding = -(start + ZIP_HEADER_BYTES + name_bytes + HEADER_EXTRA_BYTES) % ALIGNMENT;
    PUT(archive, &header, {4, ZIP_HEADER});
    describe_member(archive, &header, crc, name_bytes, HEADER_EXTRA_BYTES + padding);
    memcpy(ingot_extend(io, &header, name_bytes), name, name_bytes);
    PUT(archive, &header, {2, ZIP64_FIELD}, {2, 16}, {8, bytes}, {8, bytes});
    PUT(archive, &header, {2, PADDING_FIELD}, {2, 2 + padding}, {2, ALIGNMENT});
    memset(ingot_extend(io, &header, padding), 0, padding);
    write_bytes(archive, header.data, header.bytes);
    write_bytes(archive, head.bytes, (size_t)head.length);
    write_bytes(archive, body.bytes, (size_t)body.length);

    PUT(archive, directory, {4, ZIP_ENTRY}, {2, VERSION});
    describe_member(archive, directory, crc, name_bytes, ENTRY_EXTRA_BYTES);
    /* No comment, the first disk, no attributes, and the offset in the field below. */
    PUT(archive, directory, {2, 0}, {2, 0}, {2, 0}, {4, 0}, {4, UINT32_MAX});
    memcpy(ingot_extend(io, directory, name_bytes), name, name_bytes);
    PUT(archive, directory, {2, ZIP64_FIELD}, {2, 24}, {8, bytes}, {8, bytes}, {8, start});
    archive->member_count++;
}

void ingot_finish_archive(ingot_archive_writer *archive) {
    ingot_buffer *tail = &archive->directory;
    uint64_t start = archive->written_bytes, bytes = tail->bytes, count = archive->member_count;
    PUT(archive, tail, {4, ZIP64_END}, {8, ZIP64_END_BYTES - 12}, {2, VERSION}, {2, VERSION}, {4, 0}, {4, 0},
        {8, count}, {8, count}, {8, bytes}, {8, start});
    PUT(archive, tail, {4, ZIP64_LOCATOR}, {4, 0}, {8, start + bytes}, {4, 1});
    PUT(archive, tail, {4, ZIP_END}, {2, 0}, {2, 0}, {2, UINT16_MAX}, {2, UINT16_MAX}, {4, UINT32_MAX},
        {4, UINT32_MAX}, {2, 0});
    write_bytes(archive, tail->data, tail->bytes);
}
