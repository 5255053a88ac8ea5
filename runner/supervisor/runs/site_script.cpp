#include "runner/supervisor/runs/site_script.hpp"

#include "protocol/switch_script.hpp"

namespace sluarun {
namespace {

const char* const good_role = "last_good";
const char* const teardown_role = "last_with_teardown";

ScriptPointer recalled(const std::map<std::string, StoredScript>& kept, const std::string& role) {
    const auto found = kept.find(role);
    if (found == kept.end())
        return nullptr;
    const StoredScript& script = found->second;
    return ScriptSource::make_version({script.path, script.text}, script.facts);
}

} // namespace

SiteScript::SiteScript(Dispatcher& dispatcher, Log& log, Journal& journal,
                       const std::filesystem::path& path,
                       const std::map<std::string, StoredScript>& kept)
    : dispatcher_(dispatcher), journal_(journal),
      source_(dispatcher, log, path, ScriptKind::switch_script),
      with_teardown_(recalled(kept, teardown_role)) {
    if (ScriptPointer good = recalled(kept, good_role); good && good->source.path == path)
        source_.recall(std::move(good));
    source_.on_accepted = [this](const ScriptPointer& script) { accepted(script); };
}

void SiteScript::accepted(const ScriptPointer& script) {
    dispatcher_.fork_server().preload(script);
    const StoredScript stored{script->source.path, script->source.text, script->facts};
    journal_.keep(good_role, stored);
    if (script->facts.defines(switch_function::job_complete)) {
        with_teardown_ = script;
        journal_.keep(teardown_role, stored);
    }
    if (on_change)
        on_change(script->facts);
}

ScriptFacts SiteScript::facts() const {
    return source_.good() ? source_.good()->facts : ScriptFacts{};
}

bool SiteScript::blocks_completion() const {
    return source_.good() && source_.good()->facts.affirms(switch_function::block_job_complete);
}

CallId SiteScript::submit_teardown(Order order, bool script_had_teardown) {
    return source_.submit(std::move(order), [this, script_had_teardown](ScriptPointer script) {
        const bool has_one = script && script->facts.defines(switch_function::job_complete);
        return !has_one && script_had_teardown && with_teardown_ ? with_teardown_
                                                                 : std::move(script);
    });
}

} // namespace sluarun
