// What the supervisor says to the fork server and its children, and what they answer.
#pragma once

#include "protocol/base/limits.hpp"
#include "protocol/base/result.hpp"
#include "protocol/calls/invocation.hpp"
#include "protocol/calls/outcome.hpp"
#include "protocol/calls/output.hpp"
#include "runner/system/sweeper.hpp"

namespace sluarun::forkserver {

// The fork server's descriptors at its start.
inline constexpr int control_descriptor = 3;
inline constexpr int calls_lock_descriptor = 4; // If open, everything below inherits it.

/// Names one version of one script. Zero is none.
using ScriptId = std::uint64_t;

// Packets on the control socket, towards the fork server. Configure comes first.

struct Configure {
    Duration timeout{};
    Duration kill_wait{};
    std::uint64_t memory_limit = 0;
    std::uint64_t descriptor_limit = 0; // The host's soft limit, which children get back.
    bool removes_stale_folders = false; // It may follow one that was killed.
};
/// Carries a descriptor from which the path, a NUL and the text can be read.
struct Preload {
    ScriptId script = 0;
};
struct Spawn {
    ChildId child = 0;
};
struct Stop {
    ChildId child = 0;
};
struct Probe {};
/// A child has had to load libcurl. Later ones inherit it, and so need not.
struct LoadCurl {};
using Order = std::variant<Configure, Preload, Spawn, Stop, Probe, LoadCurl>;

// And back.

/// From the new child itself. Carries its channel, standard output and standard error.
struct Ready {
    ChildId child = 0;
    ScriptId script = 0;
};
struct SpawnFailed {
    ChildId child = 0;
    std::int32_t error_number = 0;
};
struct ProbeAnswer {};
using News = std::variant<Ready, SpawnFailed, Swept, ProbeAnswer>;

// Frames on a child's channel.

struct ScriptText {
    std::string path;
    std::string text;
};

struct CallTask {
    Invocation invocation;
    HostContext context;
    std::optional<ScriptText> script; // Unless the child already has it.
    bool last = true;
    Duration timeout{};
};

struct LogPiece {
    LogLevel level = LogLevel::info;
    std::string text;
    bool continues = false;
};

struct Observation {
    std::string json;
};

struct UserMessage {
    std::string text;
};

// Of one call together. Later ones are only logged.
inline constexpr std::size_t max_user_message_bytes = 64 * kibibyte;

struct Finished {
    enum class Next : std::uint8_t { stays, exits_alone, exits_leaving_programs };

    Outcome outcome;
    Next next = Next::stays;
};
/// A LeaseWish is answered with a LeaseAnswer.
using Report = std::variant<LogPiece, Finished, Observation, UserMessage, LeaseWish, LoadCurl>;

// A teardown's job is made of two requests' fields.
inline constexpr std::size_t max_task_bytes = max_script_bytes + 2 * max_frame_bytes;

// Packets need no frame header, so theirs have none.
std::string encode(const Order& order);
std::string encode(const News& news);
std::string encode(const CallTask& task);
std::string encode(const LeaseAnswer& answer);
std::string encode(const Report& report);

template <typename Message>
Result<Message> decode(std::string_view payload);

/// How long a process that cannot be killed is waited for, from its SIGTERM.
inline Duration sweep_patience(Duration timeout, Duration kill_wait) {
    // SIGKILL is given time to work, however short the timeout.
    return kill_wait + std::max<Duration>(timeout, std::chrono::seconds(1));
}

} // namespace sluarun::forkserver
