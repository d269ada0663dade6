#pragma once

// What a site asks of a tree's plan, besides the preflight. Call hold_against_store() first. Each gives a
// finding only if something is wrong.

#include "site/site_plan.hpp"

namespace kiln::site {

// One line for each module that is not as the lock has it.
Strings lock_changes_of(const Site& site, const TreePlan& plan);
// The first twenty, and a count of the rest.
std::string first_lines(Strings lines);

// What `sync --locked` refuses.
std::optional<probes::Finding> judge_lock(const Site& site, const TreePlan& plan);
// For the commands that go before a sync: the same with --locked, and otherwise a warning of changes.
std::optional<probes::Finding> judge_lock_in_advance(const Site& site, const TreePlan& plan);
// Builds run the programs that they have made, so the node must run the target's code.
std::optional<probes::Finding> judge_cpu(const TreePlan& plan);

}  // namespace kiln::site
