#pragma once

// What chose a source that kiln keeps: its URLs, and for a repository the commit and the submodules. A note
// beside each download says so. It holds only digests, since a URL may hold a secret.

#include "recipes/recipe/recipe.hpp"

namespace kiln::build {

// The address of `name` in the folder `base`.
std::string joined_url(const std::string& base, const std::string& name);

struct Origin {
  Strings addresses;     // in the order in which they are tried
  std::string answered;  // the one that the file came from; empty if that is not known
  std::string checkout;  // what was taken from a repository; the notes of kiln 0.1.0 lack it
  // Only of a file that may have its name and URL in every version: digests of the version that it was got
  // for, and of what it held then.
  std::string version;
  std::string content;

  // What the recipe asks for.
  static Origin of(const recipes::Source& source);
  // It has no addresses if someone else put the file there.
  static Origin noted_for(const fs::path& file);
  static Origin from_note(const std::string& text);
  std::string note() const;
  std::string digest() const;

  // Whether a download of `source` would give the file that has this note. Yes, if the note is empty.
  bool serves(const recipes::Source& source) const;
};

// Where the note of a file is, given its path or its URL.
std::string note_of(const std::string& file);

}  // namespace kiln::build
