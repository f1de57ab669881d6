"""What a native manifest can name: options, libraries, sysroots, languages and its own build."""

import json
import os
import shutil

import pytest

from copy_kernel import COPY, CROSS_GCC, emulator_for, kernel, on, write_backend, write_spec
from harness import REPOSITORY, needs

SCALED = "for (size_t i = 0; i < n; ++i) out[i] = in[i] * FACTOR;"
CALLS_LIBRARY = ("copy_floats(in, out, n);", "void copy_floats(const float *, float *, size_t);")
LIBRARY = """
    #include <stddef.h>
    void copy_floats(const float *in, float *out, size_t n) { while (n--) out[n] = in[n] * %d; }
"""
USES_LIBC = """
    double *kept = (double *)malloc((n + 100000) * sizeof *kept);
    for (size_t i = 0; i < n; ++i) kept[i] = in[i] * pow(cos(in[i] - in[i]), in[0]);
    for (size_t i = 0; i < n; ++i) out[i] = (float)kept[i];
    free(kept);
    printf("copied %.1f\\n", (double)n);
"""
USES_CXX = """
    try {
        throw std::vector<float>(in, in + n);
    } catch (const std::vector<float> &kept) {
        std::copy(kept.begin(), kept.end(), out);
    }
    std::cout << greeting << n << ".0" << std::endl;
"""
LIBC_HEADERS = "#include <math.h>\n#include <stdio.h>\n#include <stdlib.h>"
CXX_HEADERS = '#include <iostream>\n#include <vector>\nstatic std::string greeting("copied ");'
LAST_AXIS = {"attrs": {"axes": [-1]}}
EVERY_LAUNCHER = (("host", "native"), ("aarch64", "embedded"), ("aarch64", "qemu"))


@pytest.fixture
def run(project):
    spec = write_spec(project)
    return lambda *flags, **named: project.run(spec, "--backend", "mine", *flags, **named)


def make(project, *commands):
    for command in commands:
        done = project.execute(*command.split())
        assert done.code == 0, done.text


def test_options_reach_flags_and_results(project, run):
    write_backend(project, SCALED, options={"factor": 1}, flags=["-DFACTOR=${factor}"])
    assert run().code == 0
    wrong = run("--option", "factor=2")
    assert wrong.code == 1
    assert wrong.results["backend"]["options"] == {"factor": "2"}
    assert "--option factor=2" in wrong.records["plain"]["replay"]
    misspelt = run("--option", "facto=2")
    assert (misspelt.code, "did you mean 'factor'" in misspelt.text) == (2, True)


def test_an_unknown_variable_names_its_line(project, run):
    write_backend(project, flags=["-I${cachee}"])
    done = run()
    assert done.code == 2
    assert "backend.yaml:6: flags: unknown variable 'cachee'; did you mean 'cache'?" in done.text


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"sysroot": "${cache}/root-${version}"}, "root-24.11, which does not exist"),
        ({"sysroot": "${OPTEST_NO_SUCH_ROOT}"}, "variable OPTEST_NO_SUCH_ROOT"),
        ({"libraries": ["lib/v${version}.a"]}, "v24.11.a, which does not exist"),
        ({"libraries": ["absent"], "compiler": CROSS_GCC}, "-labsent"),
        ({"compiler": "cc-${version}"}, "the compiler cc-24.11 was not found"),
        ({"before": "#include <absent.h>"}, "absent.h"),
        ({"build": "echo broken $version; false"}, "exited with status 1\nbroken 24.11"),
    ],
)
def test_what_is_missing_gets_the_hint(project, run, keys, words):
    needs(*[CROSS_GCC] * (keys.get("compiler") == CROSS_GCC))
    write_backend(project, options={"version": "20.08"}, hint="Fetch ${version}.", **keys)
    done = run("--option", "version=24.11")
    assert done.code == 3
    assert words in done.stderr
    assert done.stderr.endswith("\nFetch 24.11.\n")


@on(*EVERY_LAUNCHER)
@pytest.mark.parametrize(
    ("file", "body", "headers"),
    [("copy.c", USES_LIBC, LIBC_HEADERS), ("copy.cpp", USES_CXX, CXX_HEADERS)],
    ids=["libc", "c++"],
)
def test_kernels_may_use_libraries(project, run, target, launcher, file, body, headers):
    needs(*emulator_for(target, launcher))
    if file.endswith(".cpp"):
        needs("g++" if target == "host" else "aarch64-linux-gnu-g++")
    write_backend(project, body, headers, file=file, flags=["-std=c11", "-std=c++17", "-Werror"])
    done = run("--target", target, "--launcher", launcher)
    assert done.code == 0, done.text
    assert "copied 15.0" in done.records["plain"]["output"]


@pytest.mark.parametrize(("compiler", "libc"), [([], "glibc"), (["--compiler", "zig"], "musl")])
def test_an_installed_libc_is_linked_unless_zig_is_named(project, run, compiler, libc):
    if libc == "musl" and not os.environ.get("OPTEST_TESTS_ALL"):
        pytest.skip("zig takes over a minute to build its libc; `.ci/run --all` runs this")
    needs(*[CROSS_GCC] * (libc == "glibc"))
    says = '#ifdef __GLIBC__\nputs("glibc");\n#else\nputs("musl");\n#endif\n'
    write_backend(project, says + USES_LIBC, LIBC_HEADERS)
    flags = ("--target", "aarch64", "--launcher", "embedded", *compiler)
    first = run(*flags)
    assert first.code == 0, first.text
    assert first.records["plain"]["output"].startswith(libc)
    assert "is building" not in run(*flags, "--rebuild").text


@pytest.mark.parametrize(
    "keys", [{"libraries": ["../../libcopy.a"]}, {"libraries": ["copy"], "link_flags": ["-L../.."]}]
)
def test_a_rebuilt_library_is_linked_again(project, run, keys):
    needs(CROSS_GCC)
    write_backend(project, *CALLS_LIBRARY, compiler=CROSS_GCC, **keys)
    for factor, code in ((1, 0), (2, 1)):
        project.write("library.c", LIBRARY % factor)
        make(project, f"{CROSS_GCC} -c library.c", "aarch64-linux-gnu-ar rcs libcopy.a library.o")
        assert run("--launcher", "embedded").code == code


def test_kernels_may_live_in_a_library_alone(project, run):
    needs(CROSS_GCC)
    write_backend(project, sources=[], libraries=["../../libcopy.a"], compiler=CROSS_GCC)
    project.write("library.c", kernel())
    shutil.copy(REPOSITORY / "kernels/include/optest.h", project.root)
    make(project, f"{CROSS_GCC} -I. -c library.c", "aarch64-linux-gnu-ar rcs libcopy.a library.o")
    assert run().outcomes == {"plain": "pass"}


def test_a_shared_library_is_found_at_run_time(project, run):
    needs("gcc")
    write_backend(project, *CALLS_LIBRARY, target="host", libraries=["../../libcopy.so"])
    project.write("library.c", LIBRARY % 1)
    make(project, "gcc -shared -fPIC -Wl,-soname,libcopy.so library.c -o libcopy.so")
    assert run().outcomes == {"plain": "pass"}


def test_a_sysroot_supplies_libraries_to_the_linker_and_to_qemu(project, run):
    needs(CROSS_GCC, "qemu-aarch64")
    write_backend(
        project,
        *CALLS_LIBRARY,
        options={"root": "nowhere"},
        compiler=CROSS_GCC,
        sysroot="${root}",
        libraries=["copy"],
    )
    # Debian's cross libc names its own files by absolute paths, which start at the sysroot.
    libc = "usr/aarch64-linux-gnu"
    (project.root / "root/usr/lib").mkdir(parents=True)
    (project.root / "root" / libc).symlink_to(f"/{libc}")
    (project.root / "root/lib").symlink_to(f"/{libc}/lib")
    project.write("library.c", LIBRARY % 1)
    make(project, f"{CROSS_GCC} -shared -fPIC library.c -o root/usr/lib/libcopy.so")
    done = run("--option", "root=./root", "--launcher", "qemu")
    assert done.code == 0, done.text
    embedded = run("--option", "root=./root", "--launcher", "embedded")
    assert (embedded.code, "use --launcher qemu" in embedded.text) == (3, True)


@pytest.mark.parametrize("compiler", ["zig", CROSS_GCC])
def test_cmake_builds_for_the_target(project, compiler):
    if compiler == "zig" and not os.environ.get("OPTEST_TESTS_ALL"):
        pytest.skip("zig takes minutes to build its C++ library; `.ci/run --all` runs this")
    needs("cmake", "make", *["aarch64-linux-gnu-g++"] * (compiler != "zig"))
    folder = shutil.copytree(REPOSITORY / "examples/cmake", project.root / "a folder")
    before = set(folder.rglob("*"))
    rows = {"name": "rows", "inputs": {"input": {"dtype": "float32", "data": [[1, 2], [3, 5]]}}}
    spec = project.write("rows.yaml", json.dumps({"op": "mean", "tests": [rows | LAST_AXIS]}))
    flags = (
        spec,
        "--backend",
        folder,
        "--compiler",
        compiler,
    )
    done = project.run(*flags)
    assert done.code == 0, done.text
    assert set(folder.rglob("*")) == before
    source = folder / "src/rows.cpp"
    source.write_text(source.read_text().replace("/ columns", "/ (columns + 1)"))
    assert project.run(*flags).code == 1


def test_a_kernel_may_be_registered_under_an_alias(project, run):
    source = write_backend(project) / "copy.c"
    source.write_text(source.read_text().replace('"mean"', '"ReduceMean"'))
    assert run().outcomes == {"plain": "pass"}


def test_an_option_is_not_shell_code(project, run):
    write_backend(project, COPY, options={"word": ""}, build='echo "$word" $word >"$backend/said"')
    assert run("--option", "word=$(touch owned);`id`").code == 0
    assert (project.root / "kernels/mine/said").read_text().startswith("$(touch owned);`id` ")
    assert not list(project.root.rglob("owned"))
