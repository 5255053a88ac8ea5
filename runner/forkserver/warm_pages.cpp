#include "runner/forkserver/warm_pages.hpp"

namespace sluarun::forkserver {

void warm_pages() {}

} // namespace sluarun::forkserver
