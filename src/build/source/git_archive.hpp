#pragma once

#include "recipes/recipe/recipe.hpp"

namespace kiln::build {

std::string repository_url(const recipes::GitSource& git);
// By its id, and not by a tag or a branch, which may move.
bool names_a_commit(const recipes::GitSource& git);
// Its folder, with or without .git in the name. Empty unless it is on this machine.
fs::path local_repository(const recipes::GitSource& git);
// For a local repository: with settings under which git fails rather than ask a server, as for a submodule.
recipes::Source kept_off_the_network(recipes::Source source);

// Clones the source's repository beside `archive`, and packs it. A .tar or .tar.xz has the same bytes each
// time, and those that EasyBuild would make, so that one checksum serves both. Of the user's git
// settings, only those hold that say how to reach a server.
Result<> archive_repository(const recipes::Source& source, const fs::path& archive,
                            const Environment& environment);

// For an archive that kiln has no note of: it fails if a submodule or the .git folder is missing that the
// recipe asks for.
Result<> check_archive_is_whole(const recipes::GitSource& git, const fs::path& archive);

// With no times or owners, and with rights that follow from the owner's.
enum class GitFolders { left_out, kept };
Result<> write_plain_tar(const fs::path& folder, const fs::path& file, GitFolders git_folders);

}  // namespace kiln::build
