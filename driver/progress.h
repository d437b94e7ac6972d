/* A line on standard error that tells a person at a terminal what a long compilation is doing. */
#ifndef INGOT_DRIVER_PROGRESS_H
#define INGOT_DRIVER_PROGRESS_H

#include <pthread.h>

/* It starts as all zeros. */
typedef struct ingot_progress {
    bool is_shown;
    _Atomic(const char *) activity; /* Null tells the thread to stop */
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t stopped;
} ingot_progress;

void ingot_show_progress(ingot_progress *progress, const char *activity);
/* Erases the line. Call it before printing anything else. */
void ingot_hide_progress(ingot_progress *progress);

#endif
