#include "tests/support/guarded.h"
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static size_t page_bytes() {
    return (size_t)sysconf(_SC_PAGESIZE);
}

static size_t whole_pages(size_t bytes) {
    return (bytes + page_bytes() - 1) / page_bytes() * page_bytes();
}

void *allocate_guarded(size_t bytes, bool at_end) {
    size_t page = page_bytes(), room = whole_pages(bytes);
    char *start = mmap(nullptr, room + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED || mprotect(start + page, room, PROT_READ | PROT_WRITE) != 0) abort();
    return memset(start + page + (at_end ? room - bytes : 0), 0xA5, bytes);
}

void release_guarded(void *block, size_t bytes) {
    size_t page = page_bytes();
    munmap((char *)block - (uintptr_t)block % page - page, whole_pages(bytes) + 2 * page);
}
