#include "tests/support/program.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

namespace sluarun::test {

std::string built_program(const std::string& name) {
    return SLUARUN_BUILD_DIR "/bin/" + name;
}

Program::Program(const Launch& launch) {
    // env(1) replaces itself with the program, so the pid is the program's.
    std::vector<std::string> words{"env", "-C", launch.directory.empty() ? "." : launch.directory};
    words.insert(words.end(), launch.environment.begin(), launch.environment.end());
    words.insert(words.end(), launch.arguments.begin(), launch.arguments.end());
    std::vector<char*> argv(words.size() + 1);
    for (std::size_t index = 0; index < words.size(); ++index)
        argv[index] = words[index].data();

    posix_spawn_file_actions_t actions;
    ::posix_spawn_file_actions_init(&actions);
    const auto redirect = [&](int descriptor, const std::string& path, int mode) {
        ::posix_spawn_file_actions_addopen(&actions, descriptor, path.c_str(), mode, 0);
    };
    redirect(STDIN_FILENO, files_.write("in", launch.input), O_RDONLY);
    redirect(STDOUT_FILENO, files_.write("out", ""), O_WRONLY | O_APPEND);
    redirect(STDERR_FILENO, files_.write("err", ""), O_WRONLY | O_APPEND);

    posix_spawnattr_t attributes;
    sigset_t every_signal;
    ::sigfillset(&every_signal);
    ::posix_spawnattr_init(&attributes);
    ::posix_spawnattr_setsigdefault(&attributes, &every_signal);
    ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF);

    const int error = ::posix_spawnp(&pid_, "env", &actions, &attributes, argv.data(), environ);
    ::posix_spawnattr_destroy(&attributes);
    ::posix_spawn_file_actions_destroy(&actions);
    if (error != 0)
        throw std::system_error(error, std::generic_category(), "env");
}

Program::~Program() {
    if (pid_ != 0) {
        signal(SIGKILL);
        ::waitpid(pid_, nullptr, 0);
    }
}

void Program::signal(int number) const {
    if (pid_ != 0)
        ::kill(pid_, number);
}

Finished Program::wait() {
    int status = 0;
    if (pid_ == 0 || ::waitpid(pid_, &status, 0) != pid_)
        throw std::logic_error("the program has already been waited for");
    pid_ = 0;
    return {WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status), out(), err()};
}

} // namespace sluarun::test
