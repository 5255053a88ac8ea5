// Where C meets C++: what the opaque types hold, and how a failure crosses over.
#pragma once

#include "client/c/sluarun.h"
#include "client/client.hpp"

struct sluarun_client {
    // Callbacks may use the client while it is being destroyed, so it is reached through `get`.
    std::unique_ptr<sluarun::Client> owner;
    std::function<void(std::uint32_t job_id, const std::string& text)> tell_user;
    sluarun::Client& get = *owner;
};

struct sluarun_job {
    sluarun::JobRecord record;
};

struct sluarun_jobinfo {
    sluarun::Value value;
};

namespace sluarun::c {

/// An argument that must not be NULL.
struct Required {
    template <typename Pointer>
    Required(const char* argument, Pointer pointer) : name(argument), given(pointer != nullptr) {}

    const char* name;
    bool given;
};

/// Sets this thread's last error, without allocating, and returns SLUARUN_ERROR.
int fail(const char* cause, const char* rest = "") noexcept;

/// The body of every C function. `work` returns nothing or a Result<>.
template <typename Work>
int guarded(std::initializer_list<Required> arguments, Work work) {
    for (const Required& argument : arguments)
        if (!argument.given)
            return fail(argument.name, " is NULL");
    try {
        if constexpr (std::is_void_v<decltype(work())>)
            work();
        else if (const Result<> result = work(); !result)
            return fail(result.error().message.c_str());
        return SLUARUN_SUCCESS;
    } catch (const std::exception& error) {
        return fail("the library failed: ", error.what());
    }
}

/// As `guarded`, for work that returns a new object.
template <typename Work>
auto guarded_new(std::initializer_list<Required> arguments, Work work) {
    decltype(work()) made = nullptr;
    guarded(arguments, [&] { made = work(); });
    return made;
}

/// Set on the threads that run the host's code, which closing waits for.
inline thread_local bool is_callback_thread = false;

template <typename Callback, typename... Arguments>
auto call_host(Callback callback, Arguments... arguments) {
    is_callback_thread = true;
    return callback(arguments...);
}

Jobinfo from_c(const sluarun_jobinfo* jobinfo);
std::unique_ptr<sluarun_jobinfo> to_c(Jobinfo jobinfo);

} // namespace sluarun::c
