#include "tests/bench/baseline.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <system_error>

namespace sluarun::bench {

Baseline::Baseline(const std::vector<std::string>& command) {
    std::array<int, 2> in{};
    std::array<int, 2> out{};
    if (::pipe2(in.data(), O_CLOEXEC) != 0 || ::pipe2(out.data(), O_CLOEXEC) != 0)
        throw std::system_error(errno, std::generic_category(), "pipe");
    std::vector<char*> arguments(command.size() + 1);
    std::ranges::transform(command, arguments.begin(),
                           [](const std::string& word) { return const_cast<char*>(word.c_str()); });
    posix_spawn_file_actions_t actions;
    ::posix_spawn_file_actions_init(&actions);
    ::posix_spawn_file_actions_adddup2(&actions, in[0], STDIN_FILENO);
    ::posix_spawn_file_actions_adddup2(&actions, out[1], STDOUT_FILENO);
    const int error =
        ::posix_spawn(&pid_, arguments[0], &actions, nullptr, arguments.data(), environ);
    ::posix_spawn_file_actions_destroy(&actions);
    if (error != 0)
        throw std::system_error(error, std::generic_category(), command[0]);
    ::close(in[0]);
    ::close(out[1]);
    requests_ = ::fdopen(in[1], "w");
    answers_ = ::fdopen(out[0], "r");
}

Baseline Baseline::forking(std::vector<std::string> command) {
    command.insert(command.begin(), BENCH_BUILD_DIR "/bare_fork");
    return Baseline(command);
}

Baseline::~Baseline() {
    std::fclose(requests_);
    std::fclose(answers_);
    ::waitpid(pid_, nullptr, 0);
}

Samples Baseline::take(unsigned count, std::chrono::microseconds pause) {
    std::fprintf(requests_, "%u %ld\n", count, static_cast<long>(pause.count()));
    std::fflush(requests_);
    Samples samples;
    for (double seconds = 0; samples.size() < count; samples.push_back(seconds))
        if (std::fscanf(answers_, "%lf", &seconds) != 1)
            return {};
    return samples;
}

} // namespace sluarun::bench
