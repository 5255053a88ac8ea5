// Ctrl-C and its kin, turned from sudden death into a request to clean up.
#pragma once

namespace sluarun::cli {

enum class Interruption {
    none,
    wind_up, // Ctrl-C, SIGTERM, SIGHUP or a closed pipe: stop, but do what is owed.
    give_up, // Another Ctrl-C after that.
};

/// Until this is called, those signals end the program.
void catch_interruptions();

Interruption interruption();

/// Whether there has been one. Tells the user the first time.
bool announce_interruption();

} // namespace sluarun::cli
