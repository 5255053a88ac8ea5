#include "protocol/start_response.hpp"

#include "protocol/base64.hpp"
#include "protocol/limits.hpp"
#include "protocol/pack.hpp"
#include "protocol/text.hpp"

namespace sluarun {
namespace {

constexpr std::uint32_t switch_lua_plugin_id = 106;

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

Result<std::string> pack_saved_jobinfo(const Jobinfo& jobinfo) {
    if (!jobinfo)
        return std::string(4, '\0');
    auto frame = pack_jobinfo_frame(jobinfo);
    if (!frame)
        return frame;
    std::string saved;
    append_big_endian(saved, 4 + frame->size(), 4);
    append_big_endian(saved, switch_lua_plugin_id, 4);
    return saved + *frame;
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
