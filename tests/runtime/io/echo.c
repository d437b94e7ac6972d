#include "tests/runtime/io/echo.h"
#include "tests/support/json.h"
#include <stdlib.h>
#include <string.h>

const ingot_tensor_type *type_of(int32_t dtype, const char *letters) {
    ingot_tensor_type *type = until_test_ends(malloc(sizeof *type));
    ingot_dim *dims = until_test_ends(calloc(INGOT_MAX_RANK, sizeof *dims));
    *type = (ingot_tensor_type){"x", dtype, (int64_t)strlen(letters), 0, dims};
    for (int axis = 0; letters[axis]; axis++) {
        char letter = letters[axis];
        if (letter == 'r') type->ragged_rank = axis;
        dims[axis].size = letter == 'r'   ? INGOT_DIM_RAGGED
                          : letter == '?' ? INGOT_DIM_VARIABLE
                                          : letter - '0';
    }
    return type;
}

const char *convert(const ingot_tensor_type *type, const char *from, const char *single, const char *to) {
    ingot_io io = {};
    ingot_model model = {.input_count = 1, .inputs = type};
    ingot_tensor *tensor = ingot_read_inputs(&io, &model, from, &single, single != nullptr);
    const char *error =
        tensor && ingot_write_tensors(&io, to, type, tensor, 1) ? nullptr : text_of("%s", io.error);
    ingot_io_release(&io);
    return error;
}

const char *echo_file(const ingot_tensor_type *type, const char *from, const char *single) {
    const char *error = convert(type, from, single, "echo.json");
    if (error) return error;
    const char *shape = strstr(read_text("echo.json"), "\"shape\"");
    return text_of("%.*s", (int)(strlen(shape) - strlen("}}\n")), shape);
}

const char *echo(const ingot_tensor_type *type, const char *value) {
    write_text("in.json", with_double_quotes(text_of("{'x': %s}", value)));
    return echo_file(type, "in.json", nullptr);
}
