// Gives C++ objects the nursery too. The library's other forms of new and delete call these.
#include "runner/system/nursery.hpp"

#include <new>

void* operator new(std::size_t size) {
    if (void* block = sluarun::nursery::allocate(size))
        return block;
    throw std::bad_alloc();
}

void operator delete(void* block) noexcept {
    sluarun::nursery::release(block);
}

void operator delete(void* block, std::size_t) noexcept {
    sluarun::nursery::release(block);
}
