// The C API's jobs, jobinfos and sluids.
#include "client/c/boundary.hpp"
#include "protocol/base/json.hpp"
#include "protocol/base/text.hpp"

#include <cstdlib>
#include <cstring>

using namespace sluarun;
using namespace sluarun::c;

namespace {

template <typename MakeValue>
int set_field(sluarun_job* job, const char* field, MakeValue value) {
    return guarded({{"job", job}, {"field", field}},
                   [&] { return job->record.set_checked(field, value()); });
}

/// With its final NUL, for the host to free.
char* malloc_copy(const std::string& bytes) {
    void* copy = std::malloc(bytes.size() + 1);
    if (!copy)
        throw std::bad_alloc();
    return static_cast<char*>(std::memcpy(copy, bytes.c_str(), bytes.size() + 1));
}

} // namespace

sluarun_job_t* sluarun_job_new() {
    return guarded_new({}, [] { return new sluarun_job; });
}

void sluarun_job_free(sluarun_job_t* job) {
    delete job;
}

int sluarun_job_set_text(sluarun_job_t* job, const char* field, const char* value) {
    return set_field(job, field, [&] { return Value(value); });
}

int sluarun_job_set_integer(sluarun_job_t* job, const char* field, int64_t value) {
    return set_field(job, field, [&] { return Value(value); });
}

int sluarun_job_set_number(sluarun_job_t* job, const char* field, double value) {
    return set_field(job, field, [&] { return Value(value); });
}

int sluarun_job_set_list(sluarun_job_t* job, const char* field, const char* const* values,
                         size_t count) {
    return set_field(job, field,
                     [&] { return values ? Value(List(values, values + count)) : Value(); });
}

int sluarun_job_set_sluid(sluarun_job_t* job, sluarun_sluid_t sluid) {
    return set_field(job, "sluid",
                     [&] { return sluid != 0 ? Value(to_string(Sluid{sluid})) : Value(); });
}

void sluarun_jobinfo_free(sluarun_jobinfo_t* jobinfo) {
    delete jobinfo;
}

int sluarun_jobinfo_pack(const sluarun_jobinfo_t* jobinfo, void** frame, size_t* size) {
    return guarded({{"frame", frame}, {"size", size}}, [&]() -> Result<> {
        const auto packed = pack_jobinfo_frame(from_c(jobinfo));
        if (!packed)
            return packed.error();
        *frame = malloc_copy(*packed);
        *size = packed->size();
        return {};
    });
}

int sluarun_jobinfo_unpack(const void* frame, size_t size, sluarun_jobinfo_t** jobinfo) {
    return guarded({{"frame", frame}, {"jobinfo", jobinfo}}, [&]() -> Result<> {
        auto unpacked = unpack_jobinfo_frame({static_cast<const char*>(frame), size});
        if (!unpacked)
            return Error{"the jobinfo frame is damaged: " + unpacked.error().message};
        *jobinfo = to_c(std::move(*unpacked)).release();
        return {};
    });
}

char* sluarun_jobinfo_to_json(const sluarun_jobinfo_t* jobinfo) {
    return guarded_new({}, [&] { return malloc_copy(jobinfo ? to_json(jobinfo->value) : "null"); });
}

int sluarun_sluid_to_text(sluarun_sluid_t sluid, char text[SLUARUN_SLUID_TEXT_SIZE]) {
    return guarded({{"text", text}}, [&] {
        text[to_string(Sluid{sluid}).copy(text, SLUARUN_SLUID_TEXT_SIZE - 1)] = '\0';
    });
}

int sluarun_sluid_from_text(const char* text, sluarun_sluid_t* sluid) {
    return guarded({{"text", text}, {"sluid", sluid}}, [&]() -> Result<> {
        const std::optional<Sluid> parsed = parse_sluid(text);
        if (!parsed)
            return Error{formatted("{} is not a sluid", in_quotes(text))};
        *sluid = static_cast<sluarun_sluid_t>(*parsed);
        return {};
    });
}
