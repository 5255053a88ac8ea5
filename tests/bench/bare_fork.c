/* The floor: fork, exit and wait in a minimal, dynamically linked program. With arguments, the
 * child executes them. */
#include "probe.h"

#include <fcntl.h>
#include <sys/wait.h>

static char** command;

static double fork_and_wait(void) {
    const double began = now();
    const pid_t child = fork();
    if (child == 0) {
        if (*command && dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDOUT_FILENO) >= 0)
            execvp(*command, command);
        _exit(*command ? 127 : 0);
    }
    int status = 0;
    if (waitpid(child, &status, 0) != child || status != 0)
        exit(1);
    return now() - began;
}

int main(int count, char** arguments) {
    command = arguments + (count > 0);
    return answer_requests(fork_and_wait);
}
