// Takes a new child's page faults in bulk while it waits, instead of one by one during its call.
#pragma once

namespace sluarun::forkserver {

void warm_pages();

} // namespace sluarun::forkserver
