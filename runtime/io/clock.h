/* Measuring time. */
#ifndef INGOT_RUNTIME_IO_CLOCK_H
#define INGOT_RUNTIME_IO_CLOCK_H

#include <stddef.h>
#include <stdint.h>

int64_t ingot_now_ns(void);
/* Sorts at least one time, and returns their median. */
double ingot_sort_for_median(double *times, size_t count);

#endif
