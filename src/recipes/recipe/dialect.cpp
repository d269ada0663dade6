#include "recipes/recipe/dialect.hpp"

#include <set>
#include <unordered_map>

#include "recipes/recipe/easyblock_set.hpp"

namespace kiln::recipes {
namespace {

constexpr std::pair<const char*, const char*> kSpeltOut[] = {
    {"-", "_minus_"}, {"+", "_plus_"}, {".", "_period_"}};

std::set<std::string> set_of_words(std::string_view text) {
  const Strings words = split(text);
  return {words.begin(), words.end()};
}

// They describe the software, tune checks that only EasyBuild makes, or give the same files either way.
bool is_harmless(const Value& value) {
  static const auto always = set_of_words(
      "bin_lib_subdirs buildstats check_readelf_rpath cuda_sanity_ignore_files  "
      "dontcreateinstalldir download_dep_fail easybuild_version exts_download_dep_fail pip_verbose "
      "skip_mod_files_sanity_check software_license_urls unversioned_packages ");
  static const auto if_true =
      set_of_words("cleanupoldbuild cleanupoldinstall pip_no_build_isolation pip_no_index");
  if (always.contains(value.key)) return true;
  return if_true.contains(value.key) ? value.as_bool() == true : !value.is_text() && value.items.empty();
}

// EasyBuild has these for its generic easyblocks, and kiln does not.
const std::set<std::string>& missing_parameters() {
  static const auto names = set_of_words(
      "allow_append_abs_path allow_prepend_abs_path amdgcn_capabilities banned_linked_shared_libs block "
      "cleanupoldbuild cleanupoldinstall click_autocomplete_bins data_sources "
      "dummy_package exts_classmap "
      "include_modpath_extensions "
      "keeppreviousinstall key license_server license_server_port "
      "modaltsoftname moddependpaths modextrapaths_append module_depends_on "
      "module_only "
      "module_search_path_headers moduleforceunload moduleloadnoconflict multi_deps "
      "multi_deps_load_default onlytcmod pip_no_build_isolation pip_no_index "
      "recursive_module_unload required_linked_shared_libs set_env_external_modules skip staged_install stop "
      "use_pip_editable use_pip_for_deps use_pip_requirement zipped_egg");
  return names;
}

void become_text(Value& value, std::string text) {
  value.kind = Value::Kind::text;
  value.text = std::move(text);
  value.items.clear();
}

// ('program', 'options'), where None or True stands for the software's name and -h.
void translate_sanity_command(Value& command) {
  if (!command.is_list() && command.text != "true") return;
  const auto part = [&](std::size_t i, const char* otherwise) {
    return i < command.items.size() && command.items[i].is_text() ? command.items[i].text : otherwise;
  };
  become_text(command, part(0, "%(namelower)s") + " " + part(1, "-h"));
}

void translate_extra_path(Value& paths, Recipe& recipe) {
  if (paths.key == "CPP_HEADERS") paths.key = "CPATH";
  if (!paths.is_map()) return;
  for (const auto& option : paths.items) {
    if (!has(Strings{"paths", "delimiter", "prepend"}, option.key))
      add_once(recipe.unsupported, fmt::format("'{}' in modextrapaths", option.key));
  }
  std::erase_if(paths.items, [](const Value& option) {
    return !has(Strings{"paths", "delimiter", "prepend"}, option.key);
  });
}

// ('name', 'message'): the module gives that message to whoever may not enter the install.
void translate_group(Value& keys) {
  const Value group = keys["group"];
  if (!group.is_list() || group.items.size() != 2) return;
  keys.set("group", group.items[0]);
  const auto in_quotes = [&](std::string_view special) {
    std::string text = "\"";
    for (const char c : group.items[1].text) text.append(has(special, c) ? "\\" : "") += c == '\n' ? 'n' : c;
    return text + '"';
  };
  if (group.items[1].text.empty()) return;
  const StringMap footers{
      {"modluafooter", R"(if mode() == "load" and isDir(root) and not isDir(root .. "/.") then LmodError()" +
                           in_quotes("\\\"\n") + ") end"},
      {"modtclfooter",
       "if {[module-info mode load] && [file isdirectory $root] && ![file executable $root]} {error " +
           in_quotes("\\\"\n$[]{}") + "}"}};
  for (const auto& [key, code] : footers)
    keys.set(key, Value::of(trim(code + "\n" + keys[key].text), group.where));
}

void translate_form(Value& value, Recipe& recipe) {
  const std::string& key = value.key;
  if (key == "sanity_check_commands") {
    for (auto& command : value.items) translate_sanity_command(command);
  } else if (key == "source_urls") {
    // (folder, 'download'): SourceForge once needed the word after the file's name.
    for (auto& url : value.items) {
      if (!url.items.empty()) become_text(url, url.items[0].text);
    }
  } else if (key == "modextrapaths") {
    for (auto& paths : value.items) translate_extra_path(paths, recipe);
  } else if (key == "toolchainopts") {
    std::erase_if(value.items, [](const Value& option) { return option.is_null(); });
  } else if (key == "homepage" && value.is_list()) {
    become_text(value, join(value.as_texts(), " "));
  } else if ((key == "maxparallel" || key == "parallel") && value.as_bool() == false) {
    value.text = "1";
  } else if (key == "tests" && !value.items.empty() && !value.items[0].is_map()) {
    value.key = "test_scripts";  // EasyBuild's `tests` are files to run
  }
}

}  // namespace

std::string usual_constant_name(const std::string& name) {
  static const StringMap irregular{{"BITBUCKET_GET_URL", "BITBUCKET_SOURCE"},
                                   {"BITBUCKET_DOWNLOADS_URL", "BITBUCKET_DOWNLOADS"},
                                   {"FTP_GNOME_URL", "FTPGNOME_SOURCE"},
                                   {"GITHUB_RELEASE_URL", "GITHUB_RELEASE"},
                                   {"GITHUB_RELEASE_URL_LOWER", "GITHUB_LOWER_RELEASE"}};
  if (name.starts_with("SOURCE_LOWER_")) return replace_all(name, "SOURCE_LOWER", "SOURCELOWER");
  if (!contains(name, "_URL")) return name;
  if (irregular.contains(name)) return irregular.at(name);
  return replace_all(replace_all(name, "_URL_LOWER", "_LOWER_SOURCE"), "_URL", "_SOURCE");
}

const std::string& usual_parameter_name(const std::string& name) {
  static const auto spellings = [] {
    std::unordered_map<std::string, std::string> all{{"build_deps", "builddependencies"},
                                                     {"configure_opts", "configopts"},
                                                     {"deps", "dependencies"},
                                                     {"do_not_create_install_dir", "dontcreateinstalldir"},
                                                     {"env_mod_aliases", "modaliases"},
                                                     {"env_mod_category", "moduleclass"},
                                                     {"env_mod_extra_paths", "modextrapaths"},
                                                     {"env_mod_extra_vars", "modextravars"},
                                                     {"env_mod_load_msg", "modloadmsg"},
                                                     {"exts_default_opts", "exts_default_options"},
                                                     {"hidden_deps", "hiddendependencies"},
                                                     {"os_deps", "osdependencies"},
                                                     {"pre_configure_opts", "preconfigopts"},
                                                     {"sanity_check_cmds", "sanity_check_commands"},
                                                     {"unpack_opts", "unpack_options"},
                                                     {"exts_default_class", "exts_defaultclass"}};
    for (const auto& spaced :
         split("build_in_install_dir build_opts build_stats clean_up_old_build clean_up_old_install "
               "doc_paths doc_urls install_opts keep_previous_install keep_symlinks max_parallel "
               "post_install_cmds post_install_msgs post_install_patches pre_build_opts "
               "pre_install_opts pre_test_opts run_test skip_steps test_opts toolchain_opts "
               "version_prefix version_suffix"))
      all[spaced] = replace_all(spaced, "_", "");
    return all;
  }();
  const auto found = spellings.find(name);
  return found == spellings.end() ? name : found->second;
}

std::string easybuild_word(const std::string& name) {
  static const StringMap words{{"EXTERNAL_MODULE", "EXTERNAL_MODULE"},
                               {"MODULE_LOAD_ENV_HEADERS", "CPP_HEADERS"},
                               {"OS_TYPE", "Linux"},
                               {"shared_lib_ext", "so"}};
  static const auto licences = set_of_words("GCC GCCOld GPLv2 GPLv3 Libpng Unknown VeryRestrictive");
  return licences.contains(name) ? "License" + name : value_of(words, name);
}

void add_easybuild_defaults(Value& keys, const EasyblockSet& easyblocks) {
  for (Value& value : keys.items) value.key = usual_parameter_name(value.key);
  if (keys["easyblock"].is_null())
    keys.set("easyblock", Value::of(own_easyblock_of(keys["name"].text), keys.where));
  const EasyblockKind* kind = easyblocks.find(keys["easyblock"].text);
  if (kind != nullptr && !kind->usual_source_urls.empty() && keys["source_urls"].is_null()) {
    Value index = Value::of(kind->usual_source_urls, keys.where);
    index.plain = true;
    keys.set("source_urls", index);
  }
}

void translate_easybuild_forms(Recipe& recipe) {
  translate_group(recipe.document);
  for (Value& value : recipe.document.items) translate_form(value, recipe);
}

void judge_foreign_parameter(const Value& value, Recipe& recipe, Problems& problems) {
  if (is_harmless(value)) return;
  if (is_no_parameter(value.key, recipe.easyblock, *recipe.easyblocks) && value.key.size() >= 7) {
    // As in EasyBuild, only a name that is very near a parameter's is taken for a slip.
    const std::string hint =
        suggestion(value.key, recipe.easyblocks->parameter_names(), 1 + value.key.size() / 10);
    if (!hint.empty())
      problems.emplace_back(value.where, fmt::format("unknown key '{}'{}", printable(value.key), hint));
  }
  add_once(recipe.unsupported, fmt::format("the parameter '{}'", printable(value.key)));
}

bool is_no_parameter(const std::string& key, const std::string& easyblock, const EasyblockSet& easyblocks) {
  const std::string& usual = usual_parameter_name(key);
  // An easyblock that is a file has only the parameters that it does not ignore.
  const EasyblockKind* kind = easyblocks.find(easyblock);
  return easyblocks.parameter(usual) == nullptr && kind != nullptr && kind->file.empty() &&
         !missing_parameters().contains(usual) && !is_harmless({.kind = Value::Kind::text, .key = usual});
}

std::string own_easyblock_of(const std::string& software) {
  std::string name = replace_all(software, "_", "_underscore_");
  for (const auto& [mark, word] : kSpeltOut) name = replace_all(name, mark, word);
  return "EB_" + name;
}

std::string software_of_easyblock(const std::string& own_easyblock) {
  std::string name = own_easyblock.substr(3);
  for (const auto& [mark, word] : kSpeltOut) name = replace_all(name, word, mark);
  return replace_all(name, "_underscore_", "_");
}

bool has_own_easyblock(const std::string& software) { return has(software_with_own_easyblocks(), software); }

const Strings& software_with_own_easyblocks() {
  static const Strings names = split(
      "ABAQUS ADF Advisor AEDT Amber Anaconda ANSYS ant AOCC AOCL-LAPACK AOMP Armadillo Bazel BerkeleyGW "
      "binutils BLAT BLIS Boost Bowtie Bowtie2 BWA bzip2 CBLAS CGAL Chimera Clang Clang-AOMP CMake "
      "code-server COMSOL CP2K CPLEX CRISPR-DAV cryptography CUDA CUDAcompat cuDNN Cufflinks DB dm-reverb "
      "DualSPHysics EasyBuildMeta Eigen ELPA ELSI ESMF Extrae fastStructure FDTD_Solutions Ferret FFTW "
      "FFTW.MPI flex FlexiBLAS flook FLUENT FreeSurfer freetype FSL g2clib g2lib GAMESS-US GATE GCC Gctf "
      "Geant4 GHC gnupg-bundle Go GROMACS Gurobi Hadoop HDF5 HPCC HPCG HPL Hypre icc iccifort ifort imkl "
      "imkl-FFTW impi Inspector intel-compilers ipp itac Java jaxlib Kokkos LAMMPS LAPACK libdrm Libint "
      "libQGLViewer libxml2 LLVM Lua Mamba Maple Mathematica MATLAB MCR Mesa Metagenome_Atlas MetalWalls "
      "METIS Molpro MotionCor2 MPICH MrBayes MRtrix MUMmer MUMPS MXNet NAMD NCCL NCL netCDF netCDF-Fortran "
      "netcdf4-python NEURON Nim nose numexpr numpy NVHPC nvidia-compilers NWChem OCaml Octave OpenBabel "
      "OpenBLAS OpenCV OpenFOAM OpenMPI OpenSSL OpenSSL_wrapper optiSLang ORCA PALM Paraver ParMETIS PDT "
      "Perl PETSc pocl PSI psmpi pybind11 Python PyTorch PyZMQ QEMU QScintilla Qt QuantumESPRESSO R "
      "RepeatMasker RepeatModeler reticulate Rmpi ROCm-LLVM ROOT Rosetta Rserve Ruby Rust SAMtools "
      "ScaLAPACK Scipion scipy Score-P SCOTCH Sentaurus SEPP Siesta SLEPc STAR-CCM+ Stata SuiteSparse "
      "SuperLU SWIG sympy tbb TensorFlow tensorflow-compression TensorRT "
      "Term_colon__colon_ReadLine_colon__colon_Gnu TINKER Tkinter torchvision Tornado Trilinos Trinity "
      "UCX_Plugins Velvet VEP VMD VSCode VTune WIEN2k WPS WRF wxPython XALT XCrySDen Xmipp XML ");
  return names;
}

const Strings& generic_easyblocks_of_easybuild() {
  static const Strings names = split(
      "BuildEnv Conda CrayToolchain Dataset FortranPythonPackage IntelBase NvidiaBase OCamlPackage "
      "OctavePackage ROCmComponent RubyGem VersionIndependentPythonPackage VSCPythonPackage");
  return names;
}

bool is_easybuild_toolchain_option(const std::string& name) {
  static const Strings names = split(
      "32bit basic-block-vectorize cciscxx dynamic error-unknown-option f2c ibm-static intel-static "
      "lld_undefined_version loop loop-vectorize lto mpich-mt no-icc packed-linker-options "
      "search-path-cpp-headers search-path-linker");
  return has(names, name);
}

}  // namespace kiln::recipes
