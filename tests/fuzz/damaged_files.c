/* Each tensor format, cut at every length and changed at every byte. */
#include "tests/fuzz/tensor_files.h"
#include "tests/support/files.h"
#include <sys/stat.h>

/* The last `idle_bytes` of the file say nothing. */
static void damage(const char *path, size_t idle_bytes) {
    struct stat status;
    assert_true(write_sample_tensors(path));
    assert_int_equal(stat(path, &status), 0);
    char *bytes = (char *)read_text(path);
    size_t size = (size_t)status.st_size;
    assert_true(try_tensor_file(path, bytes, size));
    for (size_t at = 0; at < size; at++) {
        if (at < size - idle_bytes && try_tensor_file(path, bytes, at))
            fail_msg("%s reads when cut to %zu of its %zu bytes", path, at, size);
        char kept = bytes[at];
        for (const char *change = "9[\"\xff"; *change; change++) {
            bytes[at] = *change;
            try_tensor_file(path, bytes, size);
        }
        bytes[at] = kept;
    }
}

TEST(damaged_tensor_files_never_crash) {
    damage("t.json", 1);
    damage("t.npy", 0);
    damage("t.npz", 0);
    damage("t.safetensors", 0);
}
