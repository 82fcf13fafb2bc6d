// A tiling function's log, on standard error. As in CANN, it shows only errors unless ASCEND_GLOBAL_LOG_LEVEL is lower
// than 3.
#ifndef TILEREDUCE_ASC_CPU_LOG_H
#define TILEREDUCE_ASC_CPU_LOG_H

namespace tilereduce::check::detail
{
__attribute__((format(printf, 2, 3))) void host_log(int level, const char *format, ...);
}

#define ASC_CPU_LOG_DEBUG(...) ::tilereduce::check::detail::host_log(0, __VA_ARGS__)
#define ASC_CPU_LOG_INFO(...) ::tilereduce::check::detail::host_log(1, __VA_ARGS__)
#define ASC_CPU_LOG_WARNING(...) ::tilereduce::check::detail::host_log(2, __VA_ARGS__)
#define ASC_CPU_LOG_ERROR(...) ::tilereduce::check::detail::host_log(3, __VA_ARGS__)

#endif
