# Shortcuts around CMake. Each kind of build has its own folder under build/.

BUILD = build
PYTHON ?= python3
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
WERROR ?= OFF
FUZZ_SECONDS ?= 15
CUDA ?= OFF
AVX512 ?= ON
VENV ?= .venv
# TSan and qemu run some twenty times slower, so they take one in this many of the engine's cases.
ONE_IN ?= 6
# The AVX-512 kernels are slow to build with sanitizers, so only test-full does that.
SANITIZE_AVX512 ?= OFF

MAKEFLAGS += --no-print-directory
.NOTPARALLEL:

comma := ,
bin := $(abspath $(VENV))/bin
every_part := -DTILEREDUCE_BENCH=ON -DTILEREDUCE_PYTHON=ON -DPython_EXECUTABLE=$(bin)/python -DTILEREDUCE_CUDA=$(CUDA) \
  -DTILEREDUCE_AVX512=$(AVX512)
# The tests of the package that need only NumPy, pytest and hypothesis. The wheels run the same.
any_system := $(addprefix tests/python/test_,order.py against_numpy.py concurrency.py)
c_files = $(shell git ls-files '*.c' '*.h' '*.cpp' '*.hpp' '*.cu' '*.cuh')

# Each takes the name of a build, then more arguments for its tool. ctest may also take variables to set, and ends
# with what the tests said that they skipped.
configure = cmake -G Ninja -B build/$1 -DTILEREDUCE_TESTS=ON -DTILEREDUCE_WERROR=$(WERROR) $2
compile = $(call configure,$1,$2) && cmake --build build/$1 -j $(JOBS)
ctest = cd build/$1 && $3 ctest -j $(JOBS) --output-on-failure --no-tests=error $2 && \
  sed -n '/skipped/p' Testing/Temporary/LastTest.log | sort -u
tidy = $(call configure,$1,$(every_part)) && \
  run-clang-tidy -quiet -j $(JOBS) -p build/$1 -extra-arg=-Wno-unknown-warning-option $2
pytest = TILEREDUCE_BUILD=$(CURDIR)/build/$1 PYTHONPATH=$(CURDIR)/build/$1/python $(bin)/python -m pytest \
  -n $(JOBS) --dist loadfile -r fEs $2

.PHONY: all demo check test test-release test-asan test-full test-slow test-tsan test-pool test-neon test-clang \
  test-systems test-macos test-plain test-windows test-musl test-free-threaded fuzz lint analyze format clean

all:
	cmake -B $(BUILD)
	cmake --build $(BUILD) -j $(JOBS)

demo: all
	$(PYTHON) examples/write_images.py $(BUILD)/images.npy
	$(BUILD)/tilereduce mean $(BUILD)/images.npy --axes 0,1,2
	$(BUILD)/tilereduce max $(BUILD)/images.npy --axes 1,2 -o $(BUILD)/brightest.npy
	$(BUILD)/tilereduce min $(BUILD)/brightest.npy --axes 0

# CUDA=ON adds the CUDA back end to lint and the tests. They need no GPU, and take nvcc from PyPI if there is none.
ifeq ($(CUDA),ON)
lint analyze test-release test-slow test-clang: $(VENV)/cuda.installed
ifeq ($(shell command -v nvcc || command -v /usr/local/cuda/bin/nvcc),)
lint analyze test-release test-slow test-clang: $(VENV)/nvcc.installed
export CUDA_HOME = $(shell echo $(abspath $(VENV))/lib/*/site-packages/nvidia/cu13)
endif
endif

# The quick loop: the portable kernels and the core tests. It installs nothing.
check:
	$(call configure,check,-DTILEREDUCE_SIMD=OFF -DTILEREDUCE_CHECKER=OFF)
	cmake --build build/check -j $(JOBS) --target core_tests
	$(call ctest,check,-R '^(engine|planner)_' -LE slow)

test: test-release test-asan

test-release: $(VENV)/test.installed
	$(call compile,release,$(every_part))
	$(call ctest,release,-LE slow)
	$(call pytest,release,tests)
	$(MAKE) demo BUILD=build/release

test-asan: $(VENV)/test.installed
	$(call compile,asan,-DTILEREDUCE_SANITIZE=address$(comma)undefined -DTILEREDUCE_AVX512=$(SANITIZE_AVX512))
	$(call ctest,asan,-LE slow)
	$(call pytest,asan,tests/cli tests/checker/test_check_command.py)

test-full: SANITIZE_AVX512 = ON
test-full: test test-slow test-tsan test-neon test-clang test-systems fuzz analyze

test-slow: $(VENV)/test.installed $(VENV)/bench.installed
	.ci/install mpi
	$(call compile,release,$(every_part))
	$(if $(filter ON,$(CUDA)),cmake --build build/release --target tilereduce-bench-cuda)
	$(call ctest,release,-L slow)
	$(call pytest,release,tests -m slow)

# Races lie in how work is shared out, which the portable kernels show as well as any.
test-tsan:
	.ci/install test
	$(call compile,tsan,-DTILEREDUCE_SANITIZE=thread -DTILEREDUCE_SIMD=OFF)
	$(call ctest,tsan,-L threads -LE slow,TILEREDUCE_TEST_ONE_IN=$(ONE_IN))

# The part of test-tsan that tests the thread pool itself.
test-pool:
	.ci/install test
	$(call compile,pool,-DTILEREDUCE_SANITIZE=thread -DTILEREDUCE_SIMD=OFF -DTILEREDUCE_CHECKER=OFF)
	$(call ctest,pool,-L threads -LE slow -R '^(engine_threads|insight_|faults_)',TILEREDUCE_TEST_ONE_IN=$(ONE_IN))

test-neon:
	.ci/install test neon
	$(call compile,neon,-DCMAKE_TOOLCHAIN_FILE=cmake/aarch64-qemu.cmake)
	$(call ctest,neon,-LE 'slow|any_isa',TILEREDUCE_TEST_ONE_IN=$(ONE_IN))

test-clang: $(VENV)/test.installed
	.ci/install clang
	export CC=clang CXX=clang++ && $(call compile,clang,$(every_part) -DTILEREDUCE_WERROR=ON)
	$(call ctest,clang,-LE slow)
	$(call pytest,clang,tests $(addprefix --ignore=tests/,docs python/test_dask.py python/test_race.py))

test-systems: test-macos test-plain test-windows test-musl test-free-threaded

# zig takes the name of a build and its target. same_bits takes the name of a build, and what runs its programs.
zig = $(call compile,$1,--toolchain cmake/zig.cmake -DTILEREDUCE_TARGET=$2 -DPython_EXECUTABLE=$(bin)/python)
same_bits = $(call configure,release,$(every_part)) && cmake --build build/release -j $(JOBS) --target print_digests && \
  build/release/print_digests > build/$1/expected.txt && $2 build/$1/print_digests$3 | tr -d '\r' | diff build/$1/expected.txt -

test-macos: $(VENV)/zig.installed
	$(call zig,macos,aarch64-macos)

# The calls that macOS would make, on Linux.
test-plain: $(VENV)/test.installed
	$(call compile,plain,$(every_part) -DTILEREDUCE_PLAIN_POSIX=ON -DTILEREDUCE_SIMD=OFF -DTILEREDUCE_CUDA=OFF)
	$(call ctest,plain,-LE 'slow|any_isa',TILEREDUCE_TEST_ONE_IN=$(ONE_IN))
	$(call pytest,plain,tests/cli $(any_system))

test-windows: export WINEPREFIX = $(CURDIR)/build/wine
test-windows: export WINEDEBUG = -all
test-windows: $(VENV)/test.installed $(VENV)/zig.installed
	.ci/install wine
	$(call zig,windows,x86_64-windows-gnu)
	wineboot --init
	$(call ctest,windows,-LE slow)
	$(call same_bits,windows,wine,.exe)

test-musl: $(VENV)/test.installed $(VENV)/zig.installed
	.ci/install musl
	$(call zig,musl,x86_64-linux-musl)
	$(call ctest,musl,-LE slow)
	$(call same_bits,musl)

test-free-threaded:
	command -v python3.14t || test -x build/python3.14t/bin/python3.14t || \
	  micromamba create --quiet --yes --prefix $(CURDIR)/build/python3.14t --channel conda-forge python-freethreading=3.14 pip
	PATH=$$PATH:$(CURDIR)/build/python3.14t/bin python3.14t -m venv --clear build/free-threaded
	build/free-threaded/bin/pip install --quiet . pytest hypothesis
	PYTHONPATH= build/free-threaded/bin/pytest -r fEs $(any_system)

fuzz:
	.ci/install test clang
	export CC=clang CXX=clang++ && $(call configure,clang,-DTILEREDUCE_FUZZ_SECONDS=$(FUZZ_SECONDS))
	cmake --build build/clang -j $(JOBS) --target fuzz

lint: $(VENV)/test.installed $(VENV)/lint.installed
	clang-format --dry-run --Werror $(c_files)
	$(bin)/ruff check .
	$(bin)/ruff format --check .
	$(bin)/mypy
	$(call tidy,release,-checks='-clang-analyzer-*')

# clang-tidy with its static analyzer, which takes three times as long as all its other checks.
analyze: $(VENV)/test.installed $(VENV)/lint.installed
	$(call tidy,release)

format: $(VENV)/lint.installed
	clang-format -i $(c_files)
	$(bin)/ruff format .

# Installs what one extra in pyproject.toml needs, but not tilereduce itself: the tests import that from their build.
$(VENV)/%.installed: pyproject.toml .ci/install
	PYTHON=$(PYTHON) .ci/install python $*
	test -x $(bin)/pip || $(PYTHON) -m venv $(VENV)
	$(bin)/python -c 'import tomllib; project = tomllib.load(open("pyproject.toml", "rb"))["project"]; \
	  print(*project["dependencies"], *project["optional-dependencies"]["$*"], sep="\n")' > $@.txt
	$(bin)/pip install --quiet --no-compile --disable-pip-version-check -r $@.txt
	mv $@.txt $@

clean:
	rm -rf build
