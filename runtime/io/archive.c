/* Reads and writes zip archives with minizip. */
#include "runtime/io/archive.h"
#include "runtime/context.h"
#include <minizip/unzip.h>
#include <minizip/zip.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define BLOCK_BYTES (1 << 18) /* still in the cache when its CRC is taken */
#define STRETCH_BYTES (8 << 20)
#define MAX_DEFLATE_RATIO 1032 /* zlib's technical notes derive it */

struct ingot_archive {
    ingot_io *io;
    const char *path;
    FILE *stream; /* when reading */
    unzFile reader;
    zipFile writer;
    uint64_t members_left;
};

/* minizip gets the archive's stream in place of one that it opens, and does not close it. */
static voidpf lend_stream(voidpf stream, const void *path, int mode) {
    (void)path, (void)mode;
    return stream;
}

static int keep_stream(voidpf opaque, voidpf stream) {
    (void)opaque, (void)stream;
    return 0;
}

static zlib_filefunc64_def stream_functions(FILE *stream) {
    zlib_filefunc64_def functions;
    fill_fopen64_filefunc(&functions);
    functions.zopen64_file = lend_stream;
    functions.zclose_file = keep_stream;
    functions.opaque = stream;
    return functions;
}

static void close_archive(void *thing, size_t bytes) {
    (void)bytes;
    ingot_archive *archive = thing;
    if (archive->reader) unzClose(archive->reader);
    if (archive->writer) zipClose(archive->writer, NULL);
    if (archive->stream) fclose(archive->stream);
}

static ingot_archive *new_archive(ingot_io *io, const char *path) {
    ingot_archive *archive = ingot_io_allocate(io, 1, sizeof *archive);
    *archive = (ingot_archive){io, path};
    return ingot_io_own(io, archive, 0, close_archive);
}

static size_t next_block(uint64_t done, uint64_t total) {
    return total - done < BLOCK_BYTES ? total - done : BLOCK_BYTES;
}

/* ---- Reading ---- */

static void require_sound(const ingot_archive *archive, bool condition) {
    if (!condition) ingot_io_fail(archive->io, archive->path, "the archive is damaged or cut short");
}

ingot_archive *ingot_open_archive(ingot_io *io, const char *path) {
    ingot_archive *archive = new_archive(io, path);
    if (!(archive->stream = fopen(path, "rbe"))) ingot_io_fail_on_file(io, path, "read");
    zlib_filefunc64_def functions = stream_functions(archive->stream);
    unz_global_info64 directory;
    archive->reader = unzOpen2_64(path, &functions);
    if (!archive->reader || unzGetGlobalInfo64(archive->reader, &directory) != UNZ_OK)
        ingot_io_fail(io, path, "it is not a .npz file, or it is cut short");
    archive->members_left = directory.number_entry;
    return archive;
}

static unz_file_info64 describe_member(const ingot_archive *archive, char *name, size_t name_bytes) {
    unz_file_info64 info;
    require_sound(archive, unzGetCurrentFileInfo64(archive->reader, &info, name, name_bytes, NULL, 0, NULL,
                                                   0) == UNZ_OK);
    return info;
}

bool ingot_next_member(ingot_archive *archive, ingot_member *out_member) {
    if (!archive->members_left) return false;
    unz64_file_pos position;
    require_sound(archive, unzGetFilePos64(archive->reader, &position) == UNZ_OK);
    size_t length = describe_member(archive, NULL, 0).size_filename;
    *out_member = (ingot_member){ingot_io_zeros(archive->io, (int64_t)length + 1, 1),
                                 position.pos_in_zip_directory, position.num_of_file};
    describe_member(archive, out_member->name, length);
    if (--archive->members_left) require_sound(archive, unzGoToNextFile(archive->reader) == UNZ_OK);
    return true;
}

/* A stored member, which minizip would copy a byte at a time. Threads take a stretch each. */
typedef struct stored_member {
    int file;
    uint64_t start, bytes;
    char *to;
    uLong *crcs; /* of each stretch */
} stored_member;

static uint64_t stretch_end(const stored_member *member, int64_t stretch) {
    uint64_t end = (uint64_t)(stretch + 1) * STRETCH_BYTES;
    return end < member->bytes ? end : member->bytes;
}

static void read_stretches(ingot_worker *worker, const void *captures, int64_t begin, int64_t end) {
    const stored_member *member = captures;
    for (int64_t stretch = begin; stretch < end; stretch++)
        for (uint64_t done = (uint64_t)stretch * STRETCH_BYTES; done < stretch_end(member, stretch);) {
            ssize_t got =
                pread(member->file, member->to + done, next_block(done, stretch_end(member, stretch)),
                      (off_t)(member->start + done));
            if (got <= 0) {
                ingot_rt_reject(worker, "cut short");
                return;
            }
            member->crcs[stretch] = crc32_z(member->crcs[stretch], (Bytef *)member->to + done, (size_t)got);
            done += (uint64_t)got;
        }
}

static bool read_stored(const ingot_archive *archive, char *to, const unz_file_info64 *info) {
    int64_t count = (int64_t)(info->uncompressed_size / STRETCH_BYTES) + 1;
    stored_member member = {fileno(archive->stream), unzGetCurrentFileZStreamPos64(archive->reader),
                            info->uncompressed_size, to, ingot_io_zeros(archive->io, count, sizeof(uLong))};
    ingot_context *context;
    if (ingot_context_create(&(ingot_options){count > 2 ? 0 : 1}, &context))
        ingot_io_fail(archive->io, NULL, "out of memory");
    bool is_whole =
        !ingot_rt_parallel(context->workers, read_stretches, &member, count, (int64_t)member.bytes);
    ingot_context_destroy(context);
    uLong crc = member.crcs[0];
    for (int64_t i = 1; i < count; i++)
        crc = crc32_combine(crc, member.crcs[i],
                            (z_off_t)(stretch_end(&member, i) - stretch_end(&member, i - 1)));
    return is_whole && crc == info->crc;
}

static bool read_deflated(const ingot_archive *archive, char *to, const unz_file_info64 *info) {
    for (uint64_t done = 0; done < info->uncompressed_size;) {
        int got = unzReadCurrentFile(archive->reader, to + done,
                                     (unsigned)next_block(done, info->uncompressed_size));
        if (got <= 0) return false;
        done += (uint64_t)got;
    }
    return true;
}

ingot_string ingot_read_member(ingot_archive *archive, const ingot_member *member) {
    require_sound(archive, unzGoToFilePos64(archive->reader,
                                            &(unz64_file_pos){member->place, member->number}) == UNZ_OK);
    unz_file_info64 info = describe_member(archive, NULL, 0);
    bool is_stored = info.compression_method == 0;
    if (info.flag & 1 || (!is_stored && info.compression_method != Z_DEFLATED))
        ingot_io_fail(archive->io, archive->path, "%s is encrypted, or compressed otherwise than by deflate",
                      member->name);
    struct stat status;
    require_sound(archive,
                  !fstat(fileno(archive->stream), &status) &&
                      info.compressed_size <= (uint64_t)status.st_size &&
                      info.uncompressed_size <= info.compressed_size * (is_stored ? 1 : MAX_DEFLATE_RATIO));

    char *bytes = ingot_io_allocate(archive->io, (int64_t)info.uncompressed_size, 1);
    require_sound(archive, unzOpenCurrentFile(archive->reader) == UNZ_OK);
    bool is_whole = (is_stored ? read_stored : read_deflated)(archive, bytes, &info);
    require_sound(archive, unzCloseCurrentFile(archive->reader) == UNZ_OK && is_whole);
    return (ingot_string){bytes, (int64_t)info.uncompressed_size};
}

/* ---- Writing ---- */

static void require_written(const ingot_archive *archive, bool condition) {
    if (!condition) ingot_io_fail_on_file(archive->io, archive->path, "write");
}

ingot_archive *ingot_begin_archive(ingot_io *io, const char *path, FILE *out) {
    ingot_archive *archive = new_archive(io, path);
    zlib_filefunc64_def functions = stream_functions(out);
    require_written(archive, !fseek(out, 0, SEEK_CUR));
    archive->writer = zipOpen2_64(path, APPEND_STATUS_CREATE, NULL, &functions);
    require_written(archive, archive->writer);
    return archive;
}

static void write_bytes(const ingot_archive *archive, ingot_string text) {
    for (uint64_t done = 0; done < (uint64_t)text.length; done += BLOCK_BYTES)
        require_written(archive,
                        zipWriteInFileInZip(archive->writer, text.bytes + done,
                                            (unsigned)next_block(done, (uint64_t)text.length)) == ZIP_OK);
}

void ingot_add_member(ingot_archive *archive, const char *name, ingot_string head, ingot_string body) {
    enum { NAME_IS_UTF8 = 1 << 11 };
    static const zip_fileinfo epoch = {.tmz_date = {.tm_mday = 1, .tm_year = 1980}};
    /* Deflate at level 0 compresses nothing, and minizip copies it in blocks, not a byte at a time. */
    require_written(archive, zipOpenNewFileInZip4_64(archive->writer, name, &epoch, NULL, 0, NULL, 0, NULL,
                                                     Z_DEFLATED, 0, false, -MAX_WBITS, DEF_MEM_LEVEL,
                                                     Z_DEFAULT_STRATEGY, NULL, 0, 0, NAME_IS_UTF8,
                                                     head.length + body.length > INT32_MAX) == ZIP_OK);
    write_bytes(archive, head);
    write_bytes(archive, body);
    require_written(archive, zipCloseFileInZip(archive->writer) == ZIP_OK);
}

void ingot_finish_archive(ingot_archive *archive) {
    zipFile writer = archive->writer;
    archive->writer = NULL;
    require_written(archive, zipClose(writer, NULL) == ZIP_OK);
}
