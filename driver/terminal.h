/* What the command shows only to a person at a terminal: colour and progress. */
#ifndef INGOT_DRIVER_TERMINAL_H
#define INGOT_DRIVER_TERMINAL_H

#include <pthread.h>
#include <stdbool.h>

/* Of standard error. */
bool ingot_wants_colour(void);

/* A line on standard error that says what a long compilation is doing. It starts as all zeros. */
typedef struct ingot_progress {
    bool is_shown;
    _Atomic(const char *) activity; /* NULL tells the thread to stop */
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t stopped;
} ingot_progress;

void ingot_show_progress(ingot_progress *progress, const char *activity);
/* Erases the line. Call it before printing anything else. */
void ingot_hide_progress(ingot_progress *progress);

#endif
