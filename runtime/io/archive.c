/* Reads zip archives in place, and inflates their members with libdeflate. The directory is read
 * here because Debian's minizip misreads Zip64 sizes, which NumPy writes for arrays of 2 GiB or more. */
#include "runtime/io/archive.h"
#include "runtime/io/crc.h"
#include "runtime/io/zip.h"
#include <libdeflate.h>
#include <string.h>

#define MAX_DEFLATE_RATIO 1032 /* zlib's technical notes derive it */

struct ingot_archive {
    ingot_io *io;
    const char *path;
    ingot_string file;    /* from where the archive starts */
    ingot_string entries; /* those of the directory that are still to be listed */
};

static void require_sound(const ingot_archive *archive, bool condition) {
    if (!condition) ingot_io_fail(archive->io, archive->path, "the archive is damaged or cut short");
}

/* Takes bytes from the front of `rest`. All reading of entries and members goes through here. */
static ingot_string take(const ingot_archive *archive, ingot_string *rest, uint64_t count) {
    require_sound(archive, count <= (uint64_t)rest->length);
    ingot_string taken = {rest->bytes, (int64_t)count};
    *rest = (ingot_string){rest->bytes + count, rest->length - taken.length};
    return taken;
}

static uint64_t number_at(ingot_string record, int64_t offset, size_t bytes) {
    uint64_t number = 0;
    memcpy(&number, record.bytes + offset, bytes);
    return number;
}

static ingot_string take_record(const ingot_archive *archive, ingot_string *rest, uint64_t signature,
                                uint64_t bytes) {
    ingot_string record = take(archive, rest, bytes);
    require_sound(archive, number_at(record, 0, 4) == signature);
    return record;
}

static ingot_string file_from(const ingot_archive *archive, uint64_t offset) {
    ingot_string rest = archive->file;
    take(archive, &rest, offset);
    return rest;
}

/* The last record, which only a comment may follow. */
static int64_t find_end(const ingot_archive *archive) {
    int64_t last = archive->file.length - ZIP_END_BYTES;
    for (int64_t at = last; at >= 0 && last - at <= UINT16_MAX; at--)
        if (number_at(archive->file, at, 4) == ZIP_END) return at;
    ingot_io_fail(archive->io, archive->path, "it is not a .npz file, or it is cut short");
}

/* The directory ends where the last records begin. Offsets count from the start of the archive, which may
 * follow other bytes in its file. */
ingot_archive *ingot_open_archive(ingot_io *io, const char *path) {
    ingot_archive *archive = ingot_io_allocate(io, 1, sizeof *archive);
    ingot_string file = ingot_file_contents(io, path);
    *archive = (ingot_archive){io, path, file};
    int64_t end = find_end(archive), locator = end - ZIP64_LOCATOR_BYTES;
    uint64_t bytes = number_at(file, end + 12, 4), offset = number_at(file, end + 16, 4);
    if (locator >= ZIP64_END_BYTES && number_at(file, locator, 4) == ZIP64_LOCATOR) {
        end = locator - ZIP64_END_BYTES;
        require_sound(archive, number_at(file, end, 4) == ZIP64_END);
        bytes = number_at(file, end + 40, 8);
        offset = number_at(file, end + 48, 8);
    }
    require_sound(archive, bytes <= (uint64_t)end && offset <= (uint64_t)end - bytes);
    archive->entries = (ingot_string){file.bytes + end - bytes, (int64_t)bytes};
    archive->file = file_from(archive, (uint64_t)end - bytes - offset);
    return archive;
}

static void read_wide_numbers(const ingot_archive *archive, ingot_string fields, ingot_member *member) {
    while (fields.length >= 4) {
        ingot_string head = take(archive, &fields, 4), field = take(archive, &fields, number_at(head, 2, 2));
        uint64_t *numbers[] = {&member->bytes, &member->packed_bytes, &member->place};
        for (int k = 0; k < 3 && number_at(head, 0, 2) == ZIP64_FIELD; k++)
            if (*numbers[k] == UINT32_MAX) *numbers[k] = number_at(take(archive, &field, 8), 0, 8);
    }
}

bool ingot_next_member(ingot_archive *archive, ingot_member *out_member) {
    ingot_string *rest = &archive->entries;
    if (!rest->length) return false;
    ingot_string entry = take_record(archive, rest, ZIP_ENTRY, ZIP_ENTRY_BYTES);
    ingot_string name = take(archive, rest, number_at(entry, 28, 2));
    *out_member = (ingot_member){.name = ingot_io_format(archive->io, "%.*s", (int)name.length, name.bytes),
                                 .flags = number_at(entry, 8, 2),
                                 .method = number_at(entry, 10, 2),
                                 .crc = number_at(entry, 16, 4),
                                 .packed_bytes = number_at(entry, 20, 4),
                                 .bytes = number_at(entry, 24, 4),
                                 .place = number_at(entry, 42, 4)};
    read_wide_numbers(archive, take(archive, rest, number_at(entry, 30, 2)), out_member);
    take(archive, rest, number_at(entry, 32, 2)); /* its comment */
    return true;
}

static ingot_string inflate_member(const ingot_archive *archive, ingot_string packed, uint64_t bytes) {
    require_sound(archive, bytes / MAX_DEFLATE_RATIO <= (uint64_t)packed.length);
    char *to = ingot_io_allocate(archive->io, (int64_t)bytes, 1);
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    if (!inflater) ingot_io_fail(archive->io, NULL, "out of memory");
    enum libdeflate_result result =
        libdeflate_deflate_decompress(inflater, packed.bytes, (size_t)packed.length, to, bytes, NULL);
    libdeflate_free_decompressor(inflater);
    require_sound(archive, result == LIBDEFLATE_SUCCESS);
    return (ingot_string){to, (int64_t)bytes};
}

ingot_string ingot_open_member(const ingot_archive *archive, ingot_member *member) {
    if (member->flags & ZIP_IS_ENCRYPTED || (member->method != ZIP_STORED && member->method != ZIP_DEFLATED))
        ingot_io_fail(archive->io, archive->path, "%s is encrypted, or compressed otherwise than by deflate",
                      member->name);
    ingot_string rest = file_from(archive, member->place);
    ingot_string header = take_record(archive, &rest, ZIP_HEADER, ZIP_HEADER_BYTES);
    take(archive, &rest, number_at(header, 26, 2) + number_at(header, 28, 2)); /* its name and extra fields */
    ingot_string contents = take(archive, &rest, member->packed_bytes);
    if (member->method == ZIP_DEFLATED) contents = inflate_member(archive, contents, member->bytes);
    member->found_crc = ingot_begin_crc(archive->io, (ingot_string){0}, contents);
    return contents;
}

void ingot_check_member(const ingot_archive *archive, const ingot_member *member) {
    require_sound(archive, ingot_finish_crc(member->found_crc) == member->crc);
}
