/* Writes zip archives whose members are stored and aligned, so that they can be read in place. Every size and
 * offset is in its Zip64 form, so large files take no other path than small ones. */
#include "runtime/io/archive.h"
#include "runtime/io/crc.h"
#include "runtime/io/zip.h"
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum {
    PADDING_FIELD = 0xd935, /* Android's: the alignment, then zeros */
    VERSION = 45,           /* the first with Zip64 */
    FIRST_DAY = 1 << 5 | 1, /* 1980-01-01, so that equal tensors give equal files */
    ALIGNMENT = 64,
    CRC_OFFSET = 14 /* in a member's header */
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
        ingot_io_append(io, buffer, &n->value, n->bytes);
}

/* A failure shows in the stream. */
static void write_bytes(ingot_archive_writer *archive, const char *bytes, size_t count) {
    if (count && !ferror(archive->out)) fwrite(bytes, count, 1, archive->out);
    archive->written_bytes += count;
}

static void check_stream(const ingot_archive_writer *archive) {
    if (ferror(archive->out)) ingot_io_fail_on_file(archive->io, archive->path, "write");
}

/* Where the next byte goes, or -1 if it could not be changed later, as in a pipe. */
static off_t revisable_position(FILE *out) {
    return fcntl(fileno(out), F_GETFL) & O_APPEND ? -1 : ftello(out);
}

static void revise(const ingot_archive_writer *archive, off_t position, uint32_t word) {
    if (fflush(archive->out) || pwrite(fileno(archive->out), &word, sizeof word, position) != sizeof word)
        ingot_io_fail_on_file(archive->io, archive->path, "write");
}

/* What a member's header and its entry in the directory have in common. */
static void describe_member(const ingot_archive_writer *archive, ingot_buffer *to, uint32_t crc,
                            size_t name_bytes, size_t extra_bytes) {
    PUT(archive, to, {2, VERSION}, {2, ZIP_NAME_IS_UTF8}, {2, ZIP_STORED}, {2, 0}, {2, FIRST_DAY}, {4, crc},
        {4, UINT32_MAX}, {4, UINT32_MAX}, {2, name_bytes}, {2, extra_bytes});
}

/* With 0 for the CRC. */
static ingot_buffer make_header(const ingot_archive_writer *archive, ingot_string name, uint64_t bytes) {
    enum { EXTRA_BYTES = 20 + 6 };
    size_t name_bytes = (size_t)name.length;
    size_t padding = -(archive->written_bytes + ZIP_HEADER_BYTES + name_bytes + EXTRA_BYTES) % ALIGNMENT;
    ingot_buffer header = {0};
    PUT(archive, &header, {4, ZIP_HEADER});
    describe_member(archive, &header, 0, name_bytes, EXTRA_BYTES + padding);
    ingot_io_append(archive->io, &header, name.bytes, name_bytes);
    PUT(archive, &header, {2, ZIP64_FIELD}, {2, 16}, {8, bytes}, {8, bytes});
    PUT(archive, &header, {2, PADDING_FIELD}, {2, 2 + padding}, {2, ALIGNMENT});
    memset(ingot_extend(archive->io, &header, padding), 0, padding);
    return header;
}

/* Returns the CRC. It comes before the bytes, so one that is still being computed is filled in afterwards. */
static uint32_t write_member(ingot_archive_writer *archive, ingot_buffer header, ingot_string head,
                             ingot_string body) {
    ingot_crc *crc = ingot_begin_crc(archive->io, head, body);
    off_t to_revise = ingot_is_crc_pending(crc) ? revisable_position(archive->out) : -1;
    if (to_revise < 0) memcpy(header.data + CRC_OFFSET, &(uint32_t){ingot_finish_crc(crc)}, sizeof(uint32_t));
    write_bytes(archive, header.data, header.bytes);
    write_bytes(archive, head.bytes, (size_t)head.length);
    write_bytes(archive, body.bytes, (size_t)body.length);
    uint32_t value = ingot_finish_crc(crc); /* before any failure, after which the caller may free the body */
    check_stream(archive);
    if (to_revise >= 0) revise(archive, to_revise + CRC_OFFSET, value);
    return value;
}

static void list_member(ingot_archive_writer *archive, ingot_string name, uint32_t crc, uint64_t bytes,
                        uint64_t start) {
    enum { EXTRA_BYTES = 28 };
    ingot_buffer *directory = &archive->directory;
    PUT(archive, directory, {4, ZIP_ENTRY}, {2, VERSION});
    describe_member(archive, directory, crc, (size_t)name.length, EXTRA_BYTES);
    /* No comment, the first disk, no attributes, and the offset in the field below. */
    PUT(archive, directory, {2, 0}, {2, 0}, {2, 0}, {4, 0}, {4, UINT32_MAX});
    ingot_io_append(archive->io, directory, name.bytes, (size_t)name.length);
    PUT(archive, directory, {2, ZIP64_FIELD}, {2, 24}, {8, bytes}, {8, bytes}, {8, start});
    archive->member_count++;
}

void ingot_add_member(ingot_archive_writer *archive, const char *name, ingot_string head, ingot_string body) {
    ingot_string text = {name, (int64_t)strlen(name)};
    if (text.length > UINT16_MAX) ingot_io_fail(archive->io, archive->path, "a name is too long for a .npz");
    uint64_t bytes = (uint64_t)(head.length + body.length), start = archive->written_bytes;
    uint32_t crc = write_member(archive, make_header(archive, text, bytes), head, body);
    list_member(archive, text, crc, bytes, start);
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
    check_stream(archive);
}
