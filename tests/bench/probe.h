/* The loop of a baseline program. Each request is a count and a pause in microseconds; the answer
 * is that many lines, each the seconds that one sample took. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static inline double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static inline int answer_requests(double (*sample)(void)) {
    for (unsigned count = 0, pause = 0; scanf("%u %u", &count, &pause) == 2; fflush(stdout))
        while (count-- > 0) {
            if (pause > 0)
                usleep(pause);
            printf("%.9f\n", sample());
        }
    return 0;
}
