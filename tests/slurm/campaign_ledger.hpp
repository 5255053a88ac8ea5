// Judges the ledger of a campaign, in which each node has room for one job. Its lines are:
//
//   allocated JOB NODES                  from PrologSlurmctld
//   setup JOB NODES SLUID TOKEN          as a setup begins
//   torn-down JOB NODES SLUID            as a teardown ends
//   ran JOB NODES net|plain TOKEN        from the batch script; the token is - if there is none
//   step JOB NODE TOKEN_OF_BATCH TOKEN   from each task of its step
#pragma once

#include <map>
#include <string>
#include <vector>

namespace sluarun::test {

struct LedgerVerdict {
    std::vector<std::string> violations;
    std::map<std::string, int> counts; // Of each kind of line, and of "handed over" nodes.
};

LedgerVerdict judge_ledger(const std::vector<std::string>& lines);

} // namespace sluarun::test
