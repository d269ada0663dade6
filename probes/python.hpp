#pragma once

#include "probes/probe.hpp"

namespace kiln::probes {

// `named` if given. Otherwise the first that has all of `files` among an active venv's or conda
// environment's, /usr/bin/python3 and those on PATH; failing that, the first that runs.
Result<PythonFacts> choose_python(const Host& host, const std::string& named, const Strings& files);

// The path of a file below one of that Python's import or include folders, or empty. "a|b" is either.
std::string find_python_file(const Host& host, const PythonFacts& python, const std::string& file);

}  // namespace kiln::probes
