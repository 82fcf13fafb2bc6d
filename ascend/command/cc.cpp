// `tilereduce-check cc`: preprocesses each source, rewrites its launches, and hands the result to the C++ compiler.
#include "cc.h"

#include "support/ascend_options.h"
#include "support/parse.h"
#include "support/report.h"

#include <tilereduce/check.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <spawn.h>
#include <sstream>
#include <stdexcept>
#include <sys/wait.h>
#include <unistd.h>

namespace tilereduce::check
{
namespace
{
namespace fs = std::filesystem;
using Words = std::vector<std::string>;

// The C++ types that a DTYPE_ macro can name, with the graph engine's names and numbers for them.
constexpr struct {
    const char *type, *name;
    int number;
} kGraphTypes[] = {{"float", "DT_FLOAT", 0},      {"half", "DT_FLOAT16", 1},    {"int8_t", "DT_INT8", 2},
                   {"int32_t", "DT_INT32", 3},    {"uint8_t", "DT_UINT8", 4},   {"int16_t", "DT_INT16", 6},
                   {"uint16_t", "DT_UINT16", 7},  {"uint32_t", "DT_UINT32", 8}, {"int64_t", "DT_INT64", 9},
                   {"uint64_t", "DT_UINT64", 10}, {"double", "DT_DOUBLE", 11},  {"bool", "DT_BOOL", 12},
                   {"bfloat16_t", "DT_BF16", 27}};

struct Build {
    std::map<std::string, std::string> options; // ours, by name
    std::vector<fs::path> tiling_headers, sources;
    Words flags;                   // for the preprocessor and the compiler
    Words included;                // -include, for the preprocessor alone
    Words outputs_and_libraries;   // for the last step alone
    tr_ascend_platform platform{}; // with 0 for the chip's own figures
    bool links = true, warns = false;
};

bool starts_with(const std::string &text, const char *start)
{
    return text.rfind(start, 0) == 0;
}

bool among(const std::string &word, std::initializer_list<const char *> words)
{
    return std::find(words.begin(), words.end(), word) != words.end();
}

void append(Words &words, const Words &more)
{
    words.insert(words.end(), more.begin(), more.end());
}

Words split(const std::string &text, char separator)
{
    Words words;
    std::istringstream stream(text);
    for (std::string word; std::getline(stream, word, separator);)
        if (!word.empty())
            words.push_back(word);
    return words;
}

// CANN's build defines ORIG_DTYPE_X beside each DTYPE_X, for the preprocessor to compare.
void define_original_type(const std::string &flag, Words &flags)
{
    const size_t equals = flag.find('=');
    for (const auto &known : kGraphTypes) {
        flags.push_back("-D" + std::string(known.name) + "=" + std::to_string(known.number));
        if (equals != std::string::npos && flag.substr(equals + 1) == known.type)
            flags.push_back("-DORIG_" + flag.substr(2, equals - 1) + std::to_string(known.number));
    }
}

bool sort_arguments(const Words &arguments, Build &build)
{
    for (size_t i = 0; i < arguments.size(); i++) {
        const std::string &word = arguments[i], name = word.substr(0, word.find('='));
        const bool ours = among(name, {"--chip", "--cores", "--ub-bytes", "--rules", "--tiling"});
        const bool takes_next =
            ours ? name == word : among(word, {"-o", "-I", "-D", "-U", "-L", "-l", "-isystem", "-iquote", "-include"});
        if (takes_next && i + 1 == arguments.size())
            return CLI_FAIL("%s needs a value", word.c_str());
        const std::string value = takes_next ? arguments[++i] : ours ? word.substr(name.size() + 1) : "";
        if (name == "--tiling") {
            build.tiling_headers.emplace_back(value);
        } else if (ours) {
            if (!build.options.emplace(name, value).second)
                return CLI_FAIL("%s is given twice", name.c_str());
        } else if (word == "-include") {
            append(build.included, {word, value});
        } else if (word[0] != '-' && among(fs::path(word).extension(), {".asc", ".cpp", ".cc", ".cxx", ".cce"})) {
            build.sources.emplace_back(word);
        } else if (word[0] != '-' || among(word.substr(0, 2), {"-o", "-l", "-L"}) || starts_with(word, "-Wl,") ||
                   among(word, {"-c", "-fsyntax-only"})) {
            build.outputs_and_libraries.push_back(word + value);
            build.links &= !among(word, {"-c", "-fsyntax-only"});
        } else {
            build.flags.push_back(word + value);
            build.warns |= starts_with(word, "-W");
            if (starts_with(word + value, "-DDTYPE_"))
                define_original_type(word + value, build.flags);
        }
    }
    return true;
}

bool choose_platform(Build &build)
{
    const auto option = [&](const char *name) {
        return build.options.count(name) ? build.options[name].c_str() : nullptr;
    };
    if (!option("--chip"))
        return CLI_FAIL("--chip is needed: a2, a3 or 950");
    tr_ascend_platform &platform = build.platform;
    tr_ascend_platform model;
    if ((option("--cores") && !cli_parse_integer("--cores", option("--cores"), 1, 1024, &platform.cores)) ||
        !cli_parse_platform("--chip", option("--chip"), platform.cores, &model) ||
        (option("--ub-bytes") &&
         !cli_parse_bytes("--ub-bytes", option("--ub-bytes"), 1 << 10, 1 << 24, &platform.ub_bytes)))
        return false;
    platform.chip = model.chip;
    if (platform.cores == 0)
        platform.cores = tr_ascend_model_cores(option("--chip"));
    try {
        Device(model).set_rules(build.options["--rules"]);
    } catch (const std::invalid_argument &error) {
        return CLI_FAIL("%s", error.what());
    }
    return true;
}

// The checker's include folders and libraries. In a build tree, a file beside the command lists them.
struct Installation {
    Installation()
    {
        const fs::path folder = fs::read_symlink("/proc/self/exe").parent_path(),
                       list = folder / "tilereduce-check.paths";
        for (const std::string &line :
             fs::exists(list) ? split(read_text(list), '\n') : split(TILEREDUCE_INSTALLED_PATHS, ':')) {
            const fs::path path = (folder / line).lexically_normal();
            if (path.extension() == ".a")
                libraries.push_back(path);
            else
                append(includes, {"-isystem", path});
        }
        append(libraries, split(TILEREDUCE_LINK_OPTIONS, ' '));
    }

    Words includes, libraries;
};

class ScratchFolder
{
public:
    ScratchFolder()
    {
        std::string name = fs::temp_directory_path() / "tilereduce-check-XXXXXX";
        if (!mkdtemp(name.data()))
            throw std::runtime_error("cannot make " + name + ": " + std::strerror(errno));
        path = name;
    }
    ScratchFolder(const ScratchFolder &) = delete;
    ScratchFolder &operator=(const ScratchFolder &) = delete;
    ~ScratchFolder()
    {
        std::error_code ignored;
        fs::remove_all(path, ignored);
    }

    fs::path path;
};

bool run(Words command)
{
    std::vector<char *> words;
    for (std::string &word : command)
        words.push_back(word.data());
    words.push_back(nullptr);
    pid_t child = 0;
    if (const int error = posix_spawnp(&child, words[0], nullptr, nullptr, words.data(), environ))
        return CLI_FAIL("cannot run %s: %s; set CXX to a C++20 compiler", words[0], std::strerror(error));
    int status = 0;
    return waitpid(child, &status, 0) == child && status == 0;
}

// What comes ahead of a source: the chip's settings, and the tiling structures that CANN's build would generate.
std::string prelude(Build &build, const fs::path &source)
{
    const tr_ascend_platform &platform = build.platform;
    std::string text =
        "#include <tilereduce/checker/launch.h>\n"
        "inline const bool tilereduce_configured = tilereduce::check::detail::configure_program(tr_ascend_chip(" +
        std::to_string(platform.chip) + "), " + std::to_string(platform.cores) + ", " +
        std::to_string(platform.ub_bytes) + ", " + c_literal(build.options["--rules"]) + ");\n";
    const fs::path folder = fs::absolute(source).lexically_normal().parent_path();
    if (folder.filename() == "op_host" || folder.parent_path().filename() == "op_host")
        return text;
    const bool finds = build.tiling_headers.empty() && folder.filename() == "op_kernel";
    return text + kernel_tiling_structures(finds ? find_tiling_headers(folder.parent_path() / "op_host")
                                                 : build.tiling_headers);
}

// CANN's build writes a header for each kernel, which ACLRT_LAUNCH_KERNEL needs.
void write_launch_headers(const Build &build, const fs::path &folder)
{
    for (const fs::path &source : build.sources)
        for (const auto &[name, declaration] : kernel_declarations(read_text(source)))
            write_text(folder / ("aclrtlaunch_" + name + ".h"), "#include <acl/acl.h>\n" + declaration);
}

// Kernels are written for a clang that is lenient, and C++20 lets `ReduceSum<float>(...)` be found by its arguments.
Words compiler_command(const Build &build)
{
    const char *chosen = std::getenv("CXX");
    Words command = split(chosen ? chosen : "", ' ');
    if (command.empty())
        command.emplace_back("c++");
    append(command, {"-std=gnu++20", "-fpermissive", "-fno-strict-aliasing", "-ffp-contract=off", "-Wno-narrowing",
                     "-Wno-unused-command-line-argument"});
    if (!build.warns)
        command.emplace_back("-w");
    append(command, build.flags);
    return command;
}
} // namespace

int compile(const Words &arguments)
{
    Build build;
    if (!sort_arguments(arguments, build) || !choose_platform(build))
        return CLI_USAGE;
    const auto is_file = [](const std::string &word) { return word[0] != '-'; };
    if (build.sources.empty() &&
        std::none_of(build.outputs_and_libraries.begin(), build.outputs_and_libraries.end(), is_file)) {
        cli_report("cc needs a source file, such as sample.asc");
        return CLI_USAGE;
    }
    const Installation installation;
    const ScratchFolder scratch;
    write_launch_headers(build, scratch.path);
    Words last_step = compiler_command(build);
    for (size_t i = 0; i < build.sources.size(); i++) {
        // The result keeps the source's name, from which -c names the object.
        const fs::path &source = build.sources[i], folder = scratch.path / std::to_string(i);
        const fs::path ahead = folder / "prelude.h", result = folder / source.filename().replace_extension(".ii");
        fs::create_directory(folder);
        write_text(ahead, prelude(build, source));
        Words command = compiler_command(build);
        append(command,
               build.platform.chip == TR_ASCEND_950
                   ? Words{"-D__NPU_ARCH__=3510", "-D__CCE_AICORE__=310", "-D__DAV_C310__", "-D__DAV_VEC__"}
                   : Words{"-D__NPU_ARCH__=2201", "-D__CCE_AICORE__=220", "-D__DAV_C220_VEC__", "-D__DAV_VEC__"});
        append(command, installation.includes);
        append(command, {"-isystem", scratch.path, "-include", ahead});
        append(command, build.included);
        append(command, {"-E", "-x", "c++", source, "-o", result});
        if (!run(command))
            return CLI_FAILED;
        write_text(result, rewrite_launches(avoid_library_names(read_text(result))));
        last_step.push_back(result);
    }
    append(last_step, build.outputs_and_libraries);
    if (build.links)
        append(last_step, installation.libraries);
    return run(last_step) ? CLI_OK : CLI_FAILED;
}
} // namespace tilereduce::check
