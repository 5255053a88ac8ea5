#include "runner/system/subprocess.hpp"

#include "protocol/base/text.hpp"
#include "runner/system/process_tree.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>

namespace sluarun {
namespace {

struct Capture {
    bool open() {
        std::array ends{-1, -1};
        ::pipe2(ends.data(), O_CLOEXEC);
        reading = Descriptor(ends[0]);
        writing = Descriptor(ends[1]);
        return reading && ::fcntl(reading.get(), F_SETFL, O_NONBLOCK) == 0;
    }

    /// One read empties a pipe of the usual size.
    void read() {
        std::array<char, 64 * kibibyte> chunk;
        ssize_t count = 0;
        do {
            count = reading ? ::read(reading.get(), chunk.data(), chunk.size()) : 0;
            text.append(chunk.data(), std::max<ssize_t>(count, 0));
        } while (count == std::ssize(chunk) && !overflows());
        if (count == 0)
            reading = {};
    }

    bool overflows() const { return text.size() > max_program_output_bytes; }

    Descriptor reading;
    Descriptor writing;
    std::string text;
};

std::vector<char*> pointers_to(std::vector<std::string>& texts) {
    std::vector<char*> pointers(texts.size() + 1);
    std::ranges::transform(texts, pointers.begin(), [](std::string& text) { return text.data(); });
    return pointers;
}

std::vector<std::string> variables_for(const ProgramOrder& order) {
    std::vector<std::string> variables;
    for (char** inherited = environ; *inherited; ++inherited)
        variables.emplace_back(*inherited);
    for (const auto& [name, value] : order.variables) {
        const std::string start = name + '=';
        std::erase_if(variables, [&](const std::string& old) { return old.starts_with(start); });
        if (value)
            variables.push_back(start + *value);
    }
    return variables;
}

Result<pid_t> spawn_program(ProgramOrder& order, Capture& output, Capture& errors) {
    const std::string action = "run " + in_quotes(order.arguments.front());
    // A file, since a pipe would block us, or raise SIGPIPE, if the program does not read.
    const Descriptor input(::memfd_create("stdin", MFD_CLOEXEC));
    if (!input || !write_all(input.get(), order.input) || ::lseek(input.get(), 0, SEEK_SET) != 0 ||
        !output.open() || !errors.open())
        return system_error(action);

    posix_spawn_file_actions_t actions;
    ::posix_spawn_file_actions_init(&actions);
    ::posix_spawn_file_actions_adddup2(&actions, input.get(), STDIN_FILENO);
    ::posix_spawn_file_actions_adddup2(&actions, output.writing.get(), STDOUT_FILENO);
    ::posix_spawn_file_actions_adddup2(&actions, errors.writing.get(), STDERR_FILENO);
    std::vector<std::string> variables = variables_for(order);
    pid_t pid = 0;
    const int error =
        ::posix_spawnp(&pid, order.arguments.front().c_str(), &actions, nullptr,
                       pointers_to(order.arguments).data(), pointers_to(variables).data());
    ::posix_spawn_file_actions_destroy(&actions);
    output.writing = {};
    errors.writing = {};
    if (error != 0)
        return Error{formatted("cannot {}: {}", action, error_text(error))};
    return pid;
}

/// Not until the pipes close, which a daemon that the program has started may keep open.
Result<> await_exit(pid_t pid, Duration timeout, Capture& output, Capture& errors) {
    const auto deadline = std::chrono::steady_clock::now() + timeout;
    const Descriptor process(static_cast<int>(::syscall(SYS_pidfd_open, pid, 0)));
    if (!process)
        return Error{"could not be waited for: " + error_text(errno)};
    while (true) {
        const auto left = std::chrono::ceil<std::chrono::milliseconds>(
                              deadline - std::chrono::steady_clock::now())
                              .count();
        std::array<pollfd, 3> watched{{{process.get(), POLLIN},
                                       {output.reading.get(), POLLIN},
                                       {errors.reading.get(), POLLIN}}};
        ::poll(watched.data(), watched.size(), static_cast<int>(std::max<std::int64_t>(left, 0)));
        output.read();
        errors.read();
        if (output.overflows() || errors.overflows())
            return Error{formatted("wrote more than the limit of {} MiB",
                                   max_program_output_bytes / mebibyte)};
        if (watched[0].revents != 0)
            return {};
        if (left <= 0)
            return Error{formatted("timed out after {:.3g} s", to_seconds(timeout))};
    }
}

} // namespace

Result<ProgramResult> run_subprocess(ProgramOrder order) {
    Capture output;
    Capture errors;
    const auto pid = spawn_program(order, output, errors);
    if (!pid)
        return pid.error();
    const std::string name = in_quotes(order.arguments.front());
    if (const auto exited = await_exit(*pid, order.timeout, output, errors); !exited) {
        // They are reaped with the call, since one that hangs in the kernel would block a wait.
        for (const Descendant& process : Descendant::tree_of(*pid))
            process.signal(SIGKILL);
        return Error{formatted("{} {}", name, exited.error().message)};
    }
    int status = 0;
    if (TEMP_FAILURE_RETRY(::waitpid(*pid, &status, 0)) < 0)
        return system_error("wait for " + name);
    if (WIFSIGNALED(status))
        return Error{formatted("{} was killed by signal {}", name, WTERMSIG(status))};
    return ProgramResult{WEXITSTATUS(status), std::move(output.text), std::move(errors.text)};
}

} // namespace sluarun
