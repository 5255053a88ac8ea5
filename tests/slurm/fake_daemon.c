/* usage: fake_daemon NAME OFFSET AUTH_PLUGIN PREP_PLUGIN
 * Loads the PrEp plugin as the daemon NAME would whose version is OFFSET past that of the headers,
 * but with none of slurmctld's own symbols. Prints how far past them the plugin claims to be. */
#include <dlfcn.h>
#include <slurm/slurm.h>
#include <slurm/slurm_version.h>
#include <stdlib.h>
#include <string.h>

static const char* name;

bool running_in_slurmctld(void) {
    return strcmp(name, "slurmctld") == 0;
}

bool running_in_slurmd(void) {
    return strcmp(name, "slurmd") == 0;
}

bool run_in_daemon(uint32_t daemons) {
    return (daemons & (running_in_slurmctld() << 3 | running_in_slurmd() << 4)) != 0;
}

static void* load(const char* library, const char* symbol) {
    void* handle = dlopen(library, RTLD_LAZY);
    void* address = handle ? dlsym(handle, symbol) : nullptr;
    if (!address) {
        fprintf(stderr, "%s\n", dlerror());
        exit(2);
    }
    return address;
}

int main(int count, char** arguments) {
    if (count != 5)
        return 2;
    name = arguments[1];
    slurm_api_version(); /* So that libslurm is linked. */
    *(uint32_t*)load(arguments[3], "plugin_version") =
        SLURM_VERSION_NUMBER + strtol(arguments[2], nullptr, 0);
    printf("%d\n", (int)(*(uint32_t*)load(arguments[4], "plugin_version") - SLURM_VERSION_NUMBER));
    return ((int (*)(void))load(arguments[4], "init"))() == 0 ? 0 : 1;
}
