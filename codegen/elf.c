/* Writes an object file with its weights, which never pass through LLVM: it would copy them several times.
 * They are streamed after the file's last byte, and the header of their stub section is pointed there. */
#include "codegen/object.h"
#include <elf.h>
#include <inttypes.h>
#include <string.h>

/* Beyond this, a program's code and data no longer reach each other on every target. */
constexpr int64_t MAX_EMBEDDED_BYTES = INT64_C(2) << 30;

/* Null if the model has no embedded weight, so that LLVM dropped the stub. */
static Elf64_Shdr *find_section(char *file, const char *name) {
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)file;
    Elf64_Shdr *sections = (Elf64_Shdr *)(file + header->e_shoff);
    const char *names = file + sections[header->e_shstrndx].sh_offset;
    for (int k = 0; k < header->e_shnum; k++)
        if (strcmp(names + sections[k].sh_name, name) == 0) return &sections[k];
    return nullptr;
}

void ingot_write_object(const ingot_object *object, FILE *out) {
    static const char padding[INGOT_WEIGHT_ALIGNMENT];
    const ingot_descriptor *d = object->descriptor;
    int64_t total = d->weight_offsets[d->code.weight_count];
    if (total > MAX_EMBEDDED_BYTES)
        ingot_session_fail(d->session,
                           "the weights take %" PRId64 " MiB, and an object file can embed %" PRId64
                           "; leave the large ones in their files with `external: true`",
                           total >> 20, MAX_EMBEDDED_BYTES >> 20);

    size_t size = (object->size + sizeof padding - 1) / sizeof padding * sizeof padding;
    char *file = memcpy(ingot_allocate(d->session, size, 1), object->bytes, object->size);
    Elf64_Shdr *section = find_section(file, object->machine->architecture->weight_section);
    if (section && total > 0) {
        section->sh_offset = size;
        section->sh_size = total;
    }
    fwrite(file, 1, size, out);
    for (int64_t k = 0; k < d->code.weight_count; k++) {
        if (d->weight_bytes[k] == 0) continue;
        fwrite(d->code.weights[k], 1, d->weight_bytes[k], out);
        fwrite(padding, 1, d->weight_offsets[k + 1] - d->weight_offsets[k] - d->weight_bytes[k], out);
    }
}
