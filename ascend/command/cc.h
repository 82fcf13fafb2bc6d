// `tilereduce-check cc`: builds Ascend C sources into a program that runs under the checker.
#ifndef TILEREDUCE_COMMAND_CC_H
#define TILEREDUCE_COMMAND_CC_H

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace tilereduce::check
{
// Takes the arguments after "cc", and returns the exit status.
int compile(const std::vector<std::string> &arguments);

// Turns each `kernel<<<...>>>(...)` of preprocessed source into a call of launch.h. Lines keep their numbers.
std::string rewrite_launches(const std::string &source);

// Gives C++ linkage to each kernel that has the name of a C library function, such as div. On a device there is none to
// clash with.
std::string avoid_library_names(std::string source);

// The declaration of each kernel that a source defines, by its name.
std::map<std::string, std::string> kernel_declarations(const std::string &source);

// The headers with tiling structures in a folder such as op_host, and below it.
std::vector<std::filesystem::path> find_tiling_headers(const std::filesystem::path &folder);

// C++ that gives a kernel the tiling structures of these host headers, without the rest of what they include.
std::string kernel_tiling_structures(const std::vector<std::filesystem::path> &headers);

// Both throw std::runtime_error.
std::string read_text(const std::filesystem::path &path);
void write_text(const std::filesystem::path &path, const std::string &text);

// As a C string literal.
std::string c_literal(const std::string &text);
} // namespace tilereduce::check

#endif
