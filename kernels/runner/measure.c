/* Measures a kernel by reading a meter around it: the clock, or an emulator's instruction count. */
#include "runner.h"

#include <time.h>
#include <unistd.h>

/* The descriptors on which a counting emulator is asked, and answers. */
enum { COUNT_QUESTIONS = 62, COUNT_ANSWERS = 63 };
/* A sample of time is the mean of as many calls as fit in this. */
enum { SAMPLE_NANOSECONDS = 5000000 };

static struct {
    uint32_t kind;
    bool running;
    bool marked; /* the kernel chose the part to measure */
    uint64_t started, total, intervals;
} meter;

static uint64_t read_clock(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000u + (uint64_t)now.tv_nsec;
}

static uint64_t read_count(void) {
    static char question[] = "\ncount?\n";
    uint64_t count;
    if (writev(COUNT_QUESTIONS, &(struct iovec){question, sizeof question - 1}, 1) < 0 ||
        readv(COUNT_ANSWERS, &(struct iovec){&count, sizeof count}, 1) != sizeof count)
        optest__die("the launcher does not count instructions");
    return count;
}

/* Never inlined, so that every interval holds the same instructions of theirs. */
__attribute__((noinline)) static void start_meter(void) {
    meter.running = true;
    meter.started = meter.kind == METER_TIME ? read_clock() : read_count();
}

__attribute__((noinline)) static void stop_meter(void) {
    meter.total += (meter.kind == METER_TIME ? read_clock() : read_count()) - meter.started;
    meter.intervals++;
    meter.running = false;
}

bool optest__pause_meter(void) {
    if (!meter.running) return false;
    stop_meter();
    return true;
}

void optest__resume_meter(void) { start_meter(); }

__attribute__((noinline)) void optest_measure_begin(optest_call *call) {
    (void)call;
    if (meter.kind == METER_NONE || (meter.marked && meter.running)) return;
    if (!meter.marked) meter.total = meter.intervals = 0;
    meter.marked = true;
    start_meter();
}

__attribute__((noinline)) void optest_measure_end(optest_call *call) {
    (void)call;
    if (meter.running) stop_meter();
}

/* What an empty interval reads as. */
static uint64_t cost_of_reading(optest_call *call) {
    uint64_t least = UINT64_MAX;
    for (int i = 0; i < (meter.kind == METER_TIME ? 64 : 2); ++i) {
        meter.marked = false;
        optest_measure_begin(call);
        optest_measure_end(call);
        if (meter.total < least) least = meter.total;
    }
    return least;
}

static optest_status measure_call(optest_call *call, optest_kernel kernel, uint64_t cost,
                                  sample *into) {
    call->scratch_count = 0;
    meter.marked = false;
    meter.total = meter.intervals = 0;
    start_meter();
    optest_status status = kernel(call);
    optest_measure_end(call);
    cost *= meter.intervals;
    into->total += meter.total > cost ? meter.total - cost : 0;
    into->calls++;
    return status;
}

optest_status optest__measure(optest_call *call, optest_kernel kernel) {
    /* The first call pays for page faults, lazy binding and whatever the kernel caches. */
    optest_status status = kernel(call);
    meter.kind = call->meter;
    const uint64_t cost = cost_of_reading(call);
    for (uint32_t i = 0; i < call->sample_count; ++i) {
        call->samples[i] = (sample){0, 0};
        const uint64_t deadline = meter.kind == METER_TIME ? read_clock() + SAMPLE_NANOSECONDS : 0;
        while (status == OPTEST_OK) {
            status = measure_call(call, kernel, cost, &call->samples[i]);
            if (!deadline || read_clock() >= deadline) break;
        }
    }
    meter.kind = METER_NONE;
    return status;
}
