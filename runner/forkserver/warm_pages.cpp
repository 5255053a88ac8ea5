#include "runner/forkserver/warm_pages.hpp"

#include "protocol/limits.hpp"

#include <link.h>
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <span>

namespace sluarun::forkserver {
namespace {

// Linux 5.14's MADV_POPULATE_READ and _WRITE. An older kernel refuses them, and calls are slower.
constexpr int populate_for_reading = 22;
constexpr int populate_for_writing = 23;

constexpr std::size_t stack_bytes = 24 * kibibyte;
constexpr std::size_t fresh_heap_bytes = 32 * kibibyte;
constexpr std::size_t max_heap_bytes = 4 * mebibyte;

void populate(std::uintptr_t start, std::size_t size, int advice) {
    const std::uintptr_t offset = start % static_cast<std::uintptr_t>(::getpagesize());
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers.
    ::madvise(reinterpret_cast<void*>(start - offset), size + offset, advice);
}

int warm_object(dl_phdr_info* object, std::size_t, void*) {
    std::uintptr_t read_only_until = 0;
    const std::span segments(object->dlpi_phdr, object->dlpi_phnum);
    for (const auto& segment : segments)
        if (segment.p_type == PT_GNU_RELRO)
            read_only_until = segment.p_vaddr + segment.p_memsz;
    for (const auto& segment : segments) {
        if (segment.p_type != PT_LOAD)
            continue;
        const bool writable = (segment.p_flags & PF_W) != 0;
        const std::uintptr_t start = std::max(segment.p_vaddr, writable ? read_only_until : 0);
        populate(object->dlpi_addr + start, segment.p_vaddr + segment.p_memsz - start,
                 writable ? populate_for_writing : populate_for_reading);
    }
    return 0;
}

} // namespace

void warm_pages() {
    ::dl_iterate_phdr(warm_object, nullptr);

    const struct mallinfo2 heap = ::mallinfo2();
    const auto heap_start = reinterpret_cast<std::uintptr_t>(::sbrk(0)) - heap.arena;
    const std::size_t used = std::min(heap.arena, heap.arena - heap.keepcost + fresh_heap_bytes);
    const std::size_t warmed = std::min(used, max_heap_bytes);
    populate(heap_start + used - warmed, warmed, populate_for_writing);

    const auto frame = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
    populate(frame - stack_bytes, stack_bytes, populate_for_writing);
}

} // namespace sluarun::forkserver
