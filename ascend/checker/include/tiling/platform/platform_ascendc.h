// The platform queries of a tiling function.
#ifndef TILEREDUCE_PLATFORM_ASCENDC_H
#define TILEREDUCE_PLATFORM_ASCENDC_H

#include <tilereduce/checker/launch.h>

enum class NpuArch : uint32_t { DAV_1001 = 1001, DAV_2002 = 2002, DAV_2201 = 2201, DAV_3002 = 3002, DAV_3510 = 3510 };

namespace fe
{
struct PlatFormInfos {
    tr_ascend_platform platform;
};
} // namespace fe

namespace platform_ascendc
{
enum class CoreMemType { UB = 5 };
enum class SocVersion { ASCEND910, ASCEND910B, ASCEND310P, ASCEND310B, ASCEND950, ASCEND910_93 };
enum class ReservedSize { RESERVED_SIZE_8K, RESERVED_SIZE_16K, RESERVED_SIZE_32K };

class PlatformAscendC
{
public:
    explicit PlatformAscendC(const fe::PlatFormInfos *infos) : chip_(infos->platform) {}

    uint32_t GetCoreNum() const { return GetCoreNumAiv(); }
    uint32_t GetCoreNumAiv() const { return static_cast<uint32_t>(chip_.cores); }
    uint32_t GetCoreNumAic() const { return (GetCoreNumAiv() + 1) / 2; }
    uint32_t GetLibApiWorkSpaceSize() const { return static_cast<uint32_t>(chip_.system_workspace_bytes); }
    NpuArch GetCurNpuArch() const { return is_950() ? NpuArch::DAV_3510 : NpuArch::DAV_2201; }

    // An A3 answers as an A2 does.
    SocVersion GetSocVersion() const { return is_950() ? SocVersion::ASCEND950 : SocVersion::ASCEND910B; }

    void ReserveLocalMemory(ReservedSize size) { reserved_ = int64_t{8192} << static_cast<int>(size); }

    // A2 and A3 keep the last 256 bytes of their 192 KiB to themselves.
    void GetCoreMemSize(CoreMemType, uint64_t &bytes) const
    {
        const int64_t whole = tilereduce::check::detail::kWholeUbOfA2;
        bytes =
            static_cast<uint64_t>((!is_950() && chip_.ub_bytes == whole ? whole - 256 : chip_.ub_bytes) - reserved_);
    }

private:
    bool is_950() const { return chip_.chip == TR_ASCEND_950; }

    tr_ascend_platform chip_;
    int64_t reserved_ = 0;
};

struct PlatformAscendCManager {
    // The program's chip, whatever model is named.
    static PlatformAscendC *GetInstance(const char *model = nullptr);
};
} // namespace platform_ascendc

#endif
