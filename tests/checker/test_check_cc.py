"""`tilereduce-check cc` builds Ascend C as it stands, from the build tree and when installed."""

import os
import subprocess

import pytest

from checkout import BUILD

# The first argument chooses a mistake.
SAMPLE = r"""
#include "acl/acl.h"
#include "kernel_operator.h"
#include "tikicpulib.h"
#include "tiling/platform/platform_ascendc.h"
namespace space {
template <typename T, int count> __global__ __vector__ void total(GM_ADDR x, GM_ADDR y, void *, char mistake)
{
    AscendC::GlobalTensor<T> in, out;
    in.SetGlobalBuffer((__gm__ T *)x + count * block_idx);
    out.SetGlobalBuffer((__gm__ T *)y + count * block_idx);
    AscendC::LocalMemAllocator<> ub;
    auto t = ub.Alloc<T, count>();
    DataCopy(t, in[mistake == 'b' ? 100 : 0], count); // bounds
    if (mistake != 'h')
        pipe_barrier(PIPE_ALL);
    ReduceSum<T>(t, t, ub.Alloc<T, 8>(), count); // hazard
    pipe_barrier(PIPE_ALL);
    DataCopy(out, t, count);
}
}
#define LAUNCH(blocks, ...) ::space::total<float, (32 >> 2)> \
    <<<blocks, nullptr, stream>>>(__VA_ARGS__)
int main(int, char **argv)
{
    char mistake = argv[1][0];
    float host[16];
    for (int i = 0; i < 16; i++)
        host[i] = FACTOR * i;
    aclrtStream stream;
    aclrtCreateStream(&stream);
    uint8_t *x, *y;
    aclrtMalloc((void **)&x, 64, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMalloc((void **)&y, 64, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMemcpy(x, 64, host, mistake == 'u' ? 48 : 64, ACL_MEMCPY_HOST_TO_DEVICE);
    int evaluated = 0;
    LAUNCH(mistake == 'z' ? 0 : 2, x + evaluated++, y, NULL, mistake); // launch
    int status = mistake == 's' ? 0 : aclrtSynchronizeStream(stream);
    aclrtMemcpy(host, 128, y, mistake == 'c' ? 68 : 64, ACL_MEMCPY_DEVICE_TO_HOST); // copy
    float *shared = (float *)AscendC::GmAlloc(32);
    shared[3] = 7;
    auto kernel = space::total<float, 8>;
    ICPU_RUN_KF(kernel, 1, (GM_ADDR)shared, (GM_ADDR)shared, nullptr, 0);
    uint64_t ub = 0;
    auto *chip = platform_ascendc::PlatformAscendCManager::GetInstance();
    chip->GetCoreMemSize(platform_ascendc::CoreMemType::UB, ub);
    printf("%d %g %g %g, %d, f<<<1>>>() %d %u %d\n", status, host[0], host[8], shared[0], evaluated, __NPU_ARCH__,
           chip->GetCoreNumAiv(), (int)ub);
}
"""

PROJECT = {
    "op_host/scale_tiling.h": """
        #include "register/tilingdata_base.h"
        #include "only_for_the_host.h"
        namespace optiling {
        constexpr int HALF = 1;
        constexpr int FACTORS = 2 * HALF;
        #if 0
        BEGIN_TILING_DATA_DEF(ScaleTiling) TILING_DATA_FIELD_DEF(int, old) END_TILING_DATA_DEF
        #endif
        BEGIN_TILING_DATA_DEF(ScaleTiling)
          TILING_DATA_FIELD_DEF(uint8_t, count); // of elements
          TILING_DATA_FIELD_DEF_ARR(float, FACTORS, factors);
        END_TILING_DATA_DEF;
        REGISTER_TILING_DATA_CLASS(Scale, ScaleTiling)
        }""",
    "op_host/only_for_the_host.h": "",
    "op_host/scale.cpp": """
        #include "scale_tiling.h"
        #include "register/op_def_registry.h"
        static ge::graphStatus Tile(gert::TilingContext *context) {
            optiling::ScaleTiling tiling;
            const float factors[] = {0, *context->GetAttrs()->GetFloat(0)};
            tiling.set_count(context->GetInputShape(0)->GetStorageShape().GetShapeSize());
            tiling.set_factors(factors);
            tiling.SaveToBuffer(context->GetRawTilingData()->GetData(), context->GetRawTilingData()->GetCapacity());
            context->GetRawTilingData()->SetDataSize(tiling.GetDataSize());
            context->SetBlockDim(1);
            return context->SetTilingKey(5);
        }
        namespace ops {
        struct Scale : OpDef {
            Scale(const char *name) : OpDef(name) {
                Input("x").DataType({ge::DT_FLOAT, ge::DT_FLOAT16});
                Output("y").DataType({ge::DT_FLOAT, ge::DT_FLOAT16});
                Attr("factor").AttrType(OPTIONAL).Float(3);
                SetInferShape([](auto *c) { *c->GetOutputShape(0) = *c->GetInputShape(0); return 0U; });
                AICore().SetTiling(Tile);
            }
        };
        OP_ADD(Scale);
        }""",
    "op_kernel/scale.cpp": """
        #include "kernel_operator.h"
        #if ORIG_DTYPE_X != DT_FLOAT16 || ORIG_DTYPE_X == DT_FLOAT
        #error the type is wrong
        #endif
        extern "C" __global__ __aicore__ void scale(GM_ADDR x, GM_ADDR y, GM_ADDR tiling) {
            GET_TILING_DATA(data, tiling);
            for (int i = 0; i < data.count && TILING_KEY_IS(5); i++)
                ((__gm__ DTYPE_X *)y)[i] = ((__gm__ DTYPE_X *)x)[i] * data.factors[1];
        }""",
    "main.cpp": r"""
        #include <tilereduce/check.h>
        #include <tilereduce/check_operator.h>
        #include <cstdio>
        #include <stdexcept>
        using namespace tilereduce::check;
        extern "C" void scale(GM_ADDR, GM_ADDR, GM_ADDR);
        int main() {
            const Tiling tiling = run_tiling(program_platform(), {"Scale", {{TR_FLOAT16, {1, 2}}}});
            Device device(program_platform());
            GM_ADDR x = device.input("x", std::vector<half>{1, 2});
            GM_ADDR y = device.output<half>("y", 2);
            GM_ADDR data = device.input("tiling", tiling.data);
            device.launch(tiling.blocks, [&] { scale(x, y, data); }, tiling.key);
            printf("%g %s %d\n%s", (float)((half *)y)[1], tr_dtype_name(tiling.outputs[0].type),
                   (int)tiling.outputs[0].shape[1], device.report().text().c_str());
            const OperatorCall refused[] = {
                {"Shift", {}}, {"Scale", {}}, {"Scale", {{TR_INT8}}}, {"Scale", {{TR_FLOAT32}}, {}, {true}}};
            for (const OperatorCall &call : refused)
                try { run_tiling(program_platform(), call); } catch (std::invalid_argument &e) { puts(e.what()); }
        }""",
}


def run(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, **options)


def cc(folder, *arguments, **options):
    return run(BUILD / "tilereduce-check", "cc", *arguments, cwd=folder, **options)


def line_of(mark):
    return next(number for number, line in enumerate(SAMPLE.splitlines(), 1) if line.endswith(f"// {mark}"))


@pytest.fixture(scope="module")
def sample(prefix, tmp_path_factory):
    folder = tmp_path_factory.mktemp("a sample")
    (folder / "sum.asc").write_text(SAMPLE)
    arguments = ["--chip", "a2", "--cores=40", "--rules", "banned=warning", "-D", "FACTOR=2", "sum.asc", "-o", "sum"]
    done = run(prefix / "bin/tilereduce-check", "cc", *arguments, cwd=folder)
    assert (done.returncode, done.stderr) == (0, "")
    assert sorted(path.name for path in folder.iterdir()) == ["sum", "sum.asc"]
    return lambda mistake, rules="banned=off": run(
        folder / "sum", mistake, env={**os.environ, "TILEREDUCE_CHECK_RULES": rules}
    )


def test_a_sample_runs(sample):
    done = sample("none")
    assert (done.returncode, done.stdout, done.stderr) == (0, "0 56 184 7, 1, f<<<1>>>() 2201 40 196352\n", "")


@pytest.mark.parametrize(
    ("mistake", "status", "mark", "words"),
    [
        ("hazard", 1, "hazard", "error: core 0: ReduceSum reads 32 bytes"),
        (
            "bounds",
            1,
            "bounds",
            "error: core 0: DataCopy reads 32 bytes at byte 400 of the memory allocated at sum.asc",
        ),
        ("zero", 1, "launch", "error: the launch has 0 blocks"),
        ("copy", 1, "copy", "error: aclrtMemcpy covers 68 bytes"),
        ("sync", 0, "copy", "warning: aclrtMemcpy does not wait"),
    ],
)
def test_a_finding_names_the_users_line(sample, mistake, status, mark, words):
    done = sample(mistake)
    assert done.returncode == status
    assert done.stderr.startswith(f"sum.asc:{line_of(mark)}: {words}")
    assert done.stdout.startswith("507035" if mistake in ("bounds", "zero") else "0")


def test_an_input_that_was_half_copied_is_an_error_in_its_sum(sample):
    done = sample("unwritten")
    assert done.returncode == 1
    assert "error: core 1: DataCopy stores 4 bytes" in done.stderr


def test_rules_come_from_the_build_and_then_the_environment(sample):
    assert "[banned]" in sample("none", "").stderr
    lowered = sample("hazard", "pipe-hazard=warning")
    assert lowered.returncode == 0
    assert "warning: core 0: ReduceSum reads" in lowered.stderr
    unknown = sample("none", "hazards=off")
    assert (unknown.returncode, unknown.stderr) == (2, "tilereduce-check: there is no rule 'hazards'\n")


def test_a_custom_operator_runs_from_its_own_tiling(tmp_path):
    for name, text in PROJECT.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    kernel = cc(tmp_path, "--chip", "950", "-DDTYPE_X=half", "-c", "op_kernel/scale.cpp")
    assert kernel.returncode == 0, kernel.stderr
    program = cc(tmp_path, "--chip", "950", "scale.o", "op_host/scale.cpp", "main.cpp")
    assert program.returncode == 0, program.stderr
    assert run(tmp_path / "a.out").stdout.splitlines() == [
        "6 float16 2",
        "no operator named 'Shift' with a tiling function is linked into this program",
        "Scale needs its input x",
        "the input x of Scale cannot be int8",
        "the attribute factor of Scale is a float, not a bool",
    ]


def test_a_generated_stub_launches_a_kernel_of_another_source(tmp_path):
    """The kernel also has the name of a function of the C library."""
    (tmp_path / "tiling.h").write_text("struct Tiling { int step; };")
    (tmp_path / "kernel.cpp").write_text("""
        #include "tiling.h"
        extern "C" __global__ __aicore__ void div(GM_ADDR y, Tiling t) { y[block_idx] = t.step * block_idx; }""")
    (tmp_path / "main.cpp").write_text("""
        #include "tiling.h"
        #include "aclrtlaunch_div.h"
        int main() {
            void *y;
            Tiling tiling{7};
            aclrtMalloc(&y, 4, ACL_MEM_MALLOC_HUGE_FIRST);
            ACLRT_LAUNCH_KERNEL(div)(4, nullptr, y, &tiling);
            return ((uint8_t *)y)[3];
        }""")
    done = cc(tmp_path, "--chip", "a3", "kernel.cpp", "main.cpp")
    assert done.returncode == 0, done.stderr
    assert run(tmp_path / "a.out").returncode == 21


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ("bad.asc", 2, "--chip is needed"),
        ("--chip a9 bad.asc", 2, "a9"),
        ("--chip a2", 2, "needs a source file"),
        ("--chip a2 bad.asc -o", 2, "-o needs a value"),
        ("--chip a2 --rules race=maybe bad.asc", 2, "'race=maybe' must end in"),
        ("--chip a2 --tiling bad.asc bad.asc", 1, "bad.asc has no BEGIN_TILING_DATA_DEF"),
        ("--chip a2 missing.asc", 1, "missing.asc"),
        ("--chip a2 bad.asc", 1, "bad.asc:3:"),
    ],
)
def test_a_bad_command_or_source_is_refused(tmp_path, arguments, status, words):
    (tmp_path / "bad.asc").write_text("void k();\nvoid f() { k<<<1>>>();\nundeclared(); }\n")
    done = cc(tmp_path, *arguments.split())
    assert done.returncode == status
    assert words in done.stderr
