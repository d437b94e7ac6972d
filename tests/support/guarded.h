/* Memory between two pages that fault when they are touched. */
#ifndef INGOT_TESTS_SUPPORT_GUARDED_H
#define INGOT_TESTS_SUPPORT_GUARDED_H

#include <stddef.h>

/* A block that ends at the page after it, or else starts at the page before it. Its bytes are all 0xA5. */
void *allocate_guarded(size_t bytes, bool at_end);
void release_guarded(void *block, size_t bytes);

#endif
