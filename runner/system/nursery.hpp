// Memory for a forked child. malloc would fill the holes in the heap that the child shares with its
// parent, and each page that it writes there must first be copied. So once the nursery is open,
// the first blocks come side by side from fresh pages, and neither they nor inherited ones are
// freed. What does not fit comes from malloc, so the waste is bounded.
#pragma once

#include <cstddef>

namespace sluarun::nursery {

/// For a process with one thread.
void open();

// As malloc, realloc and free, which is all that they are until `open`.
void* allocate(std::size_t size);
void* resize(void* block, std::size_t old_size, std::size_t new_size);
void release(void* block);

} // namespace sluarun::nursery
