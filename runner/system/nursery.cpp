#include "runner/system/nursery.hpp"

#include "protocol/limits.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <cstring>

namespace sluarun::nursery {
namespace {

constexpr std::size_t alignment = alignof(std::max_align_t);

struct alignas(4 * kibibyte) {
    std::size_t left;
    std::uintptr_t kept_until; // The heap follows a program's data, so one range covers both.
    alignas(alignment) std::array<std::byte, 32 * kibibyte> bytes;
} store;

bool is_kept(const void* block) {
    const auto address = reinterpret_cast<std::uintptr_t>(block);
    return address >= reinterpret_cast<std::uintptr_t>(&store) && address < store.kept_until;
}

} // namespace

void open() {
    store.left = store.bytes.size();
    store.kept_until = std::max(reinterpret_cast<std::uintptr_t>(::sbrk(0)),
                                reinterpret_cast<std::uintptr_t>(&store + 1));
}

void* allocate(std::size_t size) {
    if (size >= store.left)
        return std::malloc(size);
    void* block = store.bytes.end() - store.left;
    store.left -= (std::max<std::size_t>(size, 1) + alignment - 1) / alignment * alignment;
    return block;
}

void* resize(void* block, std::size_t old_size, std::size_t new_size) {
    if (!block)
        return allocate(new_size);
    if (!is_kept(block))
        return std::realloc(block, new_size);
    void* moved = new_size <= old_size ? block : allocate(new_size);
    return moved && moved != block ? std::memcpy(moved, block, old_size) : moved;
}

void release(void* block) {
    if (block && !is_kept(block))
        std::free(block);
}

} // namespace sluarun::nursery
