#include "runner/forkserver/warm_pages.hpp"

#include "protocol/limits.hpp"

#include <link.h>
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <span>
#include <string_view>

namespace sluarun::forkserver {
namespace {

// Linux 5.14's MADV_POPULATE_WRITE. An older kernel refuses it, and calls are a little slower.
constexpr int populate_for_writing = 23;

// On a fault in a file, Linux maps this much of what surrounds it.
constexpr std::size_t fault_around_bytes = 64 * kibibyte;

constexpr std::size_t stack_bytes = 24 * kibibyte;
constexpr std::size_t max_heap_bytes = 4 * mebibyte;

// NOLINTBEGIN(performance-no-int-to-ptr): the loader gives addresses as numbers.
void make_writable(std::uintptr_t start, std::size_t size) {
    const std::uintptr_t offset = start % static_cast<std::uintptr_t>(::getpagesize());
    ::madvise(reinterpret_cast<void*>(start - offset), size + offset, populate_for_writing);
}

__attribute__((no_sanitize_address)) void map_code(std::uintptr_t start, std::size_t size) {
    for (std::size_t offset = 0; offset < size; offset += fault_around_bytes)
        static_cast<void>(*reinterpret_cast<const volatile char*>(start + offset));
}
// NOLINTEND(performance-no-int-to-ptr)

int warm_object(dl_phdr_info* object, std::size_t, void*) {
    const std::string_view name = object->dlpi_name;
    const bool used_by_every_call = name.empty() || name.contains("/libc.");
    if (!used_by_every_call)
        return 0;
    std::uintptr_t read_only_until = 0;
    const std::span segments(object->dlpi_phdr, object->dlpi_phnum);
    for (const auto& segment : segments)
        if (segment.p_type == PT_GNU_RELRO)
            read_only_until = segment.p_vaddr + segment.p_memsz;
    for (const auto& segment : segments) {
        const std::uintptr_t end = segment.p_vaddr + segment.p_memsz;
        if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) != 0)
            map_code(object->dlpi_addr + segment.p_vaddr, segment.p_memsz);
        const std::uintptr_t start = std::max<std::uintptr_t>(segment.p_vaddr, read_only_until);
        if (segment.p_type == PT_LOAD && (segment.p_flags & PF_W) != 0 && end > start)
            make_writable(object->dlpi_addr + start, end - start);
    }
    return 0;
}

} // namespace

void warm_pages() {
    ::dl_iterate_phdr(warm_object, nullptr);

    const struct mallinfo2 heap = ::mallinfo2();
    const auto heap_start = reinterpret_cast<std::uintptr_t>(::sbrk(0)) - heap.arena;
    const std::size_t used = heap.arena - heap.keepcost;
    const std::size_t warmed = std::min(used, max_heap_bytes);
    make_writable(heap_start + used - warmed, warmed);

    const auto frame = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
    make_writable(frame - stack_bytes, stack_bytes);
}

} // namespace sluarun::forkserver
