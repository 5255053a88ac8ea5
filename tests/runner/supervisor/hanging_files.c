/* Preloaded, this makes files hang as on an NFS mount whose server is away. While there is a file
 * NAME.hangs in the working directory, opening or syncing a file whose path holds NAME waits. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static void hang_for(const char* path) {
    const char* const marks[][2] = {{"switch.lua", "switch.lua.hangs"},
                                    {"journal", "journal.hangs"},
                                    {"/state/", "state.hangs"},
                                    {"/log", "log.hangs"}};
    for (size_t index = 0; index < sizeof marks / sizeof *marks; ++index)
        while (strstr(path, marks[index][0]) && access(marks[index][1], F_OK) == 0)
            usleep(2000);
}

static void hang_for_descriptor(int descriptor) {
    char link[32];
    char path[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    if (readlink(link, path, sizeof path - 1) > 0)
        hang_for(path);
}

int open(const char* path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    const int mode = (flags & O_CREAT) != 0 ? va_arg(rest, int) : 0;
    va_end(rest);
    hang_for(path);
    return openat(AT_FDCWD, path, flags, mode);
}

int fsync(int descriptor) {
    hang_for_descriptor(descriptor);
    return ((int (*)(int))dlsym(RTLD_NEXT, "fsync"))(descriptor);
}

int fdatasync(int descriptor) {
    return fsync(descriptor);
}
