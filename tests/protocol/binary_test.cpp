// Slurm's pack format and what is built on it, and our own messages.
#include "protocol/base/base64.hpp"
#include "protocol/base/json.hpp"
#include "protocol/kinds/switch/contract.hpp"
#include "protocol/messages/messages.hpp"
#include "protocol/posix/descriptor.hpp"
#include "protocol/slurm/pack.hpp"
#include "protocol/wire/frame.hpp"
#include "tests/protocol/any_value.hpp"
#include "tests/protocol/examples.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <sstream>
#include <sys/socket.h>

namespace sluarun::test {
namespace {

using testing::HasSubstr;
using testing::StartsWith;
using Float = std::numeric_limits<double>;

std::string hex(const std::string& pairs) {
    std::istringstream in(pairs);
    std::string bytes;
    for (unsigned byte = 0; in >> std::hex >> byte;)
        bytes.push_back(static_cast<char>(byte));
    return bytes;
}

std::string repeated(int count, const std::string& piece) {
    std::string text;
    while (count-- > 0)
        text += piece;
    return text;
}

Value json(const std::string& text) {
    return *parse_json(text);
}

Value nested(int levels, const std::string& innermost) {
    return json(repeated(levels, "[") + innermost + repeated(levels, "]"));
}

Dictionary numbered(int count) {
    Dictionary dictionary;
    while (count-- > 0)
        dictionary.emplace_back(std::to_string(count), Value());
    return dictionary;
}

TEST(Pack, WritesAndReadsSlurmsBytes) {
    for (const auto& [text, bytes] : Examples{
             {"null", "01"},
             {"true", "0e 01"},
             {"false", "0e 00"},
             {"0", "08 00"},
             {"-1", "08 ff"},
             {"127", "08 7f"},
             {"128", "09 00 80"},
             {"-128", "08 80"},
             {"-129", "09 ff 7f"},
             {"32767", "09 7f ff"},
             {"32768", "0a 00 00 80 00"},
             {"-32768", "09 80 00"},
             {"-32769", "0a ff ff 7f ff"},
             {"2147483647", "0a 7f ff ff ff"},
             {"2147483648", "0b 00 00 00 00 80 00 00 00"},
             {"-2147483648", "0a 80 00 00 00"},
             {"-2147483649", "0b ff ff ff ff 7f ff ff ff"},
             {"4294967294", "0b 00 00 00 00 ff ff ff fe"},
             {"9223372036854775807", "0b 7f ff ff ff ff ff ff ff"},
             {"-9223372036854775808", "0b 80 00 00 00 00 00 00 00"},
             {"1.5", "0d 41 36 e3 60 00 00 00 00"},
             {"-1.5", "0d c1 36 e3 60 00 00 00 00"},
             {"0.0", "0d 00 00 00 00 00 00 00 00"},
             {"-0.0", "0d 80 00 00 00 00 00 00 00"},
             {"0.1", "0d 40 f8 6a 00 00 00 00 00"},
             {"1.0", "0d 41 2e 84 80 00 00 00 00"},
             {R"("")", "0c 00"},
             {R"("a")", "0c 01 61"},
             {R"("hi")", "0c 02 68 69"},
             {"\"\xc3\xa9\"", "0c 02 c3 a9"},
             {"[]", "02 00"},
             {"{}", "05 00"},
             {"[1]", "02 01 08 01"},
             {R"([""])", "02 01 0c 00"},
             {"[null]", "02 01 01"},
             {"[101,102,103]", "02 03 08 65 08 66 08 67"},
             {R"({"k":true})", "05 01 01 6b 0e 01"},
             {R"({"":1})", "05 01 00 08 01"},
             {R"({"":""})", "05 01 00 0c 00"},
             {R"({"vni":1024})", "05 01 03 76 6e 69 09 04 00"},
             {R"({"a":{"b":[]}})", "05 01 01 61 05 01 01 62 02 00"},
         }) {
        EXPECT_EQ(*pack(json(text)), hex(bytes)) << text;
        EXPECT_EQ(to_json(*unpack(hex(bytes))), text);
    }
}

TEST(Pack, ScalesFloatsAsSlurmDoesButRefusesToMakeOneInfinite) {
    EXPECT_EQ(*pack(Float::infinity()), hex("0d 7f f0 00 00 00 00 00 00"));
    EXPECT_EQ(*pack(-Float::infinity()), hex("0d ff f0 00 00 00 00 00 00"));
    EXPECT_EQ(*unpack(hex("0d 7f f0 00 00 00 00 00 00")), Value(Float::infinity()));
    EXPECT_TRUE(std::isnan(*unpack(*pack(Float::quiet_NaN()))->as<double>()));
    EXPECT_EQ(*unpack(*pack(1.9e-6)), Value(1.8999999999999998e-6));
    EXPECT_EQ(refusal(pack(List{Float::max()})), "value[1] is a float too large to be saved");
    EXPECT_THAT(refusal(unpack(hex("0d ff ef ff ff ff ff ff ff"))), HasSubstr("too large"));
}

TEST(Pack, UsesTheShortestFormOfEachLength) {
    const auto text = [](std::size_t size) { return std::string(size, 'x'); };
    for (const auto& [value, start] : std::vector<std::pair<Value, std::string>>{
             {text(127), "0c 7f"},
             {text(128), "0c 81 80"},
             {text(255), "0c 81 ff"},
             {text(256), "0c 82 01 00"},
             {text(65535), "0c 82 ff ff"},
             {text(65536), "0c 83 01 00 00"},
             {text(16 * mebibyte), "0c 84 01 00 00 00"},
             {Dictionary{{text(127), 1}}, "05 01 7f"},
             {Dictionary{{text(128), 1}}, "05 01 81 80"},
             {List(255), "02 ff"},
             {List(256), "03 01 00"},
             {numbered(255), "05 ff"},
             {numbered(256), "06 01 00"},
         }) {
        EXPECT_TRUE(pack(value)->starts_with(hex(start))) << start;
        EXPECT_TRUE(*unpack(*pack(value)) == value) << start;
    }
}

TEST(Pack, HasSlurmsLimits) {
    for (const Value& value :
         {nested(16, "1"), Value(List(32768)), Value(List{Value(List(32767))})})
        EXPECT_TRUE(*unpack(*pack(value)) == value);
    EXPECT_THAT(refusal(pack(nested(17, ""))), HasSubstr("deeper than 16"));
    EXPECT_THAT(refusal(pack(List{Value(), List(32767)})), HasSubstr("more than 32768"));
    EXPECT_EQ(refusal(pack(json(R"({"a":[1,"\u0000"]})"), "x")), "x.a[2] holds a NUL byte");
}

TEST(Unpack, AcceptsFormsThatAreNeverWritten) {
    EXPECT_EQ(*unpack(hex("04 00 00 03 e8" + repeated(1000, " 01"))), Value(List(1000)));
    for (const auto& [bytes, text] : Examples{{"04 00 00 00 02 08 01 08 02", "[1,2]"},
                                              {"07 00 00 00 01 01 6b 0e 01", R"({"k":true})"},
                                              {"0b 00 00 00 00 00 00 00 01", "1"},
                                              {"0e 02", "true"},
                                              {"01 ff ff", "null"}})
        EXPECT_EQ(*unpack(hex(bytes)), json(text));
}

TEST(Unpack, RejectsWhatSlurmRejects) {
    for (const auto& [bytes, reason] : Examples{
             {"00", "tag 0x00"},
             {"ff", "tag 0xff"},
             {"0f", "tag 0x0f"},
             {"", "ends inside"},
             {"0b", "ends inside"},
             {"0c 05 68", "ends inside"},
             {"02 c8", "ends inside"},
             {"05 01", "ends inside"},
             {"05 01 01 6b", "ends inside"},
             {"04 ff ff ff ff", "ends inside"},
             {"05 01 81 01 6b 0e 01", "shortest form"},
             {"05 01 82 00 01 6b 0e 01", "shortest form"},
             {"05 01 80 6b 0e 01", "length form 0x80"},
             {"05 01 85 00 00 00 00 80" + repeated(128, " 6b") + " 0e 01", "length form 0x85"},
             {"05 01 84 ff ff ff ff", "over 1 GiB"},
             {"05 01 84 ff ff ff fe", "over 1 GiB"},
             {"0c 05 41 42 00 43 44", "NUL"},
             {"05 02 01 61 08 01 03 61 00 62 08 02", "NUL"},
             {"05 02 01 6b 08 01 01 6b 08 02", "repeated"},
             {repeated(17, "02 01 ") + "01", "deeper than 16"},
             {"03 80 01" + repeated(32769, " 01"), "more than 32768"},
             {"04 00 0f 42 40" + repeated(1'000'000, " 01"), "more than 32768"},
         })
        EXPECT_THAT(refusal(unpack(hex(bytes))), HasSubstr(reason)) << bytes.substr(0, 40);
}

TEST(Pack, AnyValueComesBackAndNoPartOfItIsAccepted) {
    for_any_value(Model::pack, [](const Value& value) {
        const std::string bytes = *pack(value);
        for (std::size_t size = 0; size < bytes.size(); size += 1 + size / 8)
            if (unpack(std::string_view(bytes).substr(0, size)))
                return false;
        return *unpack(bytes) == value;
    });
}

TEST(Pack, DamagedBytesAreRejectedOrReadAsAValueThatPacks) {
    for_any_value(Model::pack, [](const Value& value) {
        std::string bytes = *pack(value);
        for (std::size_t index = 0; index < bytes.size(); index += 1 + index / 4) {
            ++bytes[index];
            if (const auto damaged = unpack(bytes); damaged && !pack(*damaged))
                return false;
            --bytes[index];
        }
        return true;
    });
}

TEST(Primitives, HaveSlurmsBytes) {
    std::string out;
    append_big_endian(out, 0x1234, 2);
    pack_string(out, std::nullopt);
    pack_string(out, "");
    pack_string(out, "hi");
    EXPECT_EQ(out, hex("12 34  00 00 00 00  00 00 00 01 00  00 00 00 03 68 69 00"));

    out += hex("00 00 00 01 68");
    ByteReader reader(out);
    EXPECT_EQ(reader.big_endian(2), 0x1234);
    EXPECT_EQ(unpack_string(reader), std::nullopt);
    EXPECT_EQ(unpack_string(reader), "");
    EXPECT_EQ(unpack_string(reader), "hi");
    EXPECT_THAT(refusal(reader.finish(unpack_string(reader))), HasSubstr("does not end in a NUL"));
}

TEST(JobinfoFrame, HasSlurmsBytes) {
    const Value value = json(R"({"k":true})");
    EXPECT_EQ(*pack_jobinfo_frame({}), hex("00"));
    EXPECT_EQ(*pack_jobinfo_frame(value), hex("01 05 01 01 6b 0e 01"));
    EXPECT_EQ(*unpack_jobinfo_frame(hex("02 05 01 01 6b 0e 01")), value);
    EXPECT_THAT(refusal(pack_jobinfo_frame(std::string(4 * mebibyte, 'x'))), HasSubstr("4 MiB"));
}

TEST(StartResponse, HasSlurmsText) {
    for (const auto& [response, text] : std::vector<std::pair<StartResponse, std::string>>{
             {{}, "AAA="},
             {{.teardown_needed = true}, "AQA="},
             {{.jobinfo = List()}, "AAECAA=="},
             {{.jobinfo = json(R"({"k":true})")}, "AAEFAQFrDgE="},
             {{.jobinfo = json(R"({"vni":1024})")}, "AAEFAQN2bmkJBAA="},
             {{.jobinfo = false}, "AAEOAA=="},
         }) {
        EXPECT_EQ(*encode_start_response(response), text);
        EXPECT_EQ(decode_start_response(text)->teardown_needed, response.teardown_needed);
        EXPECT_EQ(decode_start_response(text)->jobinfo, response.jobinfo);
    }
}

TEST(StartResponse, ABadOneFailsTheSetupAndOwesATeardown) {
    for (const char* text : {"", "!!!!", "AA==", "AAE=", "AAH/"}) {
        const auto verdict = judge_setup({.ending = Ending::returned, .code = 0, .response = text});
        EXPECT_TRUE(!verdict.succeeded && verdict.teardown_needed) << text;
    }
}

TEST(Base64, IsAsStrictAsSlurms) {
    for (const auto& [bytes, text] : Examples{{"f", "Zg=="},
                                              {"fo", "Zm8="},
                                              {"foo", "Zm9v"},
                                              {"foob", "Zm9vYg=="},
                                              {"fooba", "Zm9vYmE="},
                                              {"foobar", "Zm9vYmFy"},
                                              {"\xfb\xff\xfe", "+//+"}}) {
        EXPECT_EQ(encode_base64(bytes), text);
        EXPECT_EQ(*decode_base64(text), bytes);
    }
    EXPECT_EQ(encode_base64(""), "");
    EXPECT_EQ(*decode_base64("Zh=="), "f");
    for (const char* text : {"", "Zg", "Zg=", "Zm9v\n", "Zm 9", "Zm-_", "Z===", "====", "Zg=v",
                             "Zg==Zg==", "Zm9v=", "Zm9\xff"})
        EXPECT_THAT(refusal(decode_base64(text)), StartsWith("invalid base64")) << text;
}

std::string sample_request(const Value& jobinfo) {
    JobRecord job;
    job.set("job_id", 5);
    job.set("nodes", "n[1-2]");
    const Call call{.invocation = teardown_invocation(job, jobinfo, 2), .urgent = true};
    return encode(Request{.id = 7, .body = call}).substr(frame_header_bytes);
}

TEST(Messages, ARequestKeepsAnyValue) {
    for_any_value(Model::pack, [](const Value& value) {
        const Request request = *decode_request(sample_request(value));
        const Call& call = std::get<Call>(request.body);
        const Invocation& invocation = call.invocation;
        return request.id == 7 && call.urgent && invocation.attempt == 2 &&
               std::get<JobRecord>(invocation.arguments.at(0)).text("nodes") == "n[1-2]" &&
               std::get<Value>(invocation.arguments.at(1)) == value;
    });
}

TEST(Messages, AReplyKeepsWhatPackWouldLose) {
    const Outcome sent{.ending = Ending::exited,
                       .code = -1,
                       .value = List{1.9e-6, std::string(1, '\0')},
                       .elapsed = Duration(3),
                       .killed_programs = {"sleep"}};
    const std::string bytes = encode(Reply{.id = 1, .body = sent});
    const Reply reply = *decode_reply(bytes.substr(frame_header_bytes));
    EXPECT_EQ(std::get<Outcome>(reply.body).code, -1);
    EXPECT_EQ(std::get<Outcome>(reply.body).value, sent.value);
    EXPECT_EQ(encode(reply), bytes);
}

TEST(Messages, GarbageIsRefused) {
    const std::string good = sample_request(json(R"({"a":[1,"b"]})"));
    for (std::size_t index = 0; index < good.size(); ++index) {
        EXPECT_FALSE(decode_request(good.substr(0, index))) << index;
        EXPECT_FALSE(decode_request(good.substr(0, index) + std::string(good.size(), '\xff')));
    }
    EXPECT_THAT(refusal(decode_request(good + "x")), HasSubstr("after its end"));
    const Value deep = List{nested(200, "1")};
    EXPECT_THAT(refusal(decode_request(sample_request(deep))), HasSubstr("too deeply"));
}

TEST(Messages, OnlyTheSameVersionIsAccepted) {
    const auto greet = [](std::uint32_t number) {
        return refusal(check_version(encode(Version{number}).substr(frame_header_bytes)));
    };
    EXPECT_EQ(greet(protocol_version), "accepted");
    EXPECT_THAT(greet(999), HasSubstr("protocol version 999"));
    EXPECT_THAT(refusal(check_version("GET / HTTP/1.1")), HasSubstr("does not speak"));
}

TEST(Frames, ArriveWholeHoweverTheStreamIsCut) {
    const std::string stream = hex("00 00 00 02 68 69  00 00 00 00  00 00 00 01 21");
    for (std::size_t step = 1; step <= stream.size(); ++step) {
        FrameReader reader;
        std::vector<std::string> payloads;
        for (std::size_t at = 0; at < stream.size(); at += step) {
            reader.feed(stream.substr(at, step));
            while (const auto payload = *reader.next())
                payloads.emplace_back(*payload);
        }
        EXPECT_THAT(payloads, testing::ElementsAre("hi", "", "!")) << step;
    }
}

TEST(Frames, WaitInTheOutboxForRoomAndAreDroppedOnceTheSocketIsBroken) {
    std::array ends{-1, -1};
    ASSERT_EQ(::socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()), 0);
    const Descriptor writer(ends[0]);
    Descriptor reader(ends[1]);
    std::string stream;
    while (stream.size() < 4 * mebibyte)
        stream += std::to_string(stream.size());
    Outbox outbox;
    outbox.add(stream);
    std::string received;
    while (received.size() < stream.size()) {
        ASSERT_TRUE(outbox.send_to(writer.get()));
        std::array<char, 10'000> chunk{};
        received.append(chunk.data(), ::read(reader.get(), chunk.data(), chunk.size()));
    }
    EXPECT_TRUE(received == stream);
    reader = {};
    outbox.add("lost");
    EXPECT_FALSE(outbox.send_to(writer.get()));
    EXPECT_EQ(outbox.unsent(), 0);
}

TEST(Frames, OneOverTheLimitIsRefusedByItsHeader) {
    FrameReader reader;
    reader.feed(hex("01 00 00 01"));
    EXPECT_THAT(refusal(reader.next()), HasSubstr("over the limit of 16 MiB"));
}

} // namespace
} // namespace sluarun::test
