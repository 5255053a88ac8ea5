/* relay_sluarun.so. Once it is loaded globally, prep/script's call of its own slurmd_script() binds
 * here. The plugin cannot be loaded that way: other plugins would bind to its init() and
 * plugin_type as well. */
#include <stdbool.h>

#pragma GCC visibility push(default)

int (*sluarun_relay_target)(void* job, void* credential, bool is_epilog);

int slurmd_script(void* job, void* credential, bool is_epilog) {
    return sluarun_relay_target(job, credential, is_epilog);
}
