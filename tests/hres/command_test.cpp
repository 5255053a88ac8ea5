// The HRES dry run and check, as a user types them.
#include "tests/runner/cli/command_test.hpp"
#include "protocol/base/base64.hpp"
#include "protocol/base/text.hpp"
#include "protocol/kinds/hres/prep.hpp"
#include "tests/hres/script.hpp"
#include "tests/protocol/examples.hpp"

#include <csignal>

namespace sluarun::test {
namespace {

using testing::HasSubstr;

std::string resource(const std::string& name, const std::string& mode, const std::string& layers) {
    return "- resource: " + name + "\n  mode: " + mode +
           "\n  plugin:\n    type: hres/lua\n    maintenance_cycle: " + (name == "A" ? "5" : "0") +
           "\n    config: [{name: path, value: hres.lua}]\n  layers:\n" + layers;
}

const std::string flat = "    - {layer_name: one, nodes: 'n[1-2]', count: 4}\n"
                         "    - {layer_name: two, nodes: [n2, n3], count: -1}\n";
const std::string tree = "    - {layer_name: left, parent_name: top, nodes: n1, count: 4}\n"
                         "    - {layer_name: right, parent_name: top, nodes: 'n[2-3]', count: 4}\n"
                         "    - {layer_name: top, count: 8}\n";

class HresCommand : public CommandTest {
protected:
    HresCommand() {
        std::filesystem::create_directory(scratch.path("etc"));
        scratch.write("etc/resources.yaml", resource("A", "MODE_1", flat) +
                                                resource("B", "MODE_2", flat) +
                                                resource("C", "MODE_3", tree));
        behave("");
    }

    void behave(const std::string& behaviour) {
        scratch.write("etc/hres.lua", hres_script(behaviour));
        scratch.write("calls", "");
    }

    static Words run(Words more = {"--request", "B:1", "--request", "A:2[k=v,l=w=x]"}) {
        more.insert(more.begin(), {"run", "--resources", "etc/resources.yaml"});
        return more;
    }

    /// Those of the job, without those of the contexts.
    std::string calls() const {
        std::string joined;
        for (const std::string& line : scratch.lines("calls"))
            if (!line.contains("_context") && !line.starts_with("maintenance"))
                joined += (joined.empty() ? "" : ", ") + line;
        return joined;
    }
};

TEST_F(HresCommand, AJobGoesThroughEveryFunction) {
    behave(R"(function on.validate_args(name, _, args) io.write(args.l or "") end
              function on.prerun(name) return 0, "token " .. name end
              function on.task_epilog(_, _, job, _, _, env)
                  assert(tonumber(env.SLURM_JOB_ID) == job.job_id)
              end)");
    const Value result = json(run());
    EXPECT_EQ(text(result.at("job")) + " " + text(result.at("nodes")), "ran released");
    EXPECT_EQ(calls(), "validate_args A, validate_args B, prerun A, prerun B, job_prolog A, "
                       "job_prolog B, task_prolog A, task_prolog B, user_task_prolog A, "
                       "user_task_prolog B, task_epilog B, task_epilog A, job_epilog B, "
                       "job_epilog A, epilog B, epilog A");
    EXPECT_EQ(column(result.at("calls"), "resource"),
              "A B C A A B A B A B A B A B B A B A B A A B C");
    const List& made = elements(result.at("calls"));
    EXPECT_EQ(column(made.at(4).at("output"), "body"), "w=x");
    EXPECT_EQ(text(made.at(7).at("payload")), "token B");
    EXPECT_THAT(sluarun(run()).out, HasSubstr("hres_controller_job_prerun for B\n"));
}

TEST_F(HresCommand, RequestsComeAsAListOrFromTheJobsLicenses) {
    json(run());
    const std::string expected = calls();
    for (const Words& words :
         {Words{"--request", "B:1,A:2[k=v,l=w]"}, Words{"--set", "licenses=matlab:3,B:1,A:2"}}) {
        behave("");
        json(run(words));
        EXPECT_EQ(calls(), expected);
    }
    expect_refusal(run({"--set", "licenses=matlab:3"}), "name none of the resources");
    expect_refusal(run({"--set", "licenses=A:1|B:1"}), "leave a choice");
}

TEST_F(HresCommand, TheNamedScriptStandsInForTheInstalledOne) {
    scratch.write("new.lua", hres_script("function on.prerun() return 0, 'new' end"));
    std::filesystem::remove(scratch.path("etc/hres.lua"));
    EXPECT_THAT(column(json(run({"new.lua", "--request", "A:1"})).at("calls"), "payload"),
                HasSubstr("new"));
}

TEST_F(HresCommand, LayersAreChargedByTheirMode) {
    const Value result = json(
        run({"--request", "A:5", "--request", "B:2", "--request", "C:2", "--set", "nodes=n[1-3]"}));
    const auto preps = hres::unpack_preps(*decode_base64(text(result.at("preps"))));
    using Charges = std::vector<hres::Charge>;
    EXPECT_EQ((*preps)->at(0).layers, (Charges{{5, "two", "n2,n3"}}));
    EXPECT_EQ((*preps)->at(1).layers, (Charges{{2, "one", "n1,n2"}, {2, "two", "n2,n3"}}));
    EXPECT_EQ((*preps)->at(2).layers,
              (Charges{{2, "left", "n1"}, {4, "right", "n2,n3"}, {6, "top", "n[1-3]"}}));
    EXPECT_THAT(text(json(run({"--request", "C:5"}), 1).at("message")), HasSubstr("needs 5 of C"));
    EXPECT_EQ(column(json(run({"--request", "A:1", "--set", "nodes=x"})).at("warnings"), "id"),
              "no-layer");
}

TEST_F(HresCommand, EachFailureHasSlurmsConsequence) {
    struct Example {
        std::string behaviour, verdicts, message, last_calls;
    };
    for (const Example& example : std::initializer_list<Example>{
             {"function on.create_context() return 1 end", "failed released", "would exit", ""},
             {"function on.create_context() return 7501 end", "failed released", "HRESDisabled",
              ""},
             {"function on.maintenance(_, _, l) l[1].down, l[2].disable_layer = true, true end",
              "failed released", "HRESDisabled", ""},
             {"function on.validate_args() return 1 end", "failed released", "reject",
              "validate_args A"},
             {"function on.prerun(n) assert(n == 'A') end", "failed released",
              "7405: Slurm would hold", "prerun B, revoke A"},
             {"function on.prerun(n) if n == 'B' then hang() end end", "failed released",
              "7500: Slurm would leave the job pending", "prerun B, revoke B, revoke A"},
             {"function on.async_prerun() return 7500 end", "failed released", "requeue",
              "epilog B, epilog A"},
             {"function on.job_prolog() return 7500 end", "failed released", "requeue",
              "job_prolog B, job_epilog B, job_epilog A, epilog B, epilog A"},
             {"function on.job_prolog() return 1 end", "failed drained", "requeue", "epilog A"},
             {"function on.task_prolog() return 1 end", "failed released", "task would fail",
              "task_epilog A, job_epilog B, job_epilog A, epilog B, epilog A"},
             {"function on.job_epilog() os.exit(0) end", "ran drained", "The job ran", "epilog A"},
         }) {
        SCOPED_TRACE(example.behaviour);
        behave(example.behaviour);
        const char* timeout = example.behaviour.contains("hang()") ? "3" : "100";
        const Value result =
            json(run({"--request", "A:1", "--request", "B", "--timeout", timeout}), 1);
        EXPECT_EQ(text(result.at("job")) + " " + text(result.at("nodes")), example.verdicts);
        EXPECT_THAT(text(result.at("message")), HasSubstr(example.message));
        EXPECT_THAT(calls(), testing::EndsWith(example.last_calls));
        EXPECT_EQ(calls().empty(), example.last_calls.empty());
    }
}

TEST_F(HresCommand, CtrlCKillsTheCallInFlightAndUndoesWhatIsOwed) {
    behave("function on.prerun(name) if name == 'B' then hang() end end");
    Program program(launch(run({"--request", "A:1", "--request", "B:1", "--timeout", "100"})));
    ASSERT_TRUE(eventually([&] { return calls().ends_with("prerun B"); }));
    program.signal(SIGINT);
    const Finished finished = program.wait();
    EXPECT_EQ(finished.status, 1);
    EXPECT_THAT(finished.out, HasSubstr("The job was interrupted."));
    EXPECT_EQ(calls(), "prerun A, prerun B, revoke B, revoke A");
    EXPECT_EQ(scratch.lines("calls").back(), "destroy_context C");
}

TEST_F(HresCommand, ASecondCtrlCStopsTheUndoingToo) {
    behave("on.job_prolog, on.job_epilog = hang, hang");
    Program program(launch(run({"--request", "A:1", "--timeout", "100"})));
    for (const char* hung : {"job_prolog A", "job_epilog A"}) {
        ASSERT_TRUE(eventually([&] { return calls().ends_with(hung); }));
        program.signal(SIGINT);
    }
    const Finished finished = program.wait();
    EXPECT_EQ(finished.status, 1);
    EXPECT_THAT(finished.err, HasSubstr("may not have been cleaned up"));
    EXPECT_EQ(calls(), "prerun A, job_prolog A, job_epilog A");
}

TEST_F(HresCommand, BadInputGetsOneLineAndNoCall) {
    for (const auto& [request, cause] : Examples{{"D:1", "defines no resource"},
                                                 {"A:0", "the count must be"},
                                                 {"A:1[k]", "a key and a value"},
                                                 {"A:1[k=v,]", "a key and a value"},
                                                 {"A:1[k=v,k=w]", "is repeated"},
                                                 {"A:1[k=a b]", "white space"},
                                                 {"A:1[", "one pair of brackets"},
                                                 {"A:1[k=v]x", "one pair of brackets"}})
        expect_refusal(run({"--request", request}), cause);
    expect_refusal(run({}), "--request");
    expect_refusal({"run", "--request", "A:1"}, "--resources");
    expect_refusal(run({"--request", "A:1", "--request", "A:2"}), "requested twice");
    scratch.write("job", R"({"job_id": 5, "job_state": 1})");
    expect_refusal(run({"--request", "A:1", "--job", "job"}), "still running");

    const std::string start = "- resource: A\n  mode: MODE_1\n";
    for (const auto& [file, cause] : Examples{
             {"resource: A", "line 1: the file, whose entries"},
             {"- resource: [", "resources.yaml: line "},
             {std::string(9000, '['), "resources.yaml: line 1: "},
             {formatted("{0}---\n{0}", start), "line 3: there is more after the end"},
             {start + "  topology: 'tree\n", "resources.yaml: line "},
             {"- resource: A", "has no 'mode'"},
             {start + start, "line 3: the resource"},
             {start + "  mode: MODE_2", "line 3: the key"},
             {start + "  plugin: {type: hres/lua}", "has no 'path'"},
             {start + "  plugin: {type: hres/lua, config: [{name: path, value: no}]}", "etc/no"},
             {start + "  layers: [{count: 1.5}]", "count must be a whole number"},
             {start + "  layers: [{nodes: 'n[1'}]", "line 3: nodes: "},
             {start + "  layers: [{layer_name: a, parent_name: a}]", "parent_name"},
             {start, "no resource has a plugin"},
         }) {
        scratch.write("etc/resources.yaml", file);
        expect_refusal(run({"--request", "A:1"}), cause);
    }
    EXPECT_EQ(scratch.read("calls"), "");
}

TEST_F(HresCommand, CheckNamesEveryMissingFunction) {
    const Value whole = json({"check", "etc/hres.lua"});
    EXPECT_EQ(text(whole.at("kind")), "hres");
    EXPECT_EQ(elements(whole.at("functions")).size(), 11U);
    scratch.write("short.lua", hres_script("") + "hres_maintenance, hres_node_job_prolog = nil");
    EXPECT_THAT(text(json({"check", "short.lua"}, 1).at("message")),
                HasSubstr("hres_maintenance, hres_node_job_prolog"));
}

TEST_F(HresCommand, TheExamplePassesItsTests) {
    const Finished finished =
        sluarun({"test", "--strict", SLUARUN_SOURCE_DIR "/scripts/examples/hres/test.yaml"});
    EXPECT_EQ(finished.status, 0) << finished.out << finished.err;
}

} // namespace
} // namespace sluarun::test
