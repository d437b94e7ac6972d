/* ONNX models, cut at every length and changed at every byte. */
#include "frontend/onnx/model.h"
#include "tests/fuzz/onnx_files.h"
#include "tests/support/files.h"
#include <string.h>

TEST(damaged_onnx_models_never_crash) {
    static const char *const names[] = {"scan9_sum", "maxpool_2d_ceil", "if"};
    ingot_session session = {};
    for (size_t k = 0; k < INGOT_COUNT_OF(names); k++) {
        ProtobufCBinaryData file = onnx_map_file(
            &session, text_of("/usr/share/libonnx-testdata/data/node/test_%s/model.onnx", names[k]));
        uint8_t *model = memcpy(ingot_allocate(&session, 1, file.len), file.data, file.len);
        assert_true(try_onnx_file(model, file.len));
        for (size_t at = 0; at < file.len; at++) {
            try_onnx_file(model, at);
            for (int bit = 1; bit <= 0x40; bit <<= 3) {
                model[at] = (uint8_t)(file.data[at] ^ bit);
                try_onnx_file(model, file.len);
            }
            model[at] = file.data[at];
        }
    }
    ingot_session_release(&session);
}
