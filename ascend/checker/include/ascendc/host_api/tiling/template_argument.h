// The template parameters of a custom operator's entry, and the tiling key that encodes their values.
//
// CANN's build compiles the entry for each selected combination. Here the program names the one that it launches.
#ifndef TILEREDUCE_TEMPLATE_ARGUMENT_H
#define TILEREDUCE_TEMPLATE_ARGUMENT_H

#include <stddef.h>
#include <stdint.h>

#include <initializer_list>

enum { ASCENDC_TPL_1_BW = 1, ASCENDC_TPL_2_BW = 2, ASCENDC_TPL_4_BW = 4, ASCENDC_TPL_8_BW = 8 };
enum { ASCENDC_TPL_UI_RANGE, ASCENDC_TPL_UI_LIST, ASCENDC_TPL_UI_MIX };

namespace tilereduce::check::detail
{
struct TemplateParameter {
    int bits;
    // Of an unsigned parameter: ASCENDC_TPL_UI_*, then the count of ranges and their ends, then single values.
    std::initializer_list<uint64_t> values;
};

// An unsigned parameter is encoded by its place among its values, and any other as it is. The first takes the lowest
// bits. Gives UINT64_MAX for a value that was not declared.
uint64_t encode_tiling_key(const TemplateParameter *parameters, size_t count, std::initializer_list<uint64_t> values);

template <size_t count, typename... Values>
uint64_t tiling_key_of(const TemplateParameter (&parameters)[count], Values... values)
{
    return encode_tiling_key(parameters, count, {static_cast<uint64_t>(values)...});
}
} // namespace tilereduce::check::detail

// clang-format off
#define ASCENDC_TPL_UINT_DECL(name, bits, ...) {bits, {__VA_ARGS__}}
#define ASCENDC_TPL_BOOL_DECL(...) {1, {}}
#define ASCENDC_TPL_DTYPE_DECL(...) {8, {}}
#define ASCENDC_TPL_DATATYPE_DECL(...) {8, {}}
#define ASCENDC_TPL_FORMAT_DECL(...) {8, {}}
// clang-format on
#define ASCENDC_TPL_ARGS_DECL(op, ...)                                                                                 \
    [[maybe_unused]] static const ::tilereduce::check::detail::TemplateParameter tilereduce_parameters[] = {__VA_ARGS__}
#define ASCENDC_TPL_SEL(...) static_assert(true)
#define GET_TPL_TILING_KEY(...) ::tilereduce::check::detail::tiling_key_of(tilereduce_parameters, __VA_ARGS__)
#define ASCENDC_TPL_SEL_PARAM(context, ...) (context)->SetTilingKey(GET_TPL_TILING_KEY(__VA_ARGS__))

#endif
