/* What slurmscriptd adds to a request: one that runs burst_buffer.lua, less one that does not. */
#include "probe.h"

#include <slurm/slurm.h>
#include <string.h>

static double ping(void) {
    const double began = now();
    if (slurm_ping(0) != SLURM_SUCCESS)
        exit(1);
    return now() - began;
}

static double script_call(void) {
    const double overhead = ping();
    char* answer = nullptr;
    const double began = now();
    if (slurm_load_burst_buffer_stat(0, nullptr, &answer) != SLURM_SUCCESS || !answer ||
        !strstr(answer, "vni"))
        exit(1);
    return now() - began - overhead;
}

int main(void) {
    slurm_init(nullptr);
    return answer_requests(script_call);
}
