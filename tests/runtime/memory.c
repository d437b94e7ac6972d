/* Where a context's memory comes from, and that all of it goes back. */
#include "runtime/context.h"
#include "runtime/system.h"
#include "tests/runtime/model.h"
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

typedef struct ledger {
    _Atomic int64_t requests, live_bytes, misaligned;
    int64_t refused; /* the number of the request that fails, from 1 */
} ledger;

static void *allocate(void *user, size_t bytes) {
    ledger *l = user;
    if (++l->requests == l->refused) return nullptr;
    l->live_bytes += (int64_t)bytes;
    l->misaligned += bytes % 64 != 0;
    return memset(aligned_alloc(64, bytes), 0xa5, bytes);
}

static void release(void *user, void *block, size_t bytes) {
    ((ledger *)user)->live_bytes -= (int64_t)bytes;
    free(block);
}

static ingot_options counted(int32_t threads, ledger *l) {
    return (ingot_options){threads, .allocator = {allocate, release, l}};
}

/* One failure is reported as such, and the same call then works. */
static void call_until_it_works(ingot_context *context, bags *b) {
    ingot_status status = call_bags(context, b);
    if (status == INGOT_OK) return;
    assert_int_equal(status, INGOT_OUT_OF_MEMORY);
    assert_contains(ingot_error_message(context), "out of memory");
    assert_int_equal(call_bags(context, b), INGOT_OK);
}

static void live_a_life(int32_t threads, ledger *l) {
    ingot_options options = counted(threads, l);
    ingot_context *context;
    if (ingot_context_create(&options, &context) != INGOT_OK) {
        assert_null(context);
        return;
    }
    bags b;
    for (int64_t batch = 4; batch <= MAX_BATCH; batch *= 4) {
        fill_bags(&b, batch);
        call_until_it_works(context, &b);
        assert_true(has_right_results(&b));
    }
    b.inputs[IDS] = b.outputs[SORTED];
    b.inputs[TAGS] = b.outputs[LABELS];
    ingot_status status = call_bags(context, &b);
    assert_true(status == INGOT_OK || status == INGOT_OUT_OF_MEMORY);
    ingot_context_destroy(context);
}

TEST(each_allocation_in_turn_may_fail) {
    for (int32_t threads = 1; threads <= 3; threads += 2)
        for (int64_t refused = 1;; refused++) {
            ledger l = {.refused = refused};
            live_a_life(threads, &l);
            assert_int_equal(l.live_bytes, 0);
            assert_int_equal(l.misaligned, 0);
            if (l.requests >= refused) continue;
            assert_true(refused > 20);
            break;
        }
}

TEST(a_million_calls_allocate_nothing) {
    ledger l = {};
    ingot_context *context = new_context(counted(1, &l));
    bags *good = new_bags(3), *bad = new_bags(3);
    bad->ids[0] = -1;
    assert_int_equal(call_bags(context, new_bags(MAX_BATCH)), INGOT_OK);
    int64_t requests = l.requests;
    size_t heap_bytes = mallinfo2().uordblks;
    for (int i = 0; i < 1000000; i++)
        assert_int_equal(call_bags(context, i % 1000 ? good : bad), i % 1000 ? INGOT_OK : INGOT_BAD_DATA);
    assert_int_equal(l.requests, requests);
    assert_int_equal(mallinfo2().uordblks, heap_bytes);
    ingot_context_destroy(context);
}

TEST(a_size_that_creeps_up_seldom_allocates) {
    ledger l = {};
    ingot_context *context = new_context(counted(1, &l));
    for (int64_t count = 1; count < 100000; count++)
        assert_non_null(ingot_rt_workspace(context->workers, count, 8));
    assert_in_range(l.requests, 2, 50);
    ingot_context_destroy(context);
}

TEST(sizes_that_overflow_are_out_of_memory) {
    const int64_t counts[] = {INT64_MAX, INT64_C(1) << 61, INGOT_MAX_SIZE + 1, INGOT_MAX_SIZE};
    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++) {
        ingot_context *context = new_context((ingot_options){1});
        assert_null(ingot_rt_workspace(context->workers, counts[i], 8));
        assert_contains(ingot_error_message(context), "out of memory");
        ingot_context_destroy(context);
    }
}

TEST(bad_options_are_refused) {
    ingot_context *context;
    assert_int_equal(ingot_context_create(&(ingot_options){-1}, &context), INGOT_BAD_ARGUMENT);
    assert_int_equal(ingot_context_create(&(ingot_options){.allocator = {allocate}}, &context),
                     INGOT_BAD_ARGUMENT);
    assert_null(context);
    ingot_context_destroy(nullptr);
}

TEST(large_blocks_are_aligned_and_whole) {
    for (size_t bytes = 1 << 19; bytes < 5 << 20; bytes += (1 << 18) - 64) {
        char *block = ingot_system_allocate(nullptr, bytes);
        assert_int_equal((uintptr_t)block % 64, 0);
        block[0] = block[bytes - 1] = 1;
        ingot_system_release(nullptr, block, bytes);
    }
}

TEST(the_stated_buffer_suits_every_call_at_any_address_with_no_heap) {
    size_t bytes = (size_t)ingot_buffer_bytes(&bags_model);
    bags *b = new_bags(0);
    for (size_t offset = 0; offset < 64; offset += 21) {
        char *buffer = (char *)until_test_ends(malloc(offset + bytes)) + offset;
        size_t heap_bytes = mallinfo2().uordblks;
        ingot_context *context;
        assert_int_equal(ingot_context_create_in(buffer, bytes, &context), INGOT_OK);
        for (int64_t batch = 0; batch <= MAX_BATCH; batch++) {
            fill_bags(b, batch);
            assert_int_equal(call_bags(context, b), INGOT_OK);
            assert_true(has_right_results(b));
        }
        assert_int_equal(ingot_thread_count(context), 1);
        assert_int_equal(mallinfo2().uordblks, heap_bytes);
        ingot_context_destroy(context);
    }
}

TEST(a_buffer_of_any_smaller_size_fails_cleanly) {
    bags *b = new_bags(MAX_BATCH);
    int failures = 0;
    for (size_t bytes = 1; bytes < (size_t)ingot_buffer_bytes(&bags_model); bytes += 59) {
        void *buffer = malloc(bytes);
        ingot_context *context;
        ingot_status status = ingot_context_create_in(buffer, bytes, &context);
        if (status == INGOT_OK) status = call_bags(context, b);
        assert_true(status == INGOT_OK ? has_right_results(b) : status == INGOT_OUT_OF_MEMORY);
        failures += status != INGOT_OK;
        free(buffer);
    }
    assert_true(failures > 100);
}

TEST(a_context_in_a_buffer_refuses_its_own_outputs) {
    size_t bytes = (size_t)ingot_buffer_bytes(&bags_model);
    ingot_context *context;
    assert_int_equal(ingot_context_create_in(until_test_ends(malloc(bytes)), bytes, &context), INGOT_OK);
    bags *b = new_bags(5);
    assert_int_equal(call_bags(context, b), INGOT_OK);
    b->tags[4] = ((const ingot_string *)b->outputs[LABELS].data)[4];
    assert_int_equal(call_bags(context, b), INGOT_BAD_ARGUMENT);
    assert_contains(ingot_error_message(context), "input 'tags' lies in the context's buffer");
}
