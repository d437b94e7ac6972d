/* Starting a thread that takes no signals, which stay the host's business. */
#ifndef INGOT_RUNTIME_THREAD_H
#define INGOT_RUNTIME_THREAD_H

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>

/* As pthread_create. False if the system refuses. */
static inline bool ingot_start_thread(pthread_t *out_thread, const pthread_attr_t *attributes,
                                      void *(*run)(void *), void *argument) {
    sigset_t all, old;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &old);
    bool has_started = !pthread_create(out_thread, attributes, run, argument);
    pthread_sigmask(SIG_SETMASK, &old, NULL);
    return has_started;
}

#endif
