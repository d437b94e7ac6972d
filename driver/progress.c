/* The progress line is drawn by a thread of its own, since LLVM reports nothing while it works. */
#include "driver/progress.h"
#include "runtime/io/terminal.h"
#include "runtime/thread.h"
#include <stdio.h>
#include <time.h>

#define ERASE_LINE "\033[K"

/* Once a second, so a quick compilation shows nothing. */
static void *draw(void *argument) {
    ingot_progress *progress = argument;
    struct timespec next;
    clock_gettime(CLOCK_REALTIME, &next);
    int seconds = 0;
    pthread_mutex_lock(&progress->lock);
    for (next.tv_sec++; progress->activity;) {
        if (pthread_cond_timedwait(&progress->stopped, &progress->lock, &next) == 0) continue;
        if (progress->activity) fprintf(stderr, ERASE_LINE "%s (%d s)\r", progress->activity, ++seconds);
        next.tv_sec++;
    }
    pthread_mutex_unlock(&progress->lock);
    if (seconds > 0) fputs(ERASE_LINE, stderr);
    return nullptr;
}

void ingot_show_progress(ingot_progress *progress, const char *activity) {
    progress->activity = activity;
    if (progress->is_shown || !ingot_is_terminal()) return;
    pthread_mutex_init(&progress->lock, nullptr);
    pthread_cond_init(&progress->stopped, nullptr);
    progress->is_shown = ingot_start_thread(&progress->thread, nullptr, draw, progress);
}

void ingot_hide_progress(ingot_progress *progress) {
    if (!progress->is_shown) return;
    pthread_mutex_lock(&progress->lock);
    progress->activity = nullptr;
    pthread_cond_signal(&progress->stopped);
    pthread_mutex_unlock(&progress->lock);
    pthread_join(progress->thread, nullptr);
    pthread_cond_destroy(&progress->stopped);
    pthread_mutex_destroy(&progress->lock);
    progress->is_shown = false;
}
