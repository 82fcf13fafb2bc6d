// What `cc` reads and rewrites in the user's source: launches, and tiling structures.
#include "cc.h"

#include <algorithm>
#include <cstring>
#include <dlfcn.h>
#include <fstream>
#include <sstream>
#include <stdexcept>

namespace tilereduce::check
{
namespace fs = std::filesystem;

namespace
{
constexpr size_t kNone = std::string::npos;
constexpr char kSpace[] = " \t\r\n";

bool in_word(char c)
{
    return std::isalnum(static_cast<unsigned char>(c)) || c == '_';
}

size_t word_start(const std::string &text, size_t end)
{
    while (end > 0 && in_word(text[end - 1]))
        end--;
    return end;
}

std::string word_before(const std::string &text, size_t end)
{
    return text.substr(word_start(text, end), end - word_start(text, end));
}

// The end of the comment or literal that starts here; `at` itself if none does.
size_t skip_opaque(const std::string &text, size_t at)
{
    const auto after = [&](const std::string &closer, size_t from) {
        const size_t found = text.find(closer, from);
        return found == kNone ? text.size() : found + closer.size();
    };
    if (text[at] == '/' && (text[at + 1] == '/' || text[at + 1] == '*'))
        return after(text[at + 1] == '/' ? "\n" : "*/", at + 2);
    if (text[at] != '"' && text[at] != '\'')
        return at;
    const std::string prefix = word_before(text, at);
    if (text[at] == '\'' && !prefix.empty() && std::isdigit(static_cast<unsigned char>(prefix[0])))
        return at; // as in 1'000
    if (text[at] == '"' && !prefix.empty() && prefix.back() == 'R')
        return after(")" + text.substr(at + 1, text.find('(', at) - at - 1) + "\"", at);
    size_t end = at + 1;
    while (end < text.size() && text[end] != text[at] && text[end] != '\n')
        end += text[end] == '\\' ? 2 : 1;
    return std::min(end + 1, text.size());
}

// The same text with spaces for its comments and literals, and for the line markers of a preprocessor.
std::string bare_code(const std::string &text)
{
    std::string code = text;
    for (size_t at = 0; at < text.size();) {
        const bool marker = (at == 0 || text[at - 1] == '\n') && text.compare(at, 2, "# ") == 0 &&
                            std::isdigit(static_cast<unsigned char>(text[at + 2]));
        const size_t end = marker ? std::min(text.find('\n', at), text.size()) : skip_opaque(text, at);
        for (size_t i = at; i < end; i++)
            code[i] = text[i] == '\n' ? '\n' : ' ';
        at = std::max(end, at + 1);
    }
    return code;
}

// Blanks what lies between `#if 0` and its `#else` or `#endif`.
std::string without_disabled_lines(const std::string &code)
{
    std::istringstream lines(code);
    std::string kept;
    int depth = 0;
    for (std::string line; std::getline(lines, line); kept += '\n') {
        std::string directive, condition;
        std::istringstream(line) >> directive >> condition;
        if (depth == 0 && !(directive == "#if" && condition == "0"))
            kept += line;
        else if (directive.rfind("#if", 0) == 0)
            depth++;
        else if (directive == "#endif" || (depth == 1 && directive == "#else"))
            depth--;
    }
    return kept;
}

size_t trim_back(const std::string &code, size_t end)
{
    return end == 0 ? 0 : code.find_last_not_of(kSpace, end - 1) + 1;
}

// Where the bracket that closes just before `end` opens. Angle brackets within round ones do not count.
size_t opening(const std::string &code, size_t end)
{
    int round = 0, angle = 0;
    do {
        const char c = code[--end];
        round += (c == ')') - (c == '(');
        angle += round == 0 ? (c == '>') - (c == '<') : 0;
    } while (end > 0 && (round > 0 || angle > 0));
    return end;
}

// The start of a kernel's name, such as `space::add<float, 8>`.
size_t kernel_start(const std::string &code, size_t end)
{
    for (;;) {
        end = trim_back(code, end);
        if (end > 0 && code[end - 1] == ')')
            return opening(code, end);
        if (end > 0 && code[end - 1] == '>')
            end = trim_back(code, opening(code, end));
        const size_t start = word_start(code, end), before = trim_back(code, start);
        if (before < 2 || code.compare(before - 2, 2, "::") != 0)
            return start;
        end = before - 2;
        if (end == 0 || !(in_word(code[end - 1]) || code[end - 1] == '>'))
            return end;
    }
}

// The `>>>` that ends a launch's settings, which is the one before the arguments.
size_t settings_end(const std::string &code, size_t from)
{
    for (size_t at = code.find(">>>", from); at != kNone; at = code.find(">>>", at + 1))
        if (const size_t next = code.find_first_not_of(kSpace, at + 3); next != kNone && code[next] == '(')
            return at;
    return kNone;
}

std::vector<std::string> macro_arguments(const std::string &code, size_t from)
{
    const size_t open = code.find('(', from);
    std::string list = open == kNone ? "" : code.substr(open + 1, code.find(')', open) - open - 1);
    std::replace(list.begin(), list.end(), ',', ' ');
    std::istringstream words(list);
    std::vector<std::string> arguments;
    for (std::string word; words >> word;)
        arguments.push_back(word);
    return arguments;
}

// A name such as Add_1001 registers a structure for one tiling key, and one such as PartOp an inner structure.
bool names_an_operator(const std::string &name)
{
    const size_t stem = name.find_last_not_of("0123456789");
    const bool keyed = stem != kNone && stem + 1 < name.size() && name[stem] == '_';
    return !keyed && !(name.size() > 2 && name.compare(name.size() - 2, 2, "Op") == 0);
}

bool mentions(const std::string &code, const std::string &name)
{
    for (size_t at = code.find(name); at != kNone && !name.empty(); at = code.find(name, at + 1))
        if ((at == 0 || !in_word(code[at - 1])) && !in_word(code[at + name.size()]))
            return true;
    return false;
}

// The one-line constants that `needed` uses, directly or through each other, such as an array's length.
std::string constants_for(std::string needed, const std::string &code)
{
    std::vector<std::string> lines;
    std::istringstream stream(code);
    for (std::string line; std::getline(stream, line);)
        lines.push_back(line);
    std::string constants;
    for (auto line = lines.rbegin(); line != lines.rend(); ++line) {
        std::string first, name, value;
        std::istringstream(*line) >> first >> name >> value;
        const size_t equals = line->find('=');
        const bool constant = first == "const" || first == "constexpr" || first == "static" || first == "inline";
        if (constant && equals != kNone && line->find(';') != kNone)
            name = word_before(*line, trim_back(*line, equals));
        else if (first != "#define" || value.empty())
            continue;
        if (!mentions(needed, name))
            continue;
        constants.insert(0, *line + "\n");
        needed += " " + *line;
    }
    return constants;
}
} // namespace

std::string rewrite_launches(const std::string &source)
{
    const std::string code = bare_code(source);
    std::string result;
    size_t done = 0;
    for (size_t open = code.find("<<<"); open != kNone; open = code.find("<<<", open + 3)) {
        const size_t start = kernel_start(code, open), close = settings_end(code, open + 3);
        if (word_before(code, trim_back(code, open)) == "operator" || close == kNone || start < done)
            continue;
        result += source.substr(done, start - done) +
                  " ::tilereduce::check::detail::launch_of([&](auto &...tilereduce_given) { " +
                  source.substr(start, open - start) + "(tilereduce_given...); }).on(" +
                  source.substr(open + 3, close - open - 3) + ")";
        // NULL would lose its meaning as a pointer on its way through a template.
        done = close + 3;
        for (size_t at = code.find("__null", done), end = code.find(';', done); at < end;
             at = code.find("__null", done)) {
            result += source.substr(done, at - done) + "nullptr";
            done = at + std::strlen("__null");
        }
    }
    return result + source.substr(done);
}

std::string avoid_library_names(std::string source)
{
    const std::string code = bare_code(source), linkage = "extern \"C\"";
    for (size_t at = source.find(linkage); at != kNone; at = source.find(linkage, at + 1)) {
        std::string first, result, name;
        std::istringstream(code.substr(at, code.find('(', at) - at)) >> first >> result >> name;
        if (first == "extern" && result == "void" && dlsym(RTLD_DEFAULT, name.c_str()))
            source.replace(at, linkage.size(), linkage.size(), ' ');
    }
    return source;
}

std::map<std::string, std::string> kernel_declarations(const std::string &source)
{
    const std::string code = without_disabled_lines(bare_code(source));
    std::map<std::string, std::string> declarations;
    for (size_t at = code.find("__global__"); at != kNone; at = code.find("__global__", at + 1)) {
        const size_t result = code.find("void", at), open = code.find('(', result), close = code.find(')', open);
        if (close == kNone)
            break;
        const size_t statement = code.find_last_of(";}", at) + 1;
        const bool c_linkage = mentions(code.substr(statement, result - statement), "extern");
        declarations[word_before(code, trim_back(code, open))] =
            (c_linkage ? "extern \"C\" " : "") + code.substr(result, close + 1 - result) + ";\n";
    }
    return declarations;
}

std::vector<fs::path> find_tiling_headers(const fs::path &folder)
{
    std::vector<fs::path> headers;
    if (fs::is_directory(folder))
        for (const fs::directory_entry &entry : fs::recursive_directory_iterator(folder))
            if (entry.path().extension() == ".h" && read_text(entry.path()).find("BEGIN_TILING_DATA_DEF") != kNone)
                headers.push_back(entry.path());
    std::sort(headers.begin(), headers.end());
    return headers;
}

std::string kernel_tiling_structures(const std::vector<fs::path> &headers)
{
    const std::string begin = "BEGIN_TILING_DATA_DEF", end = "END_TILING_DATA_DEF",
                      registers = "REGISTER_TILING_DATA_CLASS";
    std::string structures, names, usual;
    for (const fs::path &header : headers) {
        const std::string code = without_disabled_lines(bare_code(read_text(header)));
        std::string own;
        for (size_t at = code.find(begin); at != kNone; at = code.find(begin, at + 1)) {
            const size_t stop = code.find(end, at);
            const std::vector<std::string> name = macro_arguments(code, at);
            if (stop == kNone || name.size() != 1)
                throw std::runtime_error(header.string() + " has a " + begin + " without a name or an end");
            if (mentions(names, name[0]))
                continue;
            const auto line = std::count(code.begin(), code.begin() + static_cast<ptrdiff_t>(at), '\n') + 1;
            own += "#line " + std::to_string(line) + " " + c_literal(header.string()) + "\n" +
                   code.substr(at, stop - at) + end + "\n";
            names += "using tilereduce_tiling::" + name[0] + ";\n";
        }
        structures += constants_for(own, code) + own;
        for (size_t at = code.find(registers); at != kNone && usual.empty(); at = code.find(registers, at + 1))
            if (const std::vector<std::string> pair = macro_arguments(code, at);
                pair.size() == 2 && names_an_operator(pair[0]))
                usual = "using TileReduceDefaultTiling = " + pair[1] + ";\n";
    }
    if (!headers.empty() && names.empty())
        throw std::runtime_error(headers[0].string() + " has no " + begin);
    return "namespace tilereduce_tiling {\n" + structures + "}\n" + names + usual;
}

std::string read_text(const fs::path &path)
{
    std::ifstream file(path, std::ios::binary);
    if (!file)
        throw std::runtime_error("cannot read " + path.string() + ": " + std::strerror(errno));
    std::ostringstream text;
    text << file.rdbuf();
    return text.str();
}

void write_text(const fs::path &path, const std::string &text)
{
    if (!(std::ofstream(path, std::ios::binary) << text << std::flush))
        throw std::runtime_error("cannot write " + path.string() + ": " + std::strerror(errno));
}

std::string c_literal(const std::string &text)
{
    std::string literal = "\"";
    for (const char c : text)
        literal += c == '\n' ? "\\n" : c == '"' || c == '\\' ? std::string{'\\', c} : std::string{c};
    return literal + "\"";
}
} // namespace tilereduce::check
