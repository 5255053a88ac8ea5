#include "runner/jobfile/job_file.hpp"

#include "protocol/base/json.hpp"
#include "runner/jobfile/scontrol_keys.hpp"
#include "tests/runner/jobfile/samples.hpp"

#include <gmock/gmock.h>

#include <random>

namespace sluarun::test {
namespace {

using namespace jobfile;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

std::string with(std::string text, std::string_view from, std::string_view to) {
    EXPECT_THAT(text, HasSubstr(std::string(from)));
    for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size())
        text.replace(at, from.size(), to);
    return text;
}

std::string reply(const std::string& jobs) {
    return "{\n\"jobs\": [\n" + jobs + "\n],\n\"meta\": {},\n\"errors\": []\n}\n";
}

std::string on_one_line(const std::string& text) {
    return with(with(text, "\n   ", " "), "\n\n", "\n");
}

std::string text_of_job(int id) {
    return with(job_text, "JobId=42", "JobId=" + std::to_string(id));
}

/// The field as JSON, or the error.
std::string field(const std::string& content, FieldId id, std::optional<std::uint32_t> job = {}) {
    const auto read = read_job(content, job);
    return read ? to_json(read->record.get(id)) : read.error().message;
}

/// "id:state:restarts " for each job, or the error.
std::string listed(const std::string& content) {
    const auto jobs = read_job_list(content);
    if (!jobs)
        return "refused: " + jobs.error().message;
    std::string summary;
    for (const ListedJob& job : *jobs)
        summary += std::to_string(job.job_id) + ":" + std::to_string(job.job_state) + ":" +
                   std::to_string(job.restart_count) + " ";
    return summary;
}

void expect_job(const std::string& content, const JobRecord& expected) {
    const auto read = read_job(content);
    ASSERT_TRUE(read) << read.error().message << "\n" << content;
    EXPECT_THAT(read->notes, IsEmpty());
    for (const JobField& each : job_fields)
        EXPECT_EQ(to_json(read->record.get(each)), to_json(expected.get(each))) << each.name;
}

struct Edit {
    const char* from;
    const char* to;
    FieldId field;
    const char* expected;
};

class JobFile : public testing::Test {
protected:
    JobFile() { ::setenv("TZ", "UTC", 1); }
};

TEST_F(JobFile, EveryFormGivesTheSameFieldsHoweverItWasSaved) {
    const JobRecord in_json = *JobRecord::from_value(*parse_json(job_fields_json));
    JobRecord in_text = in_json;
    in_text.set("alloc_sid", 77);
    in_text.set("gres_total", "gpu:4");
    const std::pair<std::string, JobRecord> forms[] = {
        {job_text, in_text},
        {on_one_line(job_text), in_text},
        {reply(job_json), in_json},
        {job_json + "\n", in_json},
        {job_fields_json + "\n", in_json},
        {"[" + job_fields_json + "]\n", in_json},
        {R"({"jobs": [)" + job_fields_json + "]}\n", in_json},
    };
    for (const auto& [clean, expected] : forms)
        for (const std::string& saved :
             {clean, with(clean, "\n", "\r\n"), "\xEF\xBB\xBF" + clean,
              "\n\n" + with(clean, "\n", "\n\n"),
              "[root@head ~]# scontrol show JobId=42\n" + clean + "[root@head ~]# "}) {
            expect_job(saved, expected);
            EXPECT_EQ(listed(saved), clean.starts_with("JobId=") ? "42:1:0 " : "42:1:2 ");
        }
}

TEST_F(JobFile, EveryTextKeyOfAFieldHasItsPlaceInTheOrder) {
    for (const JobField& each : job_fields)
        EXPECT_EQ(std::ranges::count(scontrol_keys, each.text_key, &ScontrolKey::name),
                  each.text_key.empty() ? 0 : 1)
            << each.name;
}

TEST_F(JobFile, OtherSpellingsInTextGiveSlurmsValues) {
    const char* const submitted = "2026-01-31T23:59:00";
    const Edit edits[] = {
        {"1-02:03:00", "UNLIMITED", "time_limit", "4294967295"},
        {"1-02:03:00", "Partition_Limit", "time_limit", "4294967294"},
        {"NumTasks=6", "NumTasks=N/A", "num_tasks", "4294967294"},
        {"ThreadSpec=2", "CoreSpec=*", "core_spec", "65534"},
        {"NumNodes=3", "NumNodes=3-8", "max_nodes", "8"},
        {"NumNodes=3", "NumNodes=2,4,16", "max_nodes", "16"},
        {"ArrayTaskId=7", "ArrayTaskId=3-5%2", "array_task_str", R"("3-5%2")"},
        {"ArrayTaskId=7", "ArrayTaskId=3-5%2", "array_task_id", "4294967294"},
        {"RUNNING", "CONFIGURING", "job_state", "16385"},
        {"Prolog", "ReservationDeleted", "state_reason", "198"},
        {"Prolog", "launch_failed", "state_desc", R"("launch_failed")"},
        {"MinMemoryCPU=1.50G", "MinMemoryNode=100M", "min_mem_per_node", "100"},
        {"OverSubscribe=NO Exclusive=USER", "OverSubscribe=NO", "exclusive", "1"},
        {"OverSubscribe=NO Exclusive=USER", "OverSubscribe=OK", "oversubscribe", "2"},
        {"ReqTRES=cpu=12,node=3\n   Alloc", "", "tres_alloc_str", R"("cpu=12,node=3,gres/gpu=4")"},
        {"ada(1001)", "ada", "user_id", "4294967294"},
        {"lab(2001)", "domain users(100513)", "group_id", "100513"},
        {"work\n", "work\n   SegmentSize=4\n", "work_dir", R"("/home/ada/my work")"},
        {"work\n", "work\n   NewKey=4\n", "work_dir", R"("/home/ada/my work")"},
        {"gpu:4\n\n", "gpu:4\n   ContainerType=oci Container=/c\n\n", "container", R"("/c")"},
        {"/out\n", "/out\n   NewKey=1\n", "std_out", R"("/home/ada/out")"},
        {submitted, "1769903940", "submit_time", "1769903940"},
        {submitted, "2026-01-31 23:59:00", "submit_time", "1769903940"},
        {submitted, "2026-02-01T01:59:00+0200", "submit_time", "1769903940"},
        {submitted, "Sat Jan 31 23:59:00 2026", "submit_time", "1769903940"},
        {submitted, "Ystday 23:59", "submit_time", "SLURM_TIME_FORMAT"},
        {submitted, "01/02/26 23:59:00", "submit_time", "SLURM_TIME_FORMAT"},
        {"Restarts=2", "Restarts=x", "job_id", "job 42: Restarts: 'x' is not a whole number"},
    };
    for (const Edit& edit : edits) {
        const std::string read = field(with(job_text, edit.from, edit.to), edit.field);
        if (parse_json(edit.expected))
            EXPECT_EQ(read, edit.expected) << edit.to;
        else
            EXPECT_THAT(read, HasSubstr(edit.expected)) << edit.to;
    }
}

TEST_F(JobFile, OtherSpellingsInJsonGiveSlurmsValues) {
    const char* const limit = R"({"set": true, "infinite": false, "number": 1563})";
    const Edit edits[] = {
        {limit, "1563", "time_limit", "1563"},
        {limit, "null", "time_limit", "4294967295"},
        {limit, R"({"set": false, "infinite": false, "number": 0})", "time_limit", "4294967294"},
        {R"(["RUNNING"])", R"("TIMEOUT")", "job_state", "6"},
        {R"(["RUNNING"])", R"(["CANCELLED", "COMPLETING", "NEW_FLAG"])", "job_state", "32772"},
        {R"("thread_spec": 2)", R"("thread_spec": 32766)", "core_spec", "65534"},
        {R"(0, "thread_spec": 2)", R"(4, "thread_spec": 0)", "core_spec", "4"},
        {R"("nice": -5)", R"("nice": null)", "nice", "2147483648"},
        {"frequency_minimum", "frequency_minumum", "cpu_freq_min", "1200000"},
        {"required_switches", "minimum_switches", "req_switch", "2"},
        {R"("exit_code": {)", R"("exit_code": 256, "other": {)", "exit_code", "256"},
        {R"("extra")", R"("profile": ["ENERGY", "TASK"], "extra")", "profile", "6"},
        {R"("extra")", R"("billable_tres": {"set": true, "number": 2.5}, "extra")", "billable_tres",
         "2.5"},
    };
    for (const Edit& edit : edits)
        EXPECT_EQ(field(reply(with(job_json, edit.from, edit.to)), edit.field), edit.expected);
}

TEST_F(JobFile, ACompletingJobWithNoNodesLeftHasAnEmptyNodeList) {
    const std::string text = with(job_text, "NodeList=n[1-3]", "NodeList=");
    EXPECT_EQ(field(text, "nodes"), "null");
    EXPECT_EQ(field(with(text, "RUNNING", "COMPLETING"), "nodes"), R"("")");
}

TEST_F(JobFile, JsonWithoutANetworkKeyGetsANote) {
    const auto read = read_job(reply(with(job_json, R"( "network": "vni=auto",)", "")));
    ASSERT_TRUE(read);
    EXPECT_THAT(read->notes, ElementsAre(HasSubstr("no network key before 23.02")));
}

TEST_F(JobFile, AUsersTextCannotForgeTheNetwork) {
    const std::pair<std::string, std::string> places[] = {
        {"my job", "name"},     {"physics", "account"},          {"fast", "features"},
        {"hello", "comment"},   {"/home/ada/run.sh", "command"}, {"/home/ada/my work", "work_dir"},
        {"vni=auto", "network"}};
    for (const std::string& text : {job_text, on_one_line(job_text)})
        for (const auto& [original, id] : places)
            for (const std::string forgery :
                 {"a Network=fake", "a\n   Network=fake", "a\n   Licenses=(null) Network=fake"}) {
                const std::string forged = with(text, original, forgery);
                EXPECT_EQ(field(forged, *find_job_field(id)), to_json(forgery));
                EXPECT_EQ(field(forged, "network"),
                          to_json(id == "network" ? forgery : "vni=auto"));
                EXPECT_EQ(listed(forged), "42:1:0 ");
            }
}

TEST_F(JobFile, ANameCannotReplaceAPrintedSluid) {
    EXPECT_EQ(field(with(job_text, "my job", "a\n   SLUID=s0000000000001"), "sluid"),
              R"("sBR1JB8J1YM400")");
}

TEST_F(JobFile, APartOfARecordInACommentStaysInTheComment) {
    const std::string comment = "a\n\nJobId=9 JobName=b\n   JobState=COMPLETED Network=fake";
    const std::string forged = with(job_text, "hello", comment);
    EXPECT_EQ(field(forged, "comment"), to_json(comment));
    EXPECT_EQ(field(forged, "network"), R"("vni=auto")");
    EXPECT_EQ(listed(forged + text_of_job(43)), "42:1:0 9:1:0 43:1:0 ");
}

TEST_F(JobFile, TextThatCanBeReadInTwoWaysIsRefused) {
    const std::string network_line = "   OverSubscribe=NO Contiguous=0 Licenses=x Network=fake\n";
    for (const std::string& forged : {
             with(job_text, "fast", "a DelayBoot=00:00:00\n" + network_line + "   Command=b"),
             with(job_text, "hello", "a\n   AdminComment=approved"),
             with(job_text, "hello", "a\n\n" + with(text_of_job(9), "vni=auto", "fake")),
             with(job_text, "   DerivedExitCode=0:9\n", ""), // Only -d prints a SLUID.
             job_text + job_text,
         })
        EXPECT_THAT(field(forged, "network", 42), HasSubstr("--json")) << forged;
}

TEST_F(JobFile, NoRunOfCopiedLinesInAUsersTextChangesTheNetworkOrTheList) {
    const std::string model =
        with(with(text_of_job(9), "vni=auto", "fake"), "RUNNING", "COMPLETED");
    std::vector<std::size_t> line_ends{0};
    for (std::size_t at = 0; (at = model.find('\n', at + 1)) != std::string::npos;)
        line_ends.push_back(at);
    std::mt19937 random(1);
    int readable = 0;
    for (int round = 0; round < 300; ++round) {
        const std::size_t from = line_ends[random() % line_ends.size()];
        const std::size_t to = line_ends[random() % line_ends.size()];
        const std::string place = std::array{"my job", "physics", "fast", "hello"}[round % 4];
        const std::string forged = with(job_text, place, "a\n" + model.substr(from, to - from));
        if (const auto read = read_job(forged, 42)) {
            EXPECT_EQ(read->record.text("network"), "vni=auto") << forged;
            ++readable;
        }
        const std::string list = listed(forged + text_of_job(43));
        EXPECT_THAT(list, testing::AnyOf(HasSubstr("refused"),
                                         AllOf(HasSubstr("42:1:0"), HasSubstr("43:1:0"))));
    }
    EXPECT_GT(readable, 0);
}

TEST_F(JobFile, SeveralJobsNeedAnId) {
    const std::string both = job_json + "," + with(job_json, R"("job_id": 42)", R"("job_id": 43)");
    for (const std::string& content : {job_text + text_of_job(43), reply(both)}) {
        EXPECT_THAT(field(content, "job_id"), AllOf(HasSubstr("42, 43"), HasSubstr("--job-id")));
        EXPECT_EQ(field(content, "job_id", 43), "43");
        EXPECT_EQ(field(content, "job_id", 44), "it holds no job 44, only 42, 43");
    }
    EXPECT_THAT(read_job(job_text + text_of_job(43), 43)->notes, ElementsAre(HasSubstr("--json")));
}

TEST_F(JobFile, APartOfAJobIsFoundAsSqueueNamesIt) {
    const std::string parts = R"([{"job_id": 51, "het_job_id": 50, "het_job_offset": 1},
                                  {"job_id": 52, "array_job_id": 50, "array_task_id": 1}])";
    EXPECT_EQ(read_job(job_text, 40, "_7")->record.integer("job_id"), 42);
    EXPECT_EQ(read_job(parts, 50, "+1")->record.integer("job_id"), 51);
    EXPECT_EQ(read_job(parts, 50, "_1")->record.integer("job_id"), 52);
    EXPECT_EQ(read_job(parts, 50, "_2").error().message, "it holds no job 50_2; it has 50+1, 50_1");
}

TEST_F(JobFile, SacctGivesAJobButNoList) {
    const std::string sacct = reply(R"({"job_id": 42, "user": "ada", "nodes": "n[1-3]",
        "comment": {"administrator": "", "job": "hello"}, "time": {"start": 1769904000},
        "state": {"current": ["COMPLETED"], "reason": "None"}})");
    EXPECT_EQ(field(sacct, "user_name") + field(sacct, "comment") + field(sacct, "job_state") +
                  " " + field(sacct, "start_time"),
              R"("ada""hello"3 1769904000)");
    EXPECT_THAT(read_job(sacct)->notes,
                ElementsAre(HasSubstr("--set network="), HasSubstr("user_id")));
    EXPECT_THAT(listed(sacct), HasSubstr("from sacct, whose list may lack jobs"));
}

TEST_F(JobFile, AListThatMayLackAJobIsRefused) {
    const std::string json = reply(job_json);
    const std::pair<std::string, const char*> cases[] = {
        {" \r\n", "empty"},
        {"slurm_load_jobs error: Socket timed out\n", "Socket timed out"},
        {job_text + job_text.substr(0, job_text.find("   StdIn")), "cut short"},
        {job_text.substr(0, job_text.size() - 4), "cut short"},
        {job_text.substr(100) + text_of_job(43), "begins in the middle"},
        {json.substr(0, json.size() - 3), "cut short"},
        {json.substr(json.find('[') + 1), "outside the JSON document"},
        {json + json, "several documents"},
        {R"({"jobs": [], "errors": [{"error": "Access denied"}]})", "Access denied"},
        {R"({"jobs": [], "warnings": ["No job changes since update_time=1"]})", "update_time"},
        {R"({"meta": {}, "nodes": []})", "no array \"jobs\""},
        {reply(R"({"job_id": 1, "status": "RUNNING"})"), "lacks job_id or job_state"},
        {R"([{"job_id": 1} {"job_id": 2}])", "expected ',' or ']'"},
        {R"([{"job_id": 1}, {"name": "x"}])", "has no job_id"},
        {R"([{"job_id": 4294967296}])", "job_id must be"},
        {R"([{"job_id": 1, "job_id": 2}])", "twice"},
        {R"([{"job_id": 1, "job_state": "ASLEEP"}])", "not a job state"},
        {R"([{"job_id": 1, "state": 1}])", "no field 'state'"},
        {with(job_text, "hello", std::string(std::size_t{5} << 20, 'x')), "larger than 4 MiB"},
        {std::string("J\0o\0b\0", 6), "not UTF-8"},
    };
    for (const auto& [content, cause] : cases)
        EXPECT_THAT(listed(content), AllOf(HasSubstr("refused"), HasSubstr(cause)));
}

TEST_F(JobFile, AnEmptyListIsCompleteIfItSaysSo) {
    for (const std::string& content :
         {std::string("$ scontrol show job\r\nNo jobs in the system\r\n"), reply(""),
          std::string("[]"), std::string(R"({"jobs": []})")}) {
        EXPECT_EQ(listed(content), "");
        EXPECT_EQ(field(content, "job_id"), "it holds no jobs");
    }
}

TEST_F(JobFile, ANameCannotMakeItsJobLookFinishedInAList) {
    const std::string finished = with(job_text, "RUNNING", "COMPLETED");
    const std::string name = finished.substr(finished.find("my job")) + "JobId=9 JobName=x";
    EXPECT_EQ(listed(with(job_text, "my job", name)), "42:1:0 9:1:0 ");
}

TEST_F(JobFile, AListTakesSluidsFromJsonAlone) {
    EXPECT_EQ(read_job_list(reply(job_json))->front().sluid, parse_sluid("sBR1JB8J1YM400"));
    EXPECT_EQ(read_job_list(job_text)->front().sluid, Sluid::none);
}

TEST_F(JobFile, AFlatListNeedsOnlyIds) {
    EXPECT_EQ(listed(R"([{"job_id": 1}, {"job_id": 2, "job_state": "failed"}])"), "1:1:0 2:5:0 ");
}

TEST_F(JobFile, AnAssignmentTakesANumberOrScontrolsSpelling) {
    const std::pair<const char*, const char*> cases[] = {
        {"network=a=b c", R"({"network":"a=b c"})"},
        {"network=", "{}"},
        {"name=5", R"({"name":"5"})"},
        {"time_limit=90", R"({"time_limit":90})"},
        {"time_limit=01:30:00", R"({"time_limit":90})"},
        {"job_state=COMPLETED", R"({"job_state":3})"},
        {"billable_tres=2", R"({"billable_tres":2.0})"},
        {R"(gres_detail_str=["a","b"])", R"({"gres_detail_str":["a","b"]})"},
        {"network", "expected FIELD=VALUE"},
        {"netwrok=x", "the nearest is network"},
        {"NodeList=n1", "the nearest is nodes"},
        {"user_id=ada", "'ada' is not a whole number"},
        {"restart_cnt=-1", "from 0 to 65535"},
        {"sluid=x", "must be a sluid"},
    };
    for (const auto& [assignment, expected] : cases) {
        JobRecord job;
        const auto assigned = assign_field(job, assignment);
        EXPECT_THAT(assigned ? to_json(job.to_value()) : assigned.error().message,
                    HasSubstr(expected));
    }
}

} // namespace
} // namespace sluarun::test
