// What to tell a person about an exception from the standard library.
#pragma once

#include <string>
#include <system_error>

namespace sluarun {

inline std::string exception_text(const std::exception& error) {
    // std::thread gives only the text of EAGAIN, which says nothing of threads.
    const auto* system = dynamic_cast<const std::system_error*>(&error);
    if (system && system->code() == std::errc::resource_unavailable_try_again)
        return "cannot start a thread (too many processes, or too little memory)";
    return error.what();
}

} // namespace sluarun
