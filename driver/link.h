/* Libraries and executables: an object joined to the runtime by the system's tools. */
#ifndef INGOT_DRIVER_LINK_H
#define INGOT_DRIVER_LINK_H

#include "codegen/object.h"

typedef enum ingot_product {
    INGOT_OBJECT_FILE,
    INGOT_STATIC_LIBRARY,
    INGOT_SHARED_LIBRARY,
    INGOT_EXECUTABLE
} ingot_product;

/* Null stands for the default. */
typedef struct ingot_toolchain {
    const char *cc;                /* the C compiler that links */
    const char *runtime_directory; /* holds libingot_rt.a and libingot_io.a for the target */
} ingot_toolchain;

/* What the object of a product must export. */
ingot_object_kind ingot_kind_for(ingot_product product);
/* The caller checks the stream. */
void ingot_write_product(const ingot_object *object, ingot_product product, const ingot_toolchain *toolchain,
                         FILE *out);

#endif
