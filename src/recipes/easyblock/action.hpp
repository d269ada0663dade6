#pragma once

#include <functional>
#include <variant>

#include "base/cause.hpp"
#include "base/environment.hpp"
#include "base/json_fwd.hpp"

namespace kiln::recipes {

// What a build has learned that its module must say.
struct Adopted {
  std::string version;
  StringMap vars;
  std::map<std::string, Strings> paths;
};
KILN_DECLARE_JSON(Adopted)

struct Action;
using Actions = std::vector<Action>;

// The things that a step can ask for. They name the install by its final path, wherever its files are for
// now.
namespace action {

struct Run {
  std::string script;  // for bash
  fs::path dir;
  Environment environment;
  fs::path stdout_file;  // otherwise the step's log takes that too
  Fault fault;  // for a failure: its cause where the log names none, or all of it if it has a summary
};

// A file, a link or a folder, to that very path.
struct Copy {
  fs::path from;
  fs::path to;
  bool keeps_links = true;  // otherwise it copies what they lead to
};

// What a folder of sources holds.
struct CopyContents {
  fs::path from;
  fs::path to;
  bool keeps_links = true;
};

struct MakeFolder {
  fs::path dir;
};

struct Remove {
  fs::path path;
};

// Unless something has that name.
struct Link {
  std::string target;
  fs::path path;
};

struct WriteScript {
  fs::path file;
  std::string text;
};

// Makes the install's scripts that match start with "#!/usr/bin/env LANGUAGE".
struct FixShebangs {
  Strings wildcards;
  std::string language;
};

struct OpenToReaders {};

struct Provide {
  Adopted adopted;
};

struct Tell {
  std::string text;
};

struct Warn {
  std::string name;
  std::string expected;
  std::string found;
  std::string advice;
};

struct Stop {
  Fault fault;
};

// What the Actions before it have left.
struct Aftermath {
  fs::path log;
  fs::path tree;  // where the install's files can be read
};

// Actions that depend on that.
struct Later {
  std::string purpose;
  std::function<Result<Actions>(const Aftermath&)> compute;
};

}  // namespace action

struct Action
    : std::variant<action::Run, action::Copy, action::CopyContents, action::MakeFolder, action::Remove,
                   action::Link, action::WriteScript, action::FixShebangs, action::OpenToReaders,
                   action::Provide, action::Tell, action::Warn, action::Stop, action::Later> {
  using variant::variant;
  const variant& choice() const { return *this; }
};

// As shell text; what is no command is a comment.
std::string describe(const Action& action);

// The entries of a folder of sources, without kiln's own and a Mac's.
std::vector<fs::path> unpacked_entries(const fs::path& dir);
// In the build folder. Patches name the crates by EasyBuild's folder for them.
inline constexpr std::string_view kCargoHome = ".cargo";
inline constexpr std::string_view kCratesFolder = "easybuild_vendor";
inline constexpr std::string_view kGitCratesFolder = ".git-crates";
// In a folder that kiln made for an extension.
inline constexpr std::string_view kExtensionMark = ".kiln-extension";

}  // namespace kiln::recipes
