// The host's side: tensors, launches and expectations.
#include "program.h"

#include <cmath>
#include <cstdlib>
#include <cstring>
#include <stdexcept>

namespace tilereduce::check
{
using namespace detail;

namespace
{
constexpr int64_t kMaxBlocks = 65535;
constexpr size_t kMaxTensorBytes = size_t{1} << 40;

uint8_t *add_tensor(Machine &machine, const std::string &name, Role role, const void *data, size_t bytes)
{
    require(bytes <= kMaxTensorBytes, {name, " has more than ", kMaxTensorBytes, " bytes"});
    const bool copied = role == Role::Input || role == Role::InOut;
    require(data || !copied || bytes == 0, {"the data of ", name, " is null"});
    uint8_t *address = machine.memory.add(name, role, static_cast<int64_t>(bytes)).data;
    if (data)
        std::memcpy(address, data, bytes);
    return address;
}

const Allocation &tensor_at(const Machine &machine, const uint8_t *address)
{
    const Allocation *allocation = machine.memory.find(address);
    if (!allocation || allocation->data != address)
        throw std::invalid_argument("the address is not that of a tensor of this Device");
    return *allocation;
}

int64_t checked_size(tr_dtype type)
{
    require(size_of(type) > 0, {"there is no element type ", static_cast<int>(type)});
    return size_of(type);
}
} // namespace

Device::Device(const tr_ascend_platform &platform) : machine_(std::make_unique<Machine>(platform))
{
    // The planner knows which platforms make sense, and an empty tensor fits any of them.
    const int64_t no_elements = 0;
    tr_ascend_request request{};
    request.op = TR_SUM;
    request.dtype = TR_FLOAT32;
    request.rank = 1;
    request.shape = &no_elements;
    tr_ascend_plan plan;
    if (tr_ascend_make_plan(&platform, &request, &plan) != TR_OK)
        throw std::invalid_argument(tr_last_error());
    require(platform.block_bytes == kBlock, {"the checker models blocks of 32 bytes, not ", platform.block_bytes});
    set_rules(program_rules());
    if (const char *rules = std::getenv("TILEREDUCE_CHECK_RULES"))
        set_rules(rules);
}

void Device::set_rules(const std::string &rules)
{
    machine_->log.rules.set(rules);
}

Device::~Device() = default;

uint8_t *Device::input(const std::string &name, const void *data, size_t bytes)
{
    return add_tensor(*machine_, name, Role::Input, data, bytes);
}

uint8_t *Device::in_out(const std::string &name, const void *data, size_t bytes)
{
    return add_tensor(*machine_, name, Role::InOut, data, bytes);
}

uint8_t *Device::output(const std::string &name, size_t bytes)
{
    return add_tensor(*machine_, name, Role::Output, nullptr, bytes);
}

uint8_t *Device::workspace(size_t bytes)
{
    return add_tensor(*machine_, "the workspace", Role::Workspace, nullptr, bytes);
}

bool Device::launch(int64_t blocks, const std::function<void()> &kernel, uint64_t tiling_key)
{
    if (!machine_->stopped && (blocks < 1 || blocks > kMaxBlocks)) {
        machine_->log.add(Severity::Error, "launch", machine_->launch_call, -1,
                          {machine_->launch_call == kNoCall ? "the launch has " : "has ", blocks,
                           " blocks, outside 1 to ", kMaxBlocks},
                          "launch one block even for an empty tensor, and loop in the kernel over what is left");
        machine_->stopped = true;
    }
    if (!machine_->stopped)
        run_launch(*machine_, static_cast<int>(blocks), tiling_key, kernel);
    return !machine_->stopped;
}

void Device::expect_read_once(const uint8_t *tensor)
{
    const Allocation &allocation = tensor_at(*machine_, tensor);
    if (!machine_->stopped)
        machine_->memory.check_once(machine_->log, allocation, false);
}

void Device::expect_written_once(const uint8_t *tensor)
{
    const Allocation &allocation = tensor_at(*machine_, tensor);
    require(allocation.role != Role::Input, {allocation.name, " is an input, which no kernel may write"});
    if (!machine_->stopped)
        machine_->memory.check_once(machine_->log, allocation, true);
}

void Device::expect_near(const uint8_t *tensor, tr_dtype type, const std::vector<double> &expected,
                         const std::function<double(size_t)> &bound)
{
    const Allocation &allocation = tensor_at(*machine_, tensor);
    const int64_t size = checked_size(type);
    require(static_cast<int64_t>(expected.size()) * size == allocation.bytes,
            {allocation.name, " has ", allocation.bytes, " bytes, not ", expected.size(), " elements of ",
             tr_dtype_name(type)});
    if (machine_->stopped)
        return;
    const std::vector<double> actual = to_doubles(type, tensor, expected.size());
    size_t wrong = 0, first = 0;
    for (size_t i = 0; i < expected.size(); i++) {
        const bool right = std::isfinite(expected[i]) && std::isfinite(actual[i])
                               ? std::fabs(actual[i] - expected[i]) <= bound(i)
                               : actual[i] == expected[i] || (std::isnan(actual[i]) && std::isnan(expected[i]));
        if (!right && wrong++ == 0)
            first = i;
    }
    if (wrong == 0)
        return;
    const GlobalMemory::Visit &writer = machine_->memory.writer(allocation, static_cast<int64_t>(first) * size);
    const std::string limit = std::isfinite(expected[first]) ? " within " + real_text(bound(first)) : "";
    machine_->log.add(Severity::Error, "wrong-result", writer.call, writer.core,
                      {writer.call == kNoCall ? "" : "stores ", allocation.name, "[", first,
                       "] = ", real_text(actual[first]), ", where ", real_text(expected[first]), " is expected", limit,
                       "; ", wrong, " of ", expected.size(), " results are wrong"},
                      "");
}

Report Device::report() const
{
    Log log = machine_->log;
    if (!machine_->stopped)
        machine_->memory.check_results(log);
    Report report{log.findings(), machine_->summaries};
    // A wrong result comes after whatever may explain it.
    std::stable_partition(report.findings.begin(), report.findings.end(),
                          [](const Finding &finding) { return finding.rule != "wrong-result"; });
    return report;
}

std::vector<double> to_doubles(tr_dtype type, const void *elements, size_t count)
{
    const int64_t size = checked_size(type);
    std::vector<double> values(count);
    for (size_t i = 0; i < count; i++) {
        const uint8_t *element = static_cast<const uint8_t *>(elements) + i * size;
        float real = 0;
        int64_t integer = 0;
        if (type == TR_FLOAT64) {
            std::memcpy(&values[i], element, size);
        } else if (is_floating(type)) {
            load(type, element, 1, &real);
            values[i] = real;
        } else {
            load(type, element, 1, &integer);
            values[i] =
                type == TR_UINT64 ? static_cast<double>(static_cast<uint64_t>(integer)) : static_cast<double>(integer);
        }
    }
    return values;
}

std::vector<uint8_t> from_doubles(tr_dtype type, const std::vector<double> &values)
{
    const int64_t size = checked_size(type);
    std::vector<uint8_t> elements(values.size() * size);
    for (size_t i = 0; i < values.size(); i++) {
        const auto real = static_cast<float>(values[i]);
        if (type == TR_FLOAT64) {
            std::memcpy(&elements[i * size], &values[i], size);
        } else if (is_floating(type)) {
            store(type, &real, 1, &elements[i * size]);
        } else {
            // The upper half of uint64 has the bits of the negative int64s.
            const int64_t integer = std::llrint(values[i] < 0x1p63 ? values[i] : values[i] - 0x1p64);
            store(type, &integer, 1, &elements[i * size]);
        }
    }
    return elements;
}
} // namespace tilereduce::check
