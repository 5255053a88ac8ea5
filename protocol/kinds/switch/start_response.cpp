#include "protocol/kinds/switch/start_response.hpp"

#include "protocol/base/base64.hpp"
#include "protocol/base/limits.hpp"
#include "protocol/base/text.hpp"
#include "protocol/slurm/pack.hpp"

namespace sluarun {
namespace {

Jobinfo read_frame(ByteReader& reader) {
    if (reader.big_endian(1) == 0)
        return std::nullopt;
    return unpack(reader);
}

} // namespace

Result<std::string> pack_jobinfo_frame(const Jobinfo& jobinfo) {
    if (!jobinfo)
        return std::string(1, '\0');
    auto packed = pack(*jobinfo, "jobinfo");
    if (!packed)
        return packed;
    if (packed->size() > max_jobinfo_bytes)
        return Error{formatted("jobinfo packs to {} bytes, over the limit of {} MiB",
                               packed->size(), max_jobinfo_bytes / mebibyte)};
    return '\1' + *packed;
}

Result<Jobinfo> unpack_jobinfo_frame(std::string_view frame) {
    ByteReader reader(frame);
    return reader.finish(read_frame(reader));
}

Result<std::string> encode_start_response(const StartResponse& response) {
    auto frame = pack_jobinfo_frame(response.jobinfo);
    if (!frame)
        return frame;
    return encode_base64((response.teardown_needed ? '\1' : '\0') + *frame);
}

Result<StartResponse> decode_start_response(std::string_view text) {
    const auto bytes = decode_base64(text);
    if (!bytes)
        return bytes.error();
    ByteReader reader(*bytes);
    const bool teardown_needed = reader.big_endian(1) != 0;
    return reader.finish(StartResponse{teardown_needed, read_frame(reader)});
}

} // namespace sluarun
